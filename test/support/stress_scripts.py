"""The table of test/stress, and the random statements that change and read it."""

from random import Random

from harness import PARALLEL, Settings, literal

# They take about three ranges of the cache.
ROWS = 4000
_DAYS = 100
_GROUPS = 50
_COLUMNS = "id, day, grp, amount, price, label, tag, pad"
_UNFORCED: Settings = {
    "runtime_filter.bigtable_minsize_semijoin_reduction": 500,
    "runtime_filter.dynamic_semijoin_reduction_threshold": 0.5,
    "runtime_filter.adaptive": "on",
}

# compare() needs a transaction with one snapshot. The run that it counts blocks in is the one that it
# checks: that returns a row only if its digest is the heap's.
SCHEMA = f"""
CREATE TABLE dim AS SELECT grp, grp % 7 AS kind FROM generate_series(0, {_GROUPS - 1}) grp;
CREATE TABLE days AS SELECT day, day / 5 AS week FROM generate_series(0, {_DAYS - 1}) day;
CREATE TABLE fact (id int, day int, grp int, amount int, price numeric, label text, tag int, pad text)
    WITH (fillfactor = 90);
ALTER TABLE fact ALTER label SET STORAGE EXTERNAL;
CREATE INDEX by_id ON fact (id);
CREATE INDEX by_tag ON fact (tag);
CREATE FUNCTION new_rows(first int, count int, salt int) RETURNS TABLE
    (id int, day int, grp int, amount int, price numeric, label text, tag int, pad text) LANGUAGE sql AS $$
    SELECT n, n * {_DAYS} / {ROWS}, nullif((n * 7 + salt) % {_GROUPS + 1}, {_GROUPS}), (n + salt) % 1000,
        (n + salt) % 300 * 0.25, 'label ' || nullif((n + salt) % 20, 0), n % 10, repeat('x', 250)
    FROM generate_series(first, first + count - 1) n $$;
CREATE FUNCTION compare(digest text, source text, OUT served int, OUT blocks int) LANGUAGE plpgsql AS $$
DECLARE
    expected text;
    plan jsonb;
BEGIN
    SET LOCAL runtime_filter.enabled = off;
    EXECUTE format('SELECT %s FROM %s', digest, source) INTO expected;
    SET LOCAL runtime_filter.enabled = on;
    EXECUTE format('EXPLAIN (ANALYZE, TIMING OFF, COSTS OFF, FORMAT JSON) SELECT FROM %s HAVING %s = %L',
        source, digest, expected) INTO plan;
    IF (plan #>> '{{0,Plan,Actual Rows}}')::numeric <> 1 THEN
        RAISE 'the cache and the heap differ: SELECT % FROM %', digest, source USING DETAIL = plan;
    END IF;
    plan := jsonb_path_query_first(plan, 'strict $.** ? (@."Relation Name" == "fact")');
    served := coalesce((plan ->> 'Blocks From Cache')::int + (plan ->> 'Blocks Skipped')::int, 0);
    blocks := greatest(pg_relation_size('fact') / current_setting('block_size')::int, served);
END $$;
INSERT INTO fact SELECT * FROM new_rows(0, {ROWS}, 0);
VACUUM ANALYZE"""


def _some_rows(dice: Random, lock: str) -> str:
    """Writers never wait for one another, as their transactions may stay open."""
    first = dice.randrange(ROWS)
    last = first + dice.choice([0, 0, 2, 8, 40])
    return f"SELECT ctid FROM fact WHERE id BETWEEN {first} AND {last} FOR {lock} SKIP LOCKED"


def _insert(dice: Random, first: int, count: int) -> str:
    return f"INSERT INTO fact ({_COLUMNS}) SELECT * FROM new_rows({first}, {count}, {dice.randrange(1000)});"


def _copy(dice: Random, first: int, count: int, freeze: bool = False) -> str:
    salt = dice.randrange(1000)
    lines = "".join(
        f"{n}\t{n * _DAYS // ROWS}\t{(n + salt) % _GROUPS}\t{salt}\t{n % 75}.5\tlabel {n % 20}\t{n % 10}\t"
        f"{'y' * 250}\n" for n in range(first, first + count)
    )
    return f"COPY fact ({_COLUMNS}) FROM STDIN (FREEZE {freeze});\n{lines}\\.\n"


def _write(dice: Random) -> str:
    kind = dice.choices(["update", "delete", "insert", "copy", "lock"], [8, 3, 2, 1, 2])[0]
    if kind == "update":
        # Only an update of "tag" cannot be HOT.
        assignment = dice.choice([
            "amount = (amount + 501) % 1000", "price = price + 0.125", "tag = tag + 1, amount = 0",
            f"day = {dice.randrange(_DAYS)}", f"grp = {dice.randrange(_GROUPS)}", "grp = NULL",
            f"label = repeat('label 7', CASE WHEN id % 40 = {dice.randrange(40)} THEN 400 ELSE 1 END)",
        ])
        return f"UPDATE fact SET {assignment} WHERE ctid = ANY (ARRAY({_some_rows(dice, 'NO KEY UPDATE')}));"
    if kind == "delete":
        return f"DELETE FROM fact WHERE ctid = ANY (ARRAY({_some_rows(dice, 'UPDATE')}));"
    if kind == "lock":
        return _some_rows(dice, dice.choice(["KEY SHARE", "KEY SHARE", "SHARE", "UPDATE"])) + ";"
    first, count = dice.randrange(ROWS), dice.choice([1, 5, 30])
    return _insert(dice, first, count) if kind == "insert" else _copy(dice, first, count)


def _pause(dice: Random) -> str:
    """Spreads changes over the time that the readers take."""
    return f"SELECT pg_sleep({dice.random() / 50:.4f});"


def end_of_transaction(dice: Random) -> str:
    return "ROLLBACK;" if dice.random() < 0.3 else "COMMIT;"


def writes(dice: Random) -> str:
    """Ends a writer's open transaction, runs others, and leaves the last open."""
    script = []
    for _ in range(dice.randint(1, 3)):
        script += [_pause(dice), end_of_transaction(dice), "BEGIN;", _write(dice)]
        if dice.random() < 0.3:
            script += ["SAVEPOINT s;", _write(dice), dice.choice(["ROLLBACK TO s;", "RELEASE s;"])]
    return "\n".join(script)


def upkeep(dice: Random) -> str:
    """What waits for no reader or writer."""
    return _pause(dice) + dice.choices([
        "VACUUM (TRUNCATE off) fact",
        "VACUUM (TRUNCATE off, INDEX_CLEANUP on, DISABLE_PAGE_SKIPPING) fact",
        "ANALYZE fact",
        "CHECKPOINT",
    ], [6, 2, 1, 1])[0]


def cache_command(dice: Random) -> str:
    return dice.choices([
        "SELECT runtime_filter_prewarm('fact', 'id', 'day', 'grp', 'amount', 'price', 'label');",
        f"SELECT runtime_filter_prewarm('fact', '{dice.choice(['day', 'grp', 'label'])}');",
        "SELECT runtime_filter_evict('fact');",
        "",
    ], [3, 2, 1, 6])[0]


def exclusive_change(dice: Random) -> str:
    """What waits until the others' transactions end."""
    reload = dice.choice([_insert(dice, 0, ROWS), _copy(dice, 0, ROWS, freeze=True)])
    add_column = f"ALTER TABLE fact ADD extra int DEFAULT {dice.randrange(1000)};"
    return _pause(dice) + dice.choice([
        "VACUUM FULL fact",
        "VACUUM (FREEZE, TRUNCATE off) fact",
        "CLUSTER fact USING by_id",
        f"BEGIN; TRUNCATE fact; {reload} {end_of_transaction(dice)}",
        f"BEGIN; TRUNCATE fact; {_insert(dice, 0, 500)} TRUNCATE fact; {reload} COMMIT",
        f"ALTER TABLE fact ALTER amount TYPE {dice.choice(['int2', 'int4', 'int8'])} USING 999 - amount",
        f"ALTER TABLE fact ALTER label TYPE {dice.choice(['text', 'varchar'])}",
        f"BEGIN; ALTER TABLE fact DROP amount; {add_column} ALTER TABLE fact RENAME extra TO amount; COMMIT",
        f"BEGIN; {add_column} {_write(dice)} ROLLBACK",
    ])


def quiet_change(dice: Random) -> str:
    """What has its full effect only while no one else has a snapshot, a pin or a lock."""
    tail = "(format('(%s,0)', pg_relation_size('fact') / 8192 * 7 / 8))::tid"
    return dice.choice([
        f"""DELETE FROM fact WHERE ctid >= {tail}; VACUUM (INDEX_CLEANUP on) fact;
            INSERT INTO fact ({_COLUMNS})
            SELECT * FROM new_rows(0, {ROWS}, 1) WHERE id NOT IN (SELECT id FROM fact)""",
        "VACUUM FREEZE fact",
        "VACUUM fact",
        "",
    ])


def _condition(dice: Random) -> str:
    day = dice.randrange(_DAYS)
    return dice.choice([
        f"day = {day}", f"day BETWEEN {day} AND {day + 10}", f"id < {dice.randrange(ROWS // 4)}",
        f"grp = {dice.randrange(_GROUPS)}", "grp IS NULL", f"amount < {dice.randrange(200)}",
        f"price > {dice.randrange(60, 76)}", f"label = 'label {dice.randrange(20)}'",
    ])


def _source(dice: Random) -> str:
    return dice.choices([
        f"fact WHERE {_condition(dice)}",
        f"fact WHERE {_condition(dice)} AND amount >= {dice.randrange(500)}",
        f"fact JOIN dim USING (grp) WHERE kind = {dice.randrange(7)}",
        f"fact JOIN days USING (day) WHERE week = {dice.randrange(_DAYS // 5)}",
        "fact",
    ], [6, 2, 2, 2, 1])[0]


def _digest(dice: Random) -> str:
    # A system column has the scan fetch its rows from their pages.
    terms = dice.sample([
        "hashint8(amount)", "hashint4(grp)", "hashint4(day)", "hash_numeric(price)", "hashtext(label)",
    ], dice.randint(1, 2)) + ["hashtid(fact.ctid)"] * (dice.random() < 0.1)
    return " || '/' || ".join(["count(*)", *(f"coalesce(sum(id # {term}), 0)" for term in terms)])


def comparisons(dice: Random, count: int) -> str:
    """For a transaction of a session with FORCED. Returns a row of compare() for each."""
    settings: dict[str, object] = dict(_UNFORCED) if dice.random() < 0.3 else {}
    script = [f"SET LOCAL {name} = {value};" for name, value in settings.items()]
    for n in range(count):
        # Workers take as long to start as many comparisons do.
        if n == count - 1 and dice.random() < 0.15:
            script += [f"SET LOCAL {name} = {value};" for name, value in PARALLEL.items()]
        script.append(f"SELECT * FROM compare({literal(_digest(dice))}, {literal(_source(dice))});")
    return "".join(script)


def cursor_query(dice: Random) -> str:
    return f"SELECT id, day, grp, amount, price, md5(label) FROM fact WHERE amount >= {dice.randrange(800)}"

"""Events around changes of the clocks, in every kind of storage, and a small table of spans of them."""

from .dice import Dice
from .model import TAGS

ROWS = 1200
ZONES = ["UTC", "Pacific/Apia", "Europe/London", "America/Sao_Paulo", "America/St_Johns",
         "Australia/Lord_Howe"]

# Those zones skipped or repeated an hour, half an hour, a midnight or a whole day near these.
_ANCHORS = ["1999-12-31 23:00", "2010-11-07 02:31", "2011-12-30 10:00", "2018-02-18 02:00",
            "2018-11-04 03:00", "2020-02-29 12:00", "2021-03-28 01:00", "2021-10-31 01:00"]
_PER_ANCHOR = ROWS // len(_ANCHORS)
_TYPES = {"id": "int", "g": "int", "owner": "int", "guest": "int8", "small": "int2", "n": "int",
          "big": "int8", "day": "date", "local": "timestamp", "moment": "timestamptz", "price": "numeric",
          "ratio": "float8", "word": "text"}
_ODD_TIMES = ["infinity", "-infinity", "0001-01-01", "1299-12-31", "9999-12-31", "11000-01-02"]
_ODD = {"day": _ODD_TIMES, "local": _ODD_TIMES, "moment": _ODD_TIMES,
        "price": ["NaN", "-Infinity", "1234567890123456.1", "1234567890123456.2"],
        "ratio": ["NaN", "Infinity", "-0"], "word": ["É1", "İ2", "", "x" * 300]}
_OVERFLOWING = {"small": ["32767", "-32768"], "n": ["2147483647", "-2147483648"],
                "big": ["9223372036854775807", "-9223372036854775808"]}
# Limits that divide a column's values into a few parts.
_LIMITS = {
    "n": ["-300", "0", "250", "251"], "owner": ["10", "30", "31", "70"],
    "word": ["'KEY2'", "'Key5'", "'key3'"],
    **dict.fromkeys(("day", "local", "moment"),
                    ["'2000-01-01'", "'2011-12-31'", "'2018-11-04'", "'2020-03-01'", "'2021-10-31'"]),
}


def _select(dice: Dice) -> str:
    step = dice.choice([7, 47, 47, 600])
    moment = (f"((ARRAY{_ANCHORS}::timestamp[])[1 + i / {_PER_ANCHOR}] "
              f"+ (i % {_PER_ANCHOR} - {_PER_ANCHOR // 2}) * interval '{step} min')")
    values = {"owner": "i * 37 % 100", "guest": "i * 11 % 100", "small": "i * 7 % 90 - 40",
              "n": f"i - {ROWS // 2}", "big": "(i / 3 - 100) * 3000000000", "day": f"{moment}::date",
              "local": moment, "moment": f"{moment} AT TIME ZONE 'UTC'", "price": "i * 53 % 400 / 4.0 - 20",
              "ratio": "i * 29 % 300 / 8.0 - 9", "word": "(ARRAY['key', 'Key', 'KEY'])[1 + i % 3] || i % 70"}
    odd = {**(_ODD if dice.chance(0.7) else {}), **(_OVERFLOWING if dice.chance(0.15) else {})}
    columns = []
    for name, value in values.items():
        cases = [f"WHEN i % 199 = {dice.randrange(199)} THEN '{text}'" for text in odd.get(name, ())]
        cases.append(f"WHEN i % {dice.choice([5, 23, 400])} = 3 THEN NULL")
        columns.append(f"CASE {' '.join(cases)} ELSE ({value})::{_TYPES[name]} END")
    return f"SELECT i, i / 3 % {TAGS}, {', '.join(columns)} FROM generate_series(0, {ROWS - 1}) i"


def _partitioned(dice: Dice) -> list[str]:
    column = dice.choice(list(_LIMITS))
    key, limits = column, _LIMITS[column]
    if column == "local" and dice.chance(0.4):
        key = "(local::date)"
    bounds = [f"FOR VALUES FROM ({low}) TO ({high})" for low, high in zip(limits, [*limits[1:], "MAXVALUE"])]
    if column == "word":
        key += ' COLLATE "C"'
    return [f"CREATE TABLE events_parted (LIKE events) PARTITION BY RANGE ({key})",
            *(f"CREATE TABLE events_part{number} PARTITION OF events_parted {bound}"
              for number, bound in enumerate([*bounds, "DEFAULT"])),
            "INSERT INTO events_parted TABLE events",
            f"CREATE INDEX ON events_parted (owner, {dice.choice(['moment DESC', 'id'])})"]


def _checked(dice: Dice) -> list[str]:
    """Children hold the rows that their constraints allow, which includes NULLs, or others if not valid."""
    column = dice.choice(list(_LIMITS))
    limits = _LIMITS[column]
    checks = [f"{column} >= {low} AND {column} < {high}" for low, high in zip(limits, limits[1:])]
    checks += [f"{column} IN ({', '.join(limits)})", f"{column} IN ({limits[0]}, NULL)",
               f"{column} < {limits[0]} OR g = 3", f"NOT {column} <= {limits[-1]}"]
    ddl = [f"CREATE TABLE events_parent (LIKE events, CHECK ({checks[0]}) NO INHERIT)",
           f"INSERT INTO events_parent SELECT * FROM events WHERE ({checks[0]}) AND g < 2"]
    for number, check in enumerate(checks):
        valid = dice.chance(0.8)
        ddl += [f"CREATE TABLE events_child{number} () INHERITS (events_parent)",
                f"INSERT INTO events_child{number} SELECT * FROM events "
                f"WHERE ({check}) IS NOT FALSE AND id % 3 = {number % 3}" + " OR id % 50 = 0" * (not valid),
                f"ALTER TABLE events_child{number} ADD CHECK ({check})" + " NOT VALID" * (not valid)]
    arms = " UNION ALL ".join(f"TABLE events_child{number}" for number in range(len(checks)))
    return [*ddl, f"CREATE VIEW events_united AS {arms}"]


def create_timeline(dice: Dice, server: str = "") -> tuple[list[str], list[str], list[str]]:
    """The statements for this database and for a foreign server's, and the tables that hold events."""
    columns, select = ", ".join(f"{name} {kind}" for name, kind in _TYPES.items()), _select(dice)
    indexes = [f"btree ({keys})" for keys in ("moment", "day DESC", "n", "local", "word", "big")]
    indexes += [f"brin ({key}) WITH (pages_per_range = 2)" for key in ("moment", "day", "n", "local")]
    ends = {"n": "9", "day": "1", "local": "interval '3 hour'", "moment": "interval '1 day'", "price": "2",
            "ratio": "1.5"}
    spans = ", ".join(f"CASE WHEN id % 7 <> 2 THEN {name} + (id % 5 - 1) * {length} END AS {name}_end"
                      for name, length in ends.items())
    ranges = ", ".join(f"CASE WHEN ({name}_end < {name}) IS NOT TRUE AND id % 11 <> 0 THEN {kind}({name}, "
                       f"{name}_end, (ARRAY['[)', '(]', '[]', '()'])[1 + id % 4]) END AS {name}_range"
                       for name, kind in (("n", "int4range"), ("moment", "tstzrange"), ("price", "numrange")))
    ddl = [
        f"CREATE TABLE events ({columns}) WITH (fillfactor = 15, autovacuum_enabled = off)",
        f"INSERT INTO events {select}",
        "CREATE TABLE events_indexed WITH (fillfactor = 20) AS TABLE events",
        f"CREATE INDEX ON events_indexed (owner {dice.choice(['', 'DESC', 'NULLS FIRST'])}, moment DESC, id)",
        *(f"CREATE INDEX ON events_indexed USING {index}" for index in dice.some(indexes, 5)),
        *_partitioned(dice), *_checked(dice),
        f"CREATE TABLE spans AS SELECT *, {ranges} FROM (SELECT *, {spans} FROM events "
        f"WHERE abs(hashint4(id + {dice.randrange(1000)})) % 25 = 0 "
        "AND (n IS NULL OR abs(n::int8) < 9999)) s",
        "VACUUM ANALYZE events, events_indexed, events_parted, events_parent, spans",
    ]
    tables = ["events", "events", "events_indexed", "events_parted", "events_parent", "events_united"]
    if not server:
        return ddl, [], tables
    ddl += [f"CREATE FOREIGN TABLE events_far ({columns}) SERVER {server} OPTIONS (table_name 'events')",
            "ANALYZE events_far"]
    return ddl, [f"CREATE TABLE events ({columns})", f"INSERT INTO events {select}"], [*tables, "events_far"]

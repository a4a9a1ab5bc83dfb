"""Whole test cases: a join tree inside a statement, a prepared plan, a cursor or a rescanned subquery."""

from dataclasses import dataclass, field, replace
from typing import Callable

from .aggregates import Aggregates
from .conditions import condition
from .dice import Dice
from .hazards import hazardous_join
from .idioms import Idioms
from .measures import TABLE as MEASURED, Conditions
from .model import TAGS, Schema
from .relation import Relation, Scope, narrowed
from .settings import (
    PREFIX, Settings, favouring_hash_joins, favouring_lookups, filter_settings, planner_settings,
)
from .sources import scan
from .stars import star
from .timeline import ROWS as EVENTS, ZONES
from .trees import join, tree


@dataclass(frozen=True)
class Case:
    """The rows of all its statements are compared as one multiset. It runs in a transaction of its own."""

    statements: list[str]
    # The statement whose plan shows what the filters did.
    explained: str
    prepare: list[str] = field(default_factory=list)
    planner: Settings = field(default_factory=dict)
    filters: Settings = field(default_factory=dict)
    # Whether every plan must give the same rows.
    plan_independent: bool = True
    # Run after `prepare`, in an earlier transaction, to leave a cached plan and no locks.
    warm_up: list[str] = field(default_factory=list)
    # Whether it must fail if stock does, and otherwise not, when both have the same planner settings.
    fails_alike: bool = False


def random_case(dice: Dice, schema: Schema) -> Case:
    return _case(Scope(dice, schema, lookups=dice.chance(0.12)), dice.weighted(_FORMS))


def aggregate_case(dice: Dice, schema: Schema) -> Case:
    return _case(Scope(dice, schema), _aggregating)


def reading_case(dice: Dice, schema: Schema, pause: bool) -> Case:
    """A case that writes and locks no row, and that no plan can make fail. Most join on an indexed key."""
    scope = Scope(dice, schema, lookups=dice.chance(0.12), stars=dice.chance(0.85))
    return _case(scope, _pausing if pause else dice.weighted(_READING_FORMS))


def _case(scope: Scope, form: Callable[[Scope], Case]) -> Case:
    dice = scope.dice
    case = form(scope)
    # Starting workers costs more than most queries do, so it is rare where it would happen many times.
    repeated = form in (_rescanned, _prepared, _pausing, _measuring) or "LATERAL" in case.explained
    parallel = dice.chance(0.04 if repeated or len(scope.tables) > 4 else 0.16)
    planner = {**planner_settings(dice, scope.pairs, parallel), **case.planner}
    if scope.lookups:
        planner = favouring_lookups(planner, scope.pairs)
        if form is _aggregating:
            planner.update(enable_indexscan="on", max_parallel_workers_per_gather=0)
    elif (scope.stars and dice.chance(0.7)) or form is _aggregating:
        planner = favouring_hash_joins(planner)
    if form is not _modifying and any(table.name == "secured" for table in scope.tables):
        # Row security does not apply to a superuser.
        planner["role"] = "pg_read_all_data"
    filters = filter_settings(dice, scope.lookups)
    independent = not any(table.mismatched for table in scope.tables)
    if form is _aggregating or not independent:
        filters[PREFIX + "cost_aware"] = independent
    return replace(case, planner=planner, filters=filters, plan_independent=independent)


def _joins(scope: Scope) -> Relation:
    if scope.stars:
        return star(scope)
    return tree(scope, scope.dice.weighted({1: 38, 2: 36, 3: 19, 4: 7}))


def _outputs(scope: Scope, relation: Relation) -> list[str]:
    outputs = scope.dice.some(relation.payloads, 3) + scope.dice.some(relation.tags, 1)
    exact = [key for key in relation.keys if key.exact]
    if exact and scope.dice.chance(0.25):
        outputs.append(f'hashtext({scope.dice.choice(exact).sql}::text COLLATE "C")')
    return outputs


def _checksum(scope: Scope, relation: Relation) -> str:
    """An aggregate that changes if any row does, and is NULL if there is none."""
    terms = [f"coalesce({output}, -1)::int8 * {1009 ** (n % 3) + n}"
             for n, output in enumerate(_outputs(scope, relation))]
    return f"sum(hashint8({' + '.join(terms)})) + count(*)"


def _select(scope: Scope, relation: Relation, rows: bool = False) -> str:
    if rows or (relation.rows < 400 and scope.dice.chance(0.4)):
        outputs = ", ".join(_outputs(scope, relation))
    else:
        outputs = _checksum(scope, relation)
    return f"{scope.with_clause()}SELECT {outputs} FROM {relation.sql}"


def _single(sql: str) -> Case:
    return Case([sql], sql)


def _plain(scope: Scope) -> Case:
    return _single(_select(scope, _joins(scope)))


def _first_rows(scope: Scope) -> Case:
    """The join is abandoned part of the way through."""
    relation = _joins(scope)
    return _single(f"{scope.with_clause()}SELECT count(*) FROM (SELECT FROM {relation.sql} "
                   f"LIMIT {scope.dice.choice([1, 5, 40])}) first_rows")


def _hazardous(scope: Scope) -> Case:
    case = _single(_select(scope, hazardous_join(scope)))
    # In the written order the guards come first, so that stock PostgreSQL seldom fails.
    return replace(case, planner={"join_collapse_limit": 1, "from_collapse_limit": 1})


def _rescanned(scope: Scope) -> Case:
    """Each leaf decides for itself whether it depends on the outer row: either side of a join may change."""
    dice = scope.dice
    scope.parameters += ["o.p", "o.q"][:dice.randint(1, 2)]
    # Repeated values let caches be reused, and one that matches nothing gives an empty build in between.
    rows = [f"({dice.choice([*range(TAGS), -20])}, {dice.choice([2, 2, 5])})"
            for _ in range(dice.randint(2, 3))]
    outer = f"(VALUES {', '.join(rows + dice.some(rows, 1))}) o (p, q)"
    relation = star(scope) if scope.stars else tree(scope, dice.weighted({1: 5, 2: 4, 3: 1}))
    scope.pairs *= 4
    # Mentioning the outer row makes sure of a rescan, even if no leaf does.
    total = f"SELECT {_checksum(scope, relation)} + o.p FROM {relation.sql}"
    return _single(scope.with_clause() + dice.weighted({
        f"SELECT ({total}) FROM {outer}": 4,
        f"SELECT s.* FROM {outer}, LATERAL ({total}) s": 3,
        f"SELECT sum(s.n) FROM {outer}, LATERAL (SELECT {relation.payloads[0]} + o.p AS n "
        f"FROM {relation.sql} OFFSET 0) s": 1,
        f"SELECT o.p, (SELECT count(*) + o.q FROM (SELECT FROM {relation.sql} LIMIT 3) s) FROM {outer}": 1,
    }))


def _prepared(scope: Scope) -> Case:
    dice = scope.dice
    scope.parameters += ["$1", "$2"]
    query = _select(scope, _joins(scope))
    scope.pairs *= 3
    runs = [f"EXECUTE query({dice.randrange(TAGS)}, {dice.randrange(TAGS)})" for _ in range(3)]
    return Case(runs, runs[0], [f"PREPARE query({dice.choice(['int2', 'int4', 'int8'])}, int) AS {query}"],
                {"plan_cache_mode": "force_generic_plan"},
                warm_up=runs[:1] if scope.stars and dice.chance(0.5) else [])


def _pausing(scope: Scope) -> Case:
    """Stops at the gate before the first scan ($1 = 0), between two rescans (1), or at a joined row (2)."""
    dice = scope.dice
    scope.parameters += ["o.p"] * dice.chance(0.6)
    relation = _joins(scope)
    scope.pairs *= 3
    rows = ", ".join(f"({n}, {dice.randrange(TAGS)})" for n in range(3))
    gate = f"gate({dice.chance(0.5)})"
    total = f"{_checksum(scope, relation)} + count(*) FILTER (WHERE $1 = 2 AND {gate}) + o.p"
    query = (f"{scope.with_clause()}SELECT CASE WHEN o.n <> $1 OR {gate} "
             f"THEN (SELECT {total} FROM {relation.sql}) END FROM (VALUES {rows}) o (n, p)")
    unhindered = "EXECUTE query(-1)"
    stop = dice.choice([0, 0, 1, 2])
    return Case([f"EXECUTE query({stop})"], unhindered, [f"PREPARE query(int) AS {query}"],
                {"plan_cache_mode": "force_generic_plan"}, warm_up=[unhindered] * dice.chance(0.6))


def _cursor(scope: Scope) -> Case:
    """Row order is unspecified, so only whole passes are fetched."""
    dice = scope.dice
    query = _select(scope, _joins(scope), rows=True)
    if dice.chance(0.4):
        # Two cursors over the same query take turns.
        return Case([f"DECLARE one CURSOR FOR {query}", f"DECLARE two NO SCROLL CURSOR FOR {query}",
                     "FETCH 3 FROM one", "FETCH 7 FROM two", "FETCH ALL FROM one", "FETCH ALL FROM two"],
                    query)
    passes = [["MOVE 5 IN one", "MOVE ABSOLUTE 0 IN one", "FETCH ALL FROM one"],
              ["MOVE ALL IN one", "FETCH BACKWARD ALL FROM one"],
              ["MOVE ABSOLUTE 0 IN one", "MOVE 9 IN one", "MOVE BACKWARD 9 IN one", "MOVE ABSOLUTE 0 IN one",
               "FETCH ALL FROM one"]]
    steps = [step for chosen in dice.some(passes, 2) for step in chosen]
    return Case([f"DECLARE one SCROLL CURSOR FOR {query}", *steps], query)


def _measuring(scope: Scope) -> Case:
    """Conditions on one table, alone or in a join, with values from parameters or from an outer row."""
    dice = scope.dice
    reference = dice.weighted({"": 5, "${}": 2, "o.column{}": 2})
    conditions = Conditions(dice, scope.schema.measures, reference, [] if reference else None)
    joined = dice.weighted({"": 5, " JOIN dim0 d ON d.id = m.id AND d.g < 5": 2,
                            " JOIN plain p ON p.id = m.id": 2})
    scope.pairs += 500000 * bool(joined)
    query = f"SELECT count(*), sum(hashint4(m.id)) FROM {MEASURED} m{joined} WHERE {conditions.where()}"
    zone: Settings = {"timezone": dice.choice(["UTC", "Pacific/Apia", "Europe/London"])}
    if not conditions.arguments:
        return replace(_single(query), planner=zone)
    rows = [f"({conditions.values()})" for _ in range(3)]
    if reference == "${}":
        runs = [f"EXECUTE query{row}" for row in rows]
        return Case(runs, runs[0], [f"PREPARE query({', '.join(conditions.arguments)}) AS {query}"],
                    {**zone, "plan_cache_mode": "force_generic_plan"})
    lateral = f"SELECT s.* FROM (VALUES {', '.join(rows)}) o, LATERAL ({query}) s"
    return replace(_single(lateral), planner=zone)


def _for_each(tags: list[int], query: str) -> str:
    """Runs a query once for each tag, which it knows as o.p."""
    return f"SELECT r.* FROM (VALUES ({'), ('.join(map(str, tags))})) o (p), LATERAL ({query}) r"


def _idiomatic(scope: Scope) -> Case:
    """One of the idioms: alone, rescanned, or in a generic plan whose time zone changes between runs."""
    dice = scope.dice
    parameter = dice.weighted({"": 6, "$1": 2, "o.p": 2})
    query = Idioms(dice, scope.schema.timelines, [parameter] * bool(parameter)).query()
    scope.pairs += EVENTS * dice.choice([10, 50])
    zone: Settings = {"timezone": dice.choice(ZONES)}
    tags = [dice.randrange(TAGS + 1) for _ in range(3)]
    if parameter == "o.p":
        query = _for_each(tags, query)
    if parameter != "$1":
        return replace(_single(query), planner=zone)
    runs = [step for tag in tags
            for step in (f"EXECUTE query({tag})", f"SET LOCAL timezone = '{dice.choice(ZONES)}'")]
    return Case(runs, runs[0], [f"PREPARE query(int) AS {query}"],
                {**zone, "plan_cache_mode": "force_generic_plan"})


def _aggregating(scope: Scope) -> Case:
    """Groups of the ledger or of any join: alone, rescanned, or in a generic plan."""
    dice = scope.dice
    parameter = dice.weighted({"": 8, "$1": 1, "o.p": 1.5})
    scope.parameters += [parameter] * bool(parameter)
    aggregates = Aggregates(dice, scope.parameters)
    if dice.chance(0.85):
        query = aggregates.over_ledger()
    else:
        query = aggregates.over_relation(tree(scope, dice.randint(0, 3)))
    query = scope.with_clause() + query
    scope.lookups = not scope.tables and dice.chance(0.15)
    scope.pairs += 200000
    planner: Settings = {"timezone": dice.choice(["UTC", "Pacific/Apia", "Europe/London", "Asia/Kathmandu"])}
    if dice.chance(0.15):
        planner.update(work_mem="64kB", hash_mem_multiplier=1)

    tags = [dice.randrange(TAGS) for _ in range(3)]
    if parameter == "o.p":
        query = _for_each(tags, f"{query} OFFSET 0")
    if parameter != "$1":
        return replace(_single(query), planner=planner, fails_alike=not scope.tables)
    runs = [f"EXECUTE query({tag})" for tag in tags]
    return Case(runs, runs[0], [f"PREPARE query(int) AS {query}"],
                {**planner, "plan_cache_mode": "force_generic_plan"}, fails_alike=not scope.tables)


def _locking(scope: Scope) -> Case:
    dice = scope.dice
    target = scan(scope, dice.choice(scope.schema.targets))
    other = tree(scope, dice.randint(0, 1), big=False)
    on, share = condition(scope, target, other)
    locked = replace(narrowed(dice, target), rows=target.rows * min(other.rows * share, 1))
    alias = target.tags[0].partition(".")[0]
    return _single(f"{scope.with_clause()}SELECT {', '.join(_outputs(scope, locked))} FROM {target.sql} "
                   f"JOIN {other.sql} ON {on} FOR {dice.choice(['UPDATE', 'SHARE'])} OF {alias}")


def _modifying(scope: Scope) -> Case:
    dice = scope.dice
    table = dice.choice(scope.schema.targets)
    target = scan(scope, replace(table, system_columns=False))
    source = tree(scope, dice.randint(0, 1), big=False)
    on, _ = condition(scope, target, source)
    alias = target.tags[0].partition(".")[0]
    # A row that several source rows match is changed by any one of them, so new values ignore the source.
    change, moved = f"v = {alias}.v + 1", dice.choice(table.keys)
    if dice.chance(0.3):
        change += f", {moved.name} = {moved.domain.value(moved.type, f'{alias}.id')}"
    keys = ", ".join(key.name for key in table.keys)
    explained = None
    kind = dice.choice(["update", "delete", "merge", "insert"])
    if kind == "update":
        sql = f"UPDATE {target.sql} SET {change} FROM {source.sql} WHERE {on} RETURNING {alias}.id"
    elif kind == "delete":
        sql = f"DELETE FROM {target.sql} USING {source.sql} WHERE {on} RETURNING {alias}.id"
    elif kind == "insert":
        joined = join(scope, target, source)
        sql = (f"INSERT INTO {table.name} (id, v, {keys}) SELECT -id, v, {keys} FROM {table.name} "
               f"WHERE id IN (SELECT {joined.payloads[0]} FROM {joined.sql})")
    else:
        # MERGE refuses to match a row twice, so its source is a set of ids. It has no WITH RECURSIVE.
        ids = (f"({scope.with_clause()}SELECT DISTINCT {alias}.id + 9 AS id "
               f"FROM {target.sql}, {source.sql} WHERE {on})")
        scope.ctes.clear()
        if table.name != "target":
            # EXPLAIN ANALYZE of a MERGE into several partitions is not valid JSON.
            explained = ids
        values = ", ".join(key.domain.value(key.type, "1") for key in table.keys)
        sql = (f"MERGE INTO {target.sql} USING {ids} s ON {alias}.id = s.id "
               f"WHEN MATCHED AND {alias}.g < 3 THEN DELETE WHEN MATCHED THEN UPDATE SET {change}"
               + f" WHEN NOT MATCHED THEN INSERT (id, {keys}) VALUES (s.id, {values})" * dice.chance(0.5))
    sql = scope.with_clause() + sql
    contents = f"SELECT count(*), sum(hashint4(id * 64 + coalesce(v, 0))) FROM {table.name}"
    return Case([sql, contents], explained or sql)


_FORMS: dict[Callable[[Scope], Case], float] = {
    _plain: 60, _first_rows: 2, _hazardous: 7, _rescanned: 15, _prepared: 6, _cursor: 3, _locking: 2,
    _modifying: 5, _measuring: 40, _idiomatic: 60, _aggregating: 50,
}
_READING_FORMS: dict[Callable[[Scope], Case], float] = {
    _plain: 60, _first_rows: 2, _rescanned: 18, _prepared: 15, _cursor: 5,
}

"""Subqueries that a filter may or may not be carried through.

Each is deterministic: whatever picks rows by their order sorts on every column that it returns.
"""

from dataclasses import replace
from typing import Callable

from .model import TAGS
from .predicates import filtered, predicate
from .relation import Key, Relation, Scope, columns, named, narrowed, select_list, subquery


def wrapped(scope: Scope, relation: Relation) -> Relation:
    return scope.dice.weighted(_WRAPPERS)(scope, relation)


def _merged(relation: Relation) -> Relation:
    return replace(relation, keys=[key.merged() for key in relation.keys])


def _ordering(scope: Scope, expressions: list[str]) -> str:
    return ", ".join(e + scope.dice.weighted({"": 4, " DESC": 1}) for e in expressions)


def _grouped(scope: Scope, relation: Relation) -> Relation:
    dice = scope.dice
    inner = _merged(narrowed(dice, relation, dice.randint(1, 3)))
    keys = list(dict.fromkeys(k.sql for k in inner.keys))
    payload, tag = dice.choice(relation.payloads), dice.choice(relation.tags)
    groups, listed = ", ".join(keys), ", ".join(dice.shuffled(keys))
    tags, rows = [f"(count(*) % {TAGS})", f"min({tag})"], min(relation.rows, 2.0 * inner.keys[0].domain.size)
    if dice.chance(0.3):
        groups = dice.choice([f"ROLLUP ({listed})", f"GROUPING SETS (({listed}), ({tag}))",
                              f"GROUPING SETS (({listed}), ({keys[-1]}, {tag}))",
                              f"{keys[0]}, CUBE ({tag}, {', '.join(keys[1:] or keys)})"])
        rows *= 2
    elif dice.chance(0.3):
        groups, tags, rows = f"{groups}, {tag}", [tag], relation.rows * 0.7
    outputs = list(inner.keys)
    if dice.chance(0.2):
        # An aggregate of a key is a key that no filter may follow downwards.
        outputs[0] = replace(outputs[0], sql=f"max({relation.keys[0].sql})", row=None)
        groups = f"{tag}, {groups}" if dice.chance(0.5) else groups
    if len(relation.keys) > 1 and dice.chance(0.2):
        integers = [k for k in relation.keys if k.domain is outputs[0].domain]
        outputs.append(replace(integers[-1], sql=f"min({integers[-1].sql})", row=None))
    having = " HAVING count(*) % 3 <> 0" if dice.chance(0.2) else ""
    result = Relation(relation.sql, rows, outputs, tags, [f"(sum({payload}) % 10007)::int", "count(*)"])
    return subquery(scope, result, f"GROUP BY {groups}{having}")


def _distinct(scope: Scope, relation: Relation) -> Relation:
    inner = _merged(narrowed(scope.dice, relation, 2))
    inner = replace(inner, tags=inner.tags[:1], payloads=[f"({inner.payloads[0]} % 2)"])
    return subquery(scope, inner, head="DISTINCT ")


def _distinct_on(scope: Scope, relation: Relation) -> Relation:
    inner = _merged(narrowed(scope.dice, relation))
    leading = scope.dice.some([*(k.sql for k in inner.keys), inner.tags[0]], 2)
    order = _ordering(scope, leading + [c for c in scope.dice.shuffled(columns(inner)) if c not in leading])
    return subquery(scope, replace(inner, rows=inner.rows / 2), f"ORDER BY {order}",
                    f"DISTINCT ON ({', '.join(leading)}) ")


def _windowed(scope: Scope, relation: Relation) -> Relation:
    dice = scope.dice
    inner = narrowed(dice, relation)
    candidates = [*(k.sql for k in inner.keys), inner.tags[0]]

    def window() -> str:
        partition = ", ".join(dice.some(candidates, dice.weighted({0: 1, 1: 5, 2: 2})))
        return f"OVER ({partition and 'PARTITION BY ' + partition} ORDER BY {dice.choice(inner.payloads)})"

    # These functions give equal values to rows that tie.
    first = window()
    payloads = [f"{dice.choice(['rank()', 'dense_rank()', 'count(*)'])} {first}",
                f"(sum({inner.tags[0]}) {first if dice.chance(0.6) else window()})::int"]
    result = subquery(scope, replace(inner, payloads=payloads))
    if dice.chance(0.2):
        return subquery(scope, replace(result, rows=result.rows / 2), f"WHERE {result.payloads[0]} <= 4")
    return result


def _limited(scope: Scope, relation: Relation) -> Relation:
    inner = _merged(narrowed(scope.dice, relation))
    count = int(inner.rows / 2) + 3
    limit = scope.dice.choice([f"LIMIT {count}", f"LIMIT {count} OFFSET 2", f"OFFSET {count // 3}"])
    order = _ordering(scope, scope.dice.shuffled(columns(inner)))
    return subquery(scope, replace(inner, rows=count), f"ORDER BY {order} {limit}")


def _fenced(scope: Scope, relation: Relation) -> Relation:
    inner = narrowed(scope.dice, relation)
    order = f"ORDER BY {scope.dice.choice(columns(inner))}"
    return subquery(scope, inner, scope.dice.choice([order, order, "OFFSET 0"]))


def _expanded(scope: Scope, relation: Relation) -> Relation:
    inner = narrowed(scope.dice, relation)
    first = inner.keys[0]
    if scope.dice.chance(0.5):
        inner = replace(inner, tags=[f"generate_series({inner.tags[0]} % 3, 1)", *inner.tags])
    else:
        key = replace(first, sql=f"unnest(ARRAY[{first.sql}, {first.sql} / 2])", row=None)
        inner = replace(inner, keys=[key, *inner.keys[1:]], rows=inner.rows * 2)
    return subquery(scope, inner)


def _projected(scope: Scope, relation: Relation) -> Relation:
    """Below an outer join, these must be worked out before NULLs are added."""
    dice = scope.dice
    inner = narrowed(dice, relation)

    def project(key: Key) -> Key:
        value = key.type.literal(dice.randrange(key.domain.size))
        sql = dice.choice([key.sql, f"COALESCE({key.sql}, {value})",
                           f"CASE WHEN {inner.tags[0]} = 3 THEN NULL ELSE {key.sql} END"])
        return replace(key, sql=sql)

    return subquery(scope, replace(inner, keys=[project(key) for key in inner.keys]))


def _materialized(scope: Scope, relation: Relation) -> Relation:
    inner, name = narrowed(scope.dice, relation), f"cte_{scope.alias()}"
    definition = f"{name} AS MATERIALIZED (SELECT {select_list(inner)} FROM {inner.sql})"
    if scope.parameters:
        # It may refer to an outer query, so it cannot move to the top of the statement.
        return named(inner, f"(WITH {definition} SELECT * FROM {name})", scope.alias())
    scope.ctes.append(definition)
    scope.shared.append(replace(inner, sql=name))
    return named(inner, name, scope.alias())


def combined(scope: Scope, left: Relation, right: Relation) -> Relation:
    """A set operation. `right` is only needed for the ones that add rows."""
    dice = scope.dice
    operator = dice.weighted({"UNION ALL": 6, "UNION": 2, "INTERSECT": 1, "INTERSECT ALL": 0.5,
                              "EXCEPT": 1, "EXCEPT ALL": 0.5})
    first = narrowed(dice, left, 3 if operator.startswith("UNION") else 1)
    pairs = []
    for a in first.keys:
        matches = [b for b in right.keys if b.domain is a.domain]
        if matches:
            pairs.append(_common_type(a, dice.choice(matches)))
    branches = []
    for side, relation in enumerate((left, right)):
        # Rows are seldom equal in every column, so those that are compared get few values.
        tag, payload = dice.choice(relation.tags), dice.choice(relation.payloads)
        branches.append(replace(relation, keys=[pair[side] for pair in pairs],
                                tags=[tag if operator == "UNION ALL" else f"({tag} % 2 * 3)"],
                                payloads=[payload if operator == "UNION ALL" else f"({tag} % 2)"]))
    keys = [replace(a, exact=a.exact and b.exact, row=None, weight=max(a.weight, b.weight)) for a, b in pairs]
    rows = left.rows + right.rows if operator == "UNION ALL" else left.rows / 2
    result = replace(branches[0], keys=keys, rows=rows)
    text = f" {operator} ".join(f"SELECT {select_list(b)} FROM {b.sql}" for b in branches)
    return named(result if operator == "UNION ALL" else _merged(result), f"({text})", scope.alias())


def _common_type(a: Key, b: Key) -> tuple[Key, Key]:
    if a.type is b.type:
        return a, b
    common = a.type if a.only_caseless else b.type if b.only_caseless else a.domain.types[0]
    return (replace(a, sql=f"({a.sql}::{common.declaration})", type=common),
            replace(b, sql=f"({b.sql}::{common.declaration})", type=common))


def _with_subplan(scope: Scope, relation: Relation) -> Relation:
    """Under OR, a sublink stays a subplan in the scan's own conditions."""
    table = scope.dice.choice(scope.schema.dimensions)
    sublink = f"{relation.payloads[0]} {scope.dice.choice(['IN', 'NOT IN'])} (SELECT id FROM {table.name})"
    inner = replace(narrowed(scope.dice, relation), rows=relation.rows * 0.7)
    return subquery(scope, inner, f"WHERE ({predicate(scope, relation, 0.5)}) OR {sublink}")


_WRAPPERS: dict[Callable[[Scope, Relation], Relation], float] = {
    _grouped: 5, _distinct: 1.5, _distinct_on: 1.5, _windowed: 3, _limited: 1.5, _fenced: 2.5, _expanded: 1,
    _projected: 2, _materialized: 2, _with_subplan: 0.7,
    lambda scope, relation: filtered(scope, relation, 0.7): 2,
}

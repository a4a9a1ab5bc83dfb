"""Joins on expressions that would fail if a filter worked them out too early, or on too few rows."""

from dataclasses import replace

from .conditions import condition
from .model import TAGS
from .relation import Relation, Scope, named, narrowed, select_list, subquery
from .schema import HIDDEN_TAG
from .sources import dimension, scan


def hazardous_join(scope: Scope) -> Relation:
    dice = scope.dice
    risky, expression = dice.choice([_guarded_rows, _guarded_rows, _whole_groups])(scope)
    other = dimension(scope)
    on = f"{expression} = {dice.choice(other.tags)}"
    if dice.chance(0.7):
        # A harmless key beside it, whose filter could remove part of a group or run before the guard.
        on += " AND " + condition(scope, risky, other)[0]
    left, right = (risky, other) if dice.chance(0.8) else (other, risky)
    scope.pairs += risky.rows * other.rows
    return Relation(f"({left.sql} JOIN {right.sql} ON {on})", risky.rows * other.rows / TAGS,
                    [*risky.keys, *other.keys], [*risky.tags, *other.tags],
                    [*risky.payloads, *other.payloads])


def _guarded_rows(scope: Scope) -> tuple[Relation, str]:
    """The expression fails for one tag, and something below the join removes the rows that have it."""
    dice = scope.dice
    guarded = [t for t in scope.schema.facts if t.name in ("secured", "barrier")]
    by_security = bool(guarded) and dice.chance(0.3)
    relation = scan(scope, dice.choice(guarded if by_security else scope.schema.facts))
    tag = relation.tags[0]
    relation = replace(narrowed(dice, relation), tags=[tag])
    if not by_security:
        others = ", ".join(f"({n})" for n in range(TAGS) if n != HIDDEN_TAG)
        dim = dice.choice(scope.schema.dimensions).name
        relation = subquery(scope, relation, dice.choice([
            f"WHERE {tag} <> {HIDDEN_TAG}",
            f"WHERE {tag}::text <> '{HIDDEN_TAG}'",
            f"JOIN (VALUES {others}) allowed (tag) ON {tag} = allowed.tag",
            f"WHERE {tag} IN (SELECT g FROM {dim} WHERE g <> {HIDDEN_TAG})",
            f"WHERE NOT EXISTS (SELECT FROM {dim} banned WHERE banned.h = {tag} AND h = {HIDDEN_TAG})"]))
    tag = relation.tags[0]
    return relation, dice.choice([
        f"abs(9 / ({tag} - {HIDDEN_TAG}))",
        f"replace({tag}::text, '{HIDDEN_TAG}', 'x')::int",
        f"({tag} + ({tag} = {HIDDEN_TAG})::int * 5000000000)::int"])


def _whole_groups(scope: Scope) -> tuple[Relation, str]:
    """Each row is read twice, so a group's count is odd, and fails, only if it lost some of its rows."""
    dice = scope.dice
    rows = narrowed(dice, scan(scope, dice.choice(scope.schema.facts)), 2)
    branch = f"SELECT {select_list(rows)} FROM {rows.sql}"
    # No filter passes a LIMIT, so only one of the copies can be filtered.
    both = named(rows, f"({branch} UNION ALL ({branch}{dice.choice(['', ' LIMIT 1000000'])}))", scope.alias())
    keys = [key.merged() for key in both.keys]
    quotient = f"min({both.tags[0]}) / (1 - count(*) % 2)"
    groups = Relation(both.sql, keys[0].domain.size, keys, [f"max({both.tags[0]})"], [quotient, "count(*)"])
    having = f" HAVING {quotient} < 8" if dice.chance(0.3) else ""
    result = subquery(scope, groups, f"GROUP BY {', '.join(key.sql for key in keys)}{having}")
    return result, result.payloads[0]

"""Join trees."""

from dataclasses import replace

from .conditions import condition, key_pair, operands
from .relation import Relation, Scope, named, narrowed, subquery
from .sources import dimension, fact, scan
from .subqueries import combined, wrapped

# A join expected to give more rows than this becomes a semijoin.
MOST_ROWS = 1500
# One expected to give fewer than this usually keeps its unmatched rows.
FEWEST_ROWS = 6


def tree(scope: Scope, joins: int, big: bool = True) -> Relation:
    """A relation with about `joins` joins, whose leftmost leaf is a fact table if `big`."""
    dice = scope.dice
    if joins == 0:
        relation = _leaf(scope, big)
    else:
        # Mostly left-deep, which gives stars; joins on the right give chains and bushy trees.
        on_right = dice.randrange(joins) if dice.chance(0.4) else 0
        left = tree(scope, joins - 1 - on_right, big)
        if left.rows < 250 and dice.chance(0.07):
            relation = _lateral(scope, left)
        else:
            relation = join(scope, left, tree(scope, on_right, big and dice.chance(0.2)))
    if dice.chance(0.05):
        relation = combined(scope, relation, _leaf(scope, big))
    return wrapped(scope, relation) if dice.chance(0.22 if big else 0.1) else relation


def _leaf(scope: Scope, big: bool) -> Relation:
    if scope.shared and scope.dice.chance(0.4):
        cte = scope.dice.choice(scope.shared)
        return named(cte, cte.sql, scope.alias())
    return fact(scope) if big else dimension(scope)


def join(scope: Scope, left: Relation, right: Relation) -> Relation:
    dice = scope.dice
    kind = dice.weighted({"INNER": 12, "LEFT": 2, "RIGHT": 2, "FULL": 0.7, "semi": 3, "anti": 1.3})
    on, share = condition(scope, left, right)
    rows = left.rows * right.rows * share
    if rows > MOST_ROWS and kind != "anti":
        kind = "semi"
    elif rows < FEWEST_ROWS and kind in ("INNER", "semi") and dice.chance(0.7):
        kind = dice.choice(["LEFT", "RIGHT", "RIGHT", "anti"])
    if kind in ("semi", "anti"):
        # With the small side outside, the planner may choose a right semijoin or right antijoin.
        if dice.chance(0.2):
            left, right = right, left
        return _existence(scope, left, right, on, min(right.rows * share, 0.9), kind == "anti")
    rows += left.rows * (kind in ("LEFT", "FULL")) + right.rows * (kind in ("RIGHT", "FULL")) / 2
    return _joined(left, right, f"({left.sql} {kind} JOIN {right.sql} ON {on})", rows)


def _joined(left: Relation, right: Relation, sql: str, rows: float) -> Relation:
    return Relation(sql, rows, [*left.keys, *right.keys], [*left.tags, *right.tags],
                    [*left.payloads, *right.payloads])


def _existence(scope: Scope, left: Relation, right: Relation, on: str, matched: float,
               anti: bool) -> Relation:
    test = f"{'NOT ' * anti}EXISTS (SELECT FROM {right.sql} WHERE {on})"
    if scope.dice.chance(0.1 if anti else 0.4):
        outer, inner = operands(scope, *key_pair(scope, left, right))
        test = f"{outer} {'NOT ' * anti}IN (SELECT {inner} FROM {right.sql} WHERE {inner} IS NOT NULL)"
    rows = left.rows * (1 - matched if anti else matched)
    return subquery(scope, replace(narrowed(scope.dice, left), rows=rows), f"WHERE {test}")


def _lateral(scope: Scope, left: Relation) -> Relation:
    """A nested loop with a parameter, often under Memoize. Its inner side runs often, so it is small."""
    right = scan(scope, scope.dice.choice(scope.schema.dimensions))
    on, share = condition(scope, left, right)
    inner = subquery(scope, narrowed(scope.dice, right), f"WHERE {on} OFFSET 0")
    kind = scope.dice.choice(["INNER", "LEFT"])
    rows = left.rows * max(right.rows * share, kind == "LEFT")
    return _joined(left, inner, f"({left.sql} {kind} JOIN LATERAL {inner.sql} ON true)", rows)

"""Join conditions between two relations."""

from .keys import CASELESS
from .model import TAGS
from .relation import Key, Relation, Scope


def key_pair(scope: Scope, left: Relation, right: Relation) -> tuple[Key, Key]:
    pairs = _pairs(left, right)
    # A boolean matches half of all rows, so it is mostly left to be the second column of a key.
    return scope.dice.choices(pairs, [a.weight * b.weight * min(a.domain.size / 50, 1) for a, b in pairs])[0]


def condition(scope: Scope, left: Relation, right: Relation) -> tuple[str, float]:
    """A condition that can be hashed or merged, and the share of row pairs that it keeps."""
    dice = scope.dice
    scope.pairs += left.rows * right.rows
    a, b = key_pair(scope, left, right)
    clauses, share = [" = ".join(operands(scope, a, b))], 1 / a.domain.size
    aligned = [(x, y) for x, y in _pairs(left, right)
               if a.row and b.row and (x.row, y.row) == (a.row, b.row) and (x is not a or y is not b)]
    if aligned and (dice.chance(0.35) or a.domain.size < TAGS):
        for x, y in dice.some(aligned, dice.randint(1, 2)):
            clauses.append(" = ".join(operands(scope, x, y)))
            share = min(share, 1 / x.domain.size)
    expected = left.rows * right.rows * share
    if expected > 2000 or (expected > 200 and dice.chance(0.1)):
        clauses.append(f"{dice.choice(left.tags)} = {dice.choice(right.tags)}")
        share /= TAGS
    if expected > 30 and dice.chance(0.12):
        extra = f" + {dice.choice(scope.parameters)}" if scope.parameters else ""
        clauses.append(f"{dice.choice(left.tags)} <= {dice.choice(right.tags)}{extra}")
        share /= 2
    return " AND ".join(dice.shuffled(clauses)), share


def operands(scope: Scope, a: Key, b: Key) -> tuple[str, str]:
    """The two sides of an equality between two keys."""
    dice, domain = scope.dice, a.domain
    sides = [a.sql, b.sql]
    template = a.partition_expression or b.partition_expression
    if template and dice.chance(0.6):
        sides = [template.format(side) for side in sides]
    elif dice.chance(0.08):
        template = dice.choice(domain.expressions)
        sides = [template.format(side) for side in sides]
    elif dice.chance(0.12):
        # One side only: NULLs that became one value on both would multiply.
        which = dice.randrange(2)
        key = (a, b)[which]
        value = key.type.literal(dice.randrange(domain.size))
        sides[which] = dice.choice([f"COALESCE({key.sql}, {value})",
                                    f"CASE WHEN {key.sql} IS NULL THEN {value} ELSE {key.sql} END",
                                    f"NULLIF({key.sql}, {value})",
                                    f"{key.sql}::{domain.types[0].name}"])
    if domain.collations and (a.type.collation != b.type.collation or dice.chance(0.15)):
        collation = dice.choice([a.type.collation, b.type.collation, *domain.collations])
        if a.only_caseless or b.only_caseless:
            collation = CASELESS
        # On both sides, since PostgreSQL removes a semijoin's duplicates under the operand's own collation.
        sides = [f"({side} COLLATE {collation})" for side in sides]
    return sides[0], sides[1]


def _pairs(left: Relation, right: Relation) -> list[tuple[Key, Key]]:
    return [(a, b) for a in left.keys for b in right.keys if a.domain is b.domain]

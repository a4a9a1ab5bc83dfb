"""WHERE conditions on one relation."""

from dataclasses import replace

from .model import TAGS
from .relation import Relation, Scope, narrowed, subquery


def predicate(scope: Scope, relation: Relation, share: float) -> str:
    """A condition that keeps about `share` of the rows."""
    dice = scope.dice
    tag = dice.choice(relation.tags)
    count = min(max(round(share * TAGS), 1), TAGS - 1)
    if scope.parameters and dice.chance(0.6):
        parameter = dice.choice(scope.parameters)
        if count == 1:
            return f"{tag} = {parameter}"
        return dice.choice([f"({tag} + {parameter}) % {TAGS} < {count}",
                            f"{tag} >= {parameter} AND {tag} < {parameter} + {count}",
                            f"{tag} {'<=' if count < 6 else '<>'} {parameter}"])
    if dice.chance(0.25):
        return _on_key(scope, relation, share)
    low = dice.randint(0, TAGS - count)
    width = dice.choice(["", "::int2", "::int8"])
    listed = ", ".join(map(str, dice.sample(range(TAGS), count)))
    return dice.choice([f"{tag} < {count}{width}",
                        f"{TAGS - count}{width} <= {tag}",
                        f"{tag} BETWEEN {low} AND {low + count - 1}{width}",
                        f"{tag} > {TAGS - count - 1} AND {tag} < 5000000000",
                        f"{tag} IN ({listed})",
                        f"{tag} IN ({listed})",
                        f"({tag} IS NULL OR {tag} < {count})",
                        f"{tag} < (SELECT {count})",
                        f"abs({dice.choice(relation.payloads)}) % {TAGS} < {count}"])


def _on_key(scope: Scope, relation: Relation, share: float) -> str:
    dice = scope.dice
    key = dice.choice(relation.keys)
    # A constant of another type than the column's, where the domain has one.
    other = key.type if key.domain.collations else dice.choice(key.domain.types)
    numbers = key.domain.ascending
    count = min(max(round(share * len(numbers)), 1), len(numbers) - 1)
    start = dice.randrange(len(numbers) - count)
    if share > 0.75:
        return dice.choice([f"{key.sql} IS NOT NULL", f"{key.sql} <> {other.literal(numbers[start])}"])
    listed = ", ".join(other.literal(number) for number in numbers[start:start + min(count, 20)])
    return dice.choice([f"{key.sql} IN ({listed})",
                        f"{key.sql} < {other.literal(numbers[count])}",
                        f"{other.literal(numbers[-count])} <= {key.sql}",
                        f"{key.sql} BETWEEN {other.literal(numbers[start])} "
                        f"AND {other.literal(numbers[start + count])}"])


def filtered(scope: Scope, relation: Relation, share: float) -> Relation:
    """The planner pulls the subquery up, so the condition lands on the scan."""
    kept = replace(narrowed(scope.dice, relation), rows=relation.rows * share)
    return subquery(scope, kept, f"WHERE {predicate(scope, relation, share)}")

"""Random schemas: stars, chains and snowflakes, with random keys, indexes, partitions and upkeep."""

from __future__ import annotations

from dataclasses import replace

from differential.dice import Dice

from .table import DAYS, FIRST_DAY, Index, Link, Table, pick, skewed

Schema = dict[str, Table]

# The tables that each table refers to. Table 0 is the largest, and the last is a second table of facts.
_SHAPES = {
    "star": ((1, 2, 3, 4), (), (), (), (), (1, 2)),
    "chain": ((1,), (2,), (3,), (4,), (), (1,)),
    "snowflake": ((1, 2), (3,), (4,), (), (), (1, 3)),
}
# By default, a table of under 50,000 rows gets no filter.
_SIZES = (
    (100_000, 200_000, 300_000, 500_000), (20_000, 60_000, 70_000, 100_000, 150_000),
    (1_000, 5_000, 20_000, 60_000), (200, 2_000, 10_000), (10, 50, 500), (30_000, 60_000, 100_000, 150_000),
)
_KEYS = {
    "int": 6, "bigint": 3, "sparse": 1, "text": 2, "uuid": 2, "long": 0.8, "compressed": 0.6, "external": 0.5,
}
_NOTES = {"short": 6, "wide": 2, "compressed": 0.8, "external": 0.5}
# Long values make a table slow to load, so it gets fewer rows.
_MOST_ROWS = {"long": 120_000, "wide": 200_000, "compressed": 70_000, "external": 120_000}


def make_schema(seed: int, number: int) -> Schema:
    dice = Dice(f"schema {seed} {number}")
    shape = dice.choice(list(_SHAPES.values()))
    # Some applications index every foreign key, and some warehouses none.
    indexed = dice.choice((0.2, 0.7, 0.9, 1.0))
    keys = [dice.weighted(_KEYS) for _ in shape]
    notes = [dice.weighted(_NOTES) for _ in shape]
    tables = []
    for place, parents in enumerate(shape):
        # The key of a table that nothing refers to is never read.
        key = keys[place] if any(place in others for others in shape) else "bigint"
        values = [key, notes[place], *(keys[parent] for parent in parents)]
        rows = min([dice.choice(_SIZES[place]), *(_MOST_ROWS[kind] for kind in values if kind in _MOST_ROWS)])
        tables.append(Table(f"t{place}", rows, dice.randrange(1000, 100_000), key, notes[place]))
    schema = {}
    for table, parents in zip(tables, shape):
        table = replace(table, links=tuple(_link(dice, table, tables[parent]) for parent in parents))
        if table.rows >= 50_000 and dice.chance(0.2):
            table = _partition(dice, table, tables)
        schema[table.name] = replace(
            table, indexes=_indexes(dice, table, indexed),
            analyzed=dice.weighted({1.0: 14, 0.8: 2, 0.1: 1.5, 0.0: 1.5}), vacuumed=dice.chance(0.8),
            churn=dice.weighted({0: 6, 100: 2, 15: 2}),
        )
    return schema


def _link(dice: Dice, child: Table, parent: Table) -> Link:
    seed = dice.randrange(1000)
    number = dice.weighted({
        pick(seed, parent.rows): 5,
        skewed(seed, parent.rows): 2,
        # In the parent's order, a few hot parents, and in step with column a.
        f"(n - 1)::bigint * {parent.rows} / {child.rows}": 2,
        pick(seed + 1, min(parent.rows, 200)): 1,
        f"{pick(child.seed, 1000)} * {parent.rows} / 1000": 0.7,
        # Most have no parent.
        f"CASE WHEN {pick(seed + 2, 4)} = 0 THEN {pick(seed, parent.rows)} END": 0.6,
        pick(seed + 3, parent.rows * 5): 0.6,
    })
    return Link(parent.name, parent.key, f"1 + {number}")


def _partition(dice: Dice, table: Table, tables: list[Table]) -> Table:
    count = dice.choice((4, 12, 40))
    link = dice.choice(table.links) if table.links and dice.chance(0.7) else None
    if link and link.key in ("int", "bigint") and "CASE" not in link.number:
        rows = next(other.rows for other in tables if other.name == link.parent)
        column, limits = link.column, [str(n) for n in range(0, rows, -(-rows // count))][1:]
    elif link:
        bounds = tuple(f"WITH (MODULUS {count}, REMAINDER {n})" for n in range(count))
        return replace(table, partitioning=f"HASH ({link.column})", bounds=bounds)
    else:
        column, limits = "day", [f"{FIRST_DAY} + {DAYS * n // count}" for n in range(1, count)]
    if count < 40 and dice.chance(0.4):
        lows = ["true", *(f"{column} >= {limit}" for limit in limits)]
        highs = [*(f"{column} < {limit}" for limit in limits), "true"]
        checks = tuple(f"{low} AND {high}" for low, high in zip(lows, highs))
        return replace(table, partitioning=f"CHECK ({column})", bounds=checks)
    ranges = zip(["MINVALUE", *limits], [*limits, "MAXVALUE"])
    bounds = tuple(f"FROM ({low}) TO ({high})" for low, high in ranges)
    return replace(table, partitioning=f"RANGE ({column})", bounds=bounds)


def _indexes(dice: Dice, table: Table, indexed: float) -> tuple[Index, ...]:
    indexes = [Index(("id",), unique=not table.partitioning)] if dice.chance(0.9) else []
    for link in table.links:
        if dice.chance(indexed):
            column = link.column
            indexes.append(dice.weighted({
                Index((column,)): 10,
                Index((column, dice.choice(("day", "a", "v")))): 3,
                Index(("status", column)): 0.7,
                Index((column,), predicate=dice.choice(("flag", f"{column} IS NOT NULL"))): 1.5,
                # Building a hash index takes quadratic time in the rows of one key.
                Index((column,), "hash"): 0 if "floor" in link.number else 1.5,
                Index((column,), "brin"): 0 if link.key in ("compressed", "external") else 1.5,
            }))
    for index, chance in (
        (Index(("n",)), 0.6), (Index(("a",)), 0.3), (Index(("b", "day")), 0.15),
        (Index(("day",), dice.choice(("btree", "brin"))), 0.3),
        (Index(("a",), predicate="status <> 's0'"), 0.1),
    ):
        if dice.chance(chance):
            indexes.append(index)
    return tuple(indexes)

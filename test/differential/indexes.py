"""B-tree and BRIN indexes on key columns."""

from .dice import Dice
from .model import Column, Table


def create_indexes(dice: Dice, table: Table, count: int) -> list[str]:
    ddl = []
    for key in dice.some(table.keys, count):
        table.favoured.append(key)
        brin = key.type.brin_classes and dice.chance(0.5)
        ddl.append(f"CREATE INDEX ON {table.name} " + (_brin if brin else _btree)(dice, table, key))
    return ddl


def _column(dice: Dice, key: Column) -> str:
    if key.domain.collations and dice.chance(0.25):
        return f"{key.name} COLLATE {dice.choice(key.domain.collations)}"
    return key.name


def _brin(dice: Dice, table: Table, key: Column) -> str:
    columns = [f"{_column(dice, key)} {dice.choice(key.type.brin_classes)}"]
    if dice.chance(0.25):
        columns.insert(dice.randrange(2), "id")
    return f"USING brin ({', '.join(columns)}) WITH (pages_per_range = {dice.choice([1, 1, 2, 3, 8])})"


def _btree(dice: Dice, table: Table, key: Column) -> str:
    columns = [_column(dice, key) + dice.weighted({"": 4, " DESC": 1, " NULLS FIRST": 1})]
    if dice.chance(0.3):
        # Two long keys would not fit in one index entry.
        short = [k.name for k in table.keys if k is not key and k.domain.stored == "v"]
        columns.insert(dice.randrange(2), dice.choice(["g", *short]))
    return f"({', '.join(columns)})" + dice.weighted({"": 6, " INCLUDE (id, g, h, v)": 1, " WHERE g < 5": 1})

"""Random queries along a schema's foreign keys. Each has just one right answer."""

from __future__ import annotations

from dataclasses import dataclass

from differential.dice import Dice

from .conditions import make_condition
from .query import CORRELATED_JOINS, FLAT_JOINS, Join, Query, Relation
from .schemas import Schema
from .table import Table

QUERIES_PER_SCHEMA = 125

_JOINS = {
    "inner": 16, "left": 2, "semi": 2, "in": 1.5, "anti": 1.2, "subplan": 1, "lateral": 1, "grouped": 1.5,
    "cte": 1, "shared": 1, "latest": 1, "numbered": 1, "unmatched": 1, "in-or": 1.2, "array": 0.6,
}
# These may return a row many times.
_MULTIPLYING = (*FLAT_JOINS, "cte", "shared")
# What is done to a day before it is joined to those of the smallest table.
_DAYS = ("{}", "{} + 1", "{}::timestamptz", "date_trunc('month', {})::date", "({} + interval '3 hour')::date")
_OUTPUTS = {
    "count": 2, "sum": 5, "distinct": 0.7, "group": 3, "newest": 2, "top": 1, "largest": 1.5, "any-rows": 1.5,
    "exists": 0.7, "monthly": 2, "each": 1.2, "ratio": 1, "spread": 1,
}
_CONTEXTS = {"plain": 17, "materialized": 1.5, "repeated": 1.2, "looked-up": 1.2}
# The first value is PostgreSQL's default.
_SETTINGS = {
    "random_page_cost": {"4": 1.0, "1.1": 1.0},
    "work_mem": {"4MB": 5.0, "256kB": 1.0, "64MB": 2.0},
    "max_parallel_workers_per_gather": {"2": 2.0, "0": 3.0},
    "jit": {"on": 1.0, "off": 1.0},
}


@dataclass(frozen=True)
class _Edge:
    table: Table
    outer_column: str
    inner_column: str
    key: str

    @property
    def to_many(self) -> bool:
        return self.inner_column != "id"


def make_query(seed: int, number: int, schema: Schema) -> Query:
    dice = Dice(f"query {seed} {number}")
    table = schema[dice.weighted({"t0": 6, "t5": 2, "t1": 2, "t2": 1, "t3": 0.5})]
    root = _Grower(dice, schema).grow(table, dice.weighted({1: 3, 2: 6, 3: 3, 4: 1.5, 5: 1}))
    drawn = {name: dice.weighted(values) for name, values in _SETTINGS.items()}
    settings = tuple((name, value) for name, value in drawn.items() if value != next(iter(_SETTINGS[name])))
    return Query(root, dice.weighted(_OUTPUTS), dice.weighted(_CONTEXTS), settings)


class _Grower:
    def __init__(self, dice: Dice, schema: Schema) -> None:
        self._dice = dice
        self._schema = schema
        self._used: list[str] = []

    def grow(self, table: Table, joins: int, repeats: bool = False) -> Relation:
        """A table with `joins` joins below it. `repeats` says that its rows may already come many times."""
        dice, alias = self._dice, f"r{len(self._used)}"
        # A filter is of use where the large table keeps its rows and the small ones do not.
        count = dice.weighted({0: 5, 1: 4, 2: 0.5} if table.name in ("t0", "t5") else {0: 2.5, 1: 7, 2: 1})
        conditions = tuple(make_condition(dice, table, alias) for _ in range(count))
        self._used.append(table.name)
        made = []
        if joins and table.rows >= 50_000 and dice.chance(0.15):
            calendar = self.grow(self._schema["t4"], 0)
            made.append(Join(dice.choice(("inner", "between")), "day", "day", calendar, dice.choice(_DAYS)))
            joins -= 1
        while joins:
            edge = dice.weighted({edge: self._appeal(edge.table) for edge in self._edges(table)})
            further = any(other.table.name not in self._used for other in self._edges(edge.table))
            below = dice.randrange(joins) if further else 0
            made.append(self._join(edge, below, repeats))
            repeats = repeats or (edge.to_many and made[-1].kind in _MULTIPLYING)
            joins -= 1 + below
        return Relation(alias, table.name, conditions, tuple(made))

    def _appeal(self, table: Table) -> float:
        return 0.05 if table.name in self._used else 2 if table.name == "t0" else 1

    def _edges(self, table: Table) -> list[_Edge]:
        parents = [_Edge(self._schema[link.parent], link.column, "id", link.key) for link in table.links]
        return parents + [
            _Edge(child, "id", link.column, link.key)
            for child in self._schema.values() for link in child.links if link.parent == table.name
        ]

    def _join(self, edge: _Edge, joins: int, repeats: bool) -> Join:
        dice, kinds = self._dice, dict(_JOINS)
        # Either of these would be quadratic.
        if edge.to_many and repeats:
            kinds.update(dict.fromkeys((*_MULTIPLYING, *CORRELATED_JOINS), 0))
        if not edge.table.finds(edge.inner_column):
            kinds.update(dict.fromkeys(CORRELATED_JOINS, 0))
        kind = dice.weighted(kinds)
        relation = self.grow(edge.table, joins, kind in FLAT_JOINS and (repeats or not edge.to_many))
        expression = "{}"
        if edge.key in ("int", "bigint") and dice.chance(0.12):
            expression = dice.choice(("{} + 0", "{} + (SELECT 0)", "coalesce({}, 0)", "{} + 1", "{} * 1"))
        elif edge.key in ("text", "long") and dice.chance(0.08):
            expression = "lower({})"
        second = dice.choice(("flag", "status")) if dice.chance(0.08) else ""
        return Join(kind, edge.outer_column, edge.inner_column, relation, expression, second)

"""Takes parts out of a query, and then out of its tables, for as long as its fault stays."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Callable, Iterator, TypeVar

from .query import Join, Query, Relation
from .schemas import Schema
from .table import UPKEEP_COLUMNS, Table

T = TypeVar("T")


def shrink_query(query: Query, has_fault: Callable[[Query], bool]) -> Query:
    """Every step makes the query simpler, so this ends."""
    tried = {(query.sql(), query.settings)}
    while True:
        for candidate in _simpler_queries(query):
            if (text := (candidate.sql(), candidate.settings)) not in tried:
                tried.add(text)
                if has_fault(candidate):
                    query = candidate
                    break
        else:
            return query


def shrink_schema(schema: Schema, query: Query, has_fault: Callable[[Schema], bool]) -> Schema:
    """Each step loads a table anew, so there are few, and each is tried once."""
    schema = {name: schema[name] for name in query.tables()}
    for name in query.tables():
        for simplify in (_fewer_indexes, _well_kept, _unpartitioned, _fewer_columns):
            candidate = {**schema, name: simplify(schema[name], query)}
            if candidate != schema and has_fault(candidate):
                schema = candidate
    return schema


def _columns_read(table: Table, query: Query) -> set[str]:
    aliases = "|".join(relation.alias for relation in query.root.walk() if relation.table == table.name)
    return set(re.findall(rf"\b(?:{aliases or table.name})\.(\w+)", query.sql()))


def _fewer_indexes(table: Table, query: Query) -> Table:
    read = _columns_read(table, query)
    return replace(table, indexes=tuple(index for index in table.indexes if read & set(index.columns)))


def _well_kept(table: Table, _: Query) -> Table:
    return replace(table, analyzed=1.0, vacuumed=True, churn=0)


def _unpartitioned(table: Table, _: Query) -> Table:
    return replace(table, partitioning="", bounds=())


def _fewer_columns(table: Table, query: Query) -> Table:
    definitions = [table.partitioning, *(" ".join([*each.columns, each.predicate]) for each in table.indexes)]
    needed = {*UPKEEP_COLUMNS, *_columns_read(table, query), *re.findall(r"\w+", " ".join(definitions))}
    return replace(table, omitted=frozenset(table.columns().keys() - needed))


def _without(items: tuple[T, ...], place: int) -> tuple[T, ...]:
    return items[:place] + items[place + 1:]


def _simpler_queries(query: Query) -> Iterator[Query]:
    """Those that lose the most come first."""
    for join in query.root.joins:
        if join.relation.joins:
            yield replace(query, root=join.relation)
    for simplify in (_fewer_joins, _plainer):
        yield from (replace(query, root=root) for root in _anywhere(query.root, simplify) if root.joins)
    yield replace(query, context="plain")
    if query.output != "count":
        yield replace(query, output="count")
        yield replace(query, output="sum")
    for place in range(len(query.settings)):
        yield replace(query, settings=_without(query.settings, place))


def _with_join(relation: Relation, place: int, join: Join) -> Relation:
    return replace(relation, joins=(*relation.joins[:place], join, *relation.joins[place + 1:]))


def _anywhere(relation: Relation, simplify: Callable[[Relation], Iterator[Relation]]) -> Iterator[Relation]:
    yield from simplify(relation)
    for place, join in enumerate(relation.joins):
        for inner in _anywhere(join.relation, simplify):
            yield _with_join(relation, place, replace(join, relation=inner))


def _fewer_joins(relation: Relation) -> Iterator[Relation]:
    for place in range(len(relation.joins)):
        yield replace(relation, joins=_without(relation.joins, place))


def _plainer(relation: Relation) -> Iterator[Relation]:
    for place in range(len(relation.conditions)):
        yield replace(relation, conditions=_without(relation.conditions, place))
    for place, join in enumerate(relation.joins):
        yield _with_join(relation, place, replace(join, kind="inner"))
        yield _with_join(relation, place, replace(join, key_expression="{}"))
        yield _with_join(relation, place, replace(join, second_column=""))

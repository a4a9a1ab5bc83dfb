"""A query as a tree of joins. Whatever is taken out of the tree, the rest is still valid SQL."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Iterator

# These put their table beside the one that they join. The others put it in a subquery.
FLAT_JOINS = ("inner", "left", "unmatched", "between")
# Subqueries in FROM, whose columns are k (the key), b and v.
DERIVED_JOINS = ("grouped", "cte", "shared", "latest", "numbered", "lateral")
# Subqueries that run for each row.
CORRELATED_JOINS = ("lateral", "subplan")
# Contexts that run the whole query as a subplan for each g, and the condition that they add.
_RESCANS = {"repeated": "b % 4 = g", "looked-up": "b = g"}


@dataclass(frozen=True)
class Condition:
    kind: str
    sql: str


@dataclass(frozen=True)
class Relation:
    alias: str
    table: str
    conditions: tuple[Condition, ...] = ()
    joins: tuple[Join, ...] = ()

    def walk(self) -> Iterator[Relation]:
        yield self
        for join in self.joins:
            yield from join.relation.walk()


@dataclass(frozen=True)
class Join:
    kind: str
    outer_column: str
    inner_column: str
    relation: Relation
    # What is done to the outer column, and a further column that must be equal on both sides.
    key_expression: str = "{}"
    second_column: str = ""


@dataclass(frozen=True)
class Query:
    root: Relation
    output: str = "count"
    context: str = "plain"
    settings: tuple[tuple[str, str], ...] = ()

    def tables(self) -> list[str]:
        relations = list(self.root.walk())
        is_shared = any(join.kind == "shared" for relation in relations for join in relation.joins)
        return sorted({*(relation.table for relation in relations), *["t4"] * is_shared})

    def features(self) -> list[str]:
        """A few words by which to tell findings apart."""
        words = [join.kind for relation in self.root.walk() for join in relation.joins]
        words += [condition.kind for relation in self.root.walk() for condition in relation.conditions]
        return [*words, self.output, *[self.context] * (self.context != "plain")]

    def sql(self) -> str:
        ctes: list[str] = []
        scope = _Scope.of(self.root, ctes)
        root, table = self.root.alias, scope.table
        if self.context in _RESCANS:
            scope.conditions.append(f"{scope.visible[-1]}.{_RESCANS[self.context]}")
        total, last = " + ".join(f"coalesce({alias}.v, 0)" for alias in scope.visible), scope.visible[-1]
        sql = {
            "count": f"SELECT count(*)\n{scope}",
            "sum": f"SELECT count(*), sum({total})\n{scope}",
            "distinct": f"SELECT count(DISTINCT {last}.v)\n{scope}",
            "group": f"SELECT {last}.b, count(*), sum({total})\n{scope}\nGROUP BY 1",
            "monthly": f"SELECT date_trunc('month', {root}.day), {table}.status, avg(({total}) * 1.25), "
                       f"count(*) FILTER (WHERE {root}.flag)\n{scope}\nGROUP BY 1, 2",
            "each": f"SELECT count(*) FROM (SELECT\n{scope}\nGROUP BY {root}.n "
                    f"HAVING avg({total}) > 500) big",
            "ratio": f"SELECT {table}.flag, avg({root}.a / (1.0 + {last}.b)), max({table}.note)\n"
                     f"{scope}\nGROUP BY 1",
            "spread": f"SELECT {table}.status, stddev({total})\n{scope}\nGROUP BY 1",
            "newest": f"SELECT {root}.n, {total} AS v\n{scope}\nORDER BY {root}.n DESC, 2 LIMIT 20",
            "top": f"SELECT {total} AS v\n{scope}\nORDER BY 1 DESC LIMIT 10",
            "largest": f"SELECT {root}.v, {total}\n{scope}\nORDER BY 1 DESC, 2 LIMIT 50",
            "any-rows": f"SELECT count(*) FROM (SELECT {total}\n{scope}\nLIMIT 10) first_rows",
            "exists": f"SELECT EXISTS (SELECT\n{scope})",
        }[self.output]
        if self.context == "materialized":
            ctes.append(f"whole AS MATERIALIZED ({sql})")
            sql = "SELECT * FROM whole"
        elif self.context in _RESCANS:
            digest = f"SELECT sum(hashtext(part::text)) FROM ({sql}) part"
            sql = f"SELECT g, ({digest})\nFROM generate_series(0, 3) g"
        return ("WITH " + ",\n".join(ctes) + "\n" if ctes else "") + sql


@dataclass
class _Scope:
    """The FROM and WHERE clauses of one level of a query."""

    sources: list[str]
    visible: list[str]
    # The last of those that is a table, and so has every column.
    table: str
    ctes: list[str]
    conditions: list[str] = field(default_factory=list)

    @staticmethod
    def of(relation: Relation, ctes: list[str]) -> _Scope:
        scope = _Scope([f"{relation.table} {relation.alias}"], [relation.alias], relation.alias, ctes)
        scope.conditions += [condition.sql for condition in relation.conditions]
        scope._add_joins(relation)
        return scope

    def __str__(self) -> str:
        where = ["WHERE " + " AND ".join(self.conditions)] if self.conditions else []
        return "FROM " + "\n".join(self.sources + where)

    def _add_joins(self, outer: Relation) -> None:
        for join in outer.joins:
            inner = join.relation
            key = join.key_expression.format(f"{outer.alias}.{join.outer_column}")
            match = [f"{inner.alias}.{join.inner_column} = {key}"]
            if join.kind == "between":
                match = [f"{key} BETWEEN {inner.alias}.day AND {inner.alias}.day + 1"]
            if join.second_column:
                match.append(f"{inner.alias}.{join.second_column} = {outer.alias}.{join.second_column}")
            if join.kind in FLAT_JOINS:
                self._add_flat(join, match)
            elif join.kind in DERIVED_JOINS:
                self._add_derived(join, key, match)
            else:
                self._add_test(join, key, match)

    def _add_flat(self, join: Join, match: list[str]) -> None:
        inner, left = join.relation, join.kind in ("left", "unmatched")
        tests = [condition.sql for condition in inner.conditions]
        if join.kind == "unmatched":
            tests = [f"coalesce({test}, false)" for test in tests]
        (match if join.kind == "left" else self.conditions).extend(tests)
        self.sources.append(f"{'LEFT ' * left}JOIN {inner.table} {inner.alias} ON {' AND '.join(match)}")
        self.visible.append(inner.alias)
        self.table = inner.alias
        self._add_joins(inner)

    def _add_derived(self, join: Join, key: str, match: list[str]) -> None:
        scope, alias = _Scope.of(join.relation, self.ctes), join.relation.alias
        select = f"SELECT {alias}.{join.inner_column} AS k, {alias}.b, {alias}.v"
        if join.kind == "lateral":
            scope.conditions += match
            source = f"CROSS JOIN LATERAL ({select} {scope.inline()} ORDER BY {alias}.n DESC LIMIT 2) {alias}"
        elif join.kind in ("cte", "shared"):
            self.ctes.append(f"with_{alias} AS MATERIALIZED ({select} {scope.inline()})")
            source = f"JOIN with_{alias} {alias} ON {alias}.k = {key}"
            if join.kind == "shared":
                self.conditions.append(f"{alias}.v <= (SELECT max(again.v) FROM with_{alias} again "
                                       "JOIN t4 ON t4.v = again.v)")
        elif join.kind in ("latest", "numbered"):
            column, order = f"{alias}.{join.inner_column}", f"{alias}.n DESC"
            number = f"row_number() OVER (PARTITION BY {column} ORDER BY {order})"
            rows = f"{select}, {number} AS r {scope.inline()}"
            if join.kind == "latest":
                select = select.replace("SELECT", f"SELECT DISTINCT ON ({column})")
                rows = f"{select}, 1 AS r {scope.inline()} ORDER BY {column}, {order}"
            source = f"JOIN ({rows}) {alias} ON {alias}.k = {key} AND {alias}.r = 1"
        else:
            select = f"SELECT {alias}.{join.inner_column} AS k, max({alias}.b) AS b, sum({alias}.v) AS v"
            source = f"JOIN ({select} {scope.inline()} GROUP BY 1) {alias} ON {alias}.k = {key}"
        self.sources.append(source)
        self.visible.append(alias)

    def _add_test(self, join: Join, key: str, match: list[str]) -> None:
        scope, alias = _Scope.of(join.relation, self.ctes), join.relation.alias
        values = f"SELECT {alias}.{join.inner_column} {scope.inline()}"
        if join.kind not in ("in", "in-or", "array"):
            scope.conditions += match
        self.conditions.append({
            "in": f"{key} IN ({values})",
            "in-or": f"({key} IN ({values}) OR {self.visible[0]}.v < 20)",
            "array": f"{key} = ANY (ARRAY({values}))",
            "semi": f"EXISTS (SELECT {scope.inline()})",
            "anti": f"NOT EXISTS (SELECT {scope.inline()})",
            "subplan": f"(SELECT max({alias}.v) {scope.inline()}) > 2000",
        }[join.kind])

    def inline(self) -> str:
        return str(self).replace("\n", " ")

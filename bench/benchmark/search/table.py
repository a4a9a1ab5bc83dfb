"""A generated table, and the SQL that makes it the same every time.

Every table has these columns, and one foreign key for each of its links:

    id      the key, of any type                 n       1, 2, 3 ... in the order of insertion
    a       0 to 999, evenly and at random       b       a / 10, which the planner does not know
    status  's0' to 's19', mostly 's0'           day     follows n, over 1,000 days
    v       a measure                            note    text, from short to toasted
    flag    true for half
"""

from __future__ import annotations

from dataclasses import dataclass

FIRST_DAY = "date '2022-01-01'"
DAYS = 1000

# One value in 16 is stored out of line, uncompressed, yet is short enough for a b-tree.
_EXTERNAL = "repeat(md5(({0})::text), CASE WHEN ({0}) % 16 = 0 THEN 70 ELSE 1 END)"
# The key of row number {0}.
KEYS = {
    "int": "({0})::int",
    "bigint": "({0})::bigint",
    "sparse": "hashint8extended({0}, 0)",
    "text": "'key-' || ({0})",
    "uuid": "md5(({0})::text)::uuid",
    "long": "repeat(md5(({0})::text), 8)",
    "compressed": "repeat(md5(({0})::text), 90)",
    "external": _EXTERNAL,
}
_TYPES = {**dict.fromkeys(KEYS, "text"), "int": "int", "bigint": "bigint", "sparse": "bigint", "uuid": "uuid"}
NOTES = {
    "short": "'note ' || n",
    "wide": "repeat(md5(n::text), 10)",
    "compressed": "repeat(md5(n::text), 120)",
    "external": _EXTERNAL.format("n"),
}
# ANALYZE samples 300 rows for each unit of the highest target. With this one on `flag` it reads every row, so
# a replay gets the same statistics, while the other columns keep the default size of theirs.
_READ_EVERY_ROW = 2000
# Those that a table's own script refers to.
UPKEEP_COLUMNS = ("n", "v", "flag")


def pick(seed: int, choices: int) -> str:
    """A number from 0 to choices - 1 for row n."""
    return f"(hashint4extended(n, {seed}) & 2147483647) % {choices}"


def skewed(seed: int, choices: int) -> str:
    return f"floor({choices} * ({pick(seed, 1000000)} / 1e6::float8) ^ 5)::int"


@dataclass(frozen=True)
class Link:
    """A foreign key. `number` is an expression for the parent's n."""

    parent: str
    key: str
    number: str

    @property
    def column(self) -> str:
        return f"{self.parent}_id"


@dataclass(frozen=True)
class Index:
    columns: tuple[str, ...]
    method: str = "btree"
    unique: bool = False
    predicate: str = ""


@dataclass(frozen=True)
class Table:
    name: str
    rows: int
    seed: int
    key: str
    note: str
    links: tuple[Link, ...] = ()
    indexes: tuple[Index, ...] = ()
    # What follows PARTITION BY, and what follows FOR VALUES for each partition. "CHECK (column)" stands
    # for children by inheritance, with a constraint for each of those bounds.
    partitioning: str = ""
    bounds: tuple[str, ...] = ()
    # The share of the rows that were there at ANALYZE, which at 0 never ran.
    analyzed: float = 1.0
    vacuumed: bool = True
    # Since then, one row in this many was updated and one deleted.
    churn: int = 0
    # Columns that shrinking has taken out.
    omitted: frozenset[str] = frozenset()

    def finds(self, column: str) -> bool:
        """Can an index find every row with some value in this column?"""
        return any(
            index.columns[0] == column and index.method != "brin" and not index.predicate
            for index in self.indexes
        )

    def script(self) -> str:
        early = round(self.rows * self.analyzed) or self.rows
        statements = ["BEGIN", *self._create(), *self._insert(1, early)]
        names = [self.name, *self._children()]
        if self.analyzed:
            statements.append(f"ALTER TABLE {self.name} ALTER flag SET STATISTICS {_READ_EVERY_ROW}")
            statements.append(f"ANALYZE {', '.join(names)}")
        if early < self.rows:
            statements += self._insert(early + 1, self.rows)
        statements += [self._create_index(index, name) for name in names for index in self.indexes]
        statements.append("COMMIT")
        if self.vacuumed:
            statements.append(f"VACUUM {', '.join(names)}")
        if self.churn:
            statements += [
                f"UPDATE {self.name} SET v = v + 1 WHERE n % {self.churn} = 1",
                f"DELETE FROM {self.name} WHERE n % {self.churn} = 2",
            ]
        return "".join(f"{statement};\n" for statement in statements)

    def columns(self) -> dict[str, str]:
        """The expression for each column, in the table's order."""
        keys = {link.column: KEYS[link.key].format(link.number) for link in self.links}
        note = {"note": NOTES[self.note]}
        numbers = {
            "id": KEYS[self.key].format("n"),
            "n": "n",
            "a": f"({pick(self.seed, 1000)})::int",
            "b": f"({pick(self.seed, 1000)} / 10)::int",
            "status": f"'s' || {skewed(self.seed + 1, 20)}",
            "day": f"{FIRST_DAY} + ((n - 1)::bigint * {DAYS} / {self.rows})::int",
            "v": f"({pick(self.seed + 2, 10000)})::int",
            "flag": f"{pick(self.seed + 3, 2)} = 0",
        }
        # A key behind columns of varying width is dearer to reach.
        columns = {**numbers, **note, **keys} if self.seed % 2 else {**keys, **numbers, **note}
        return {name: value for name, value in columns.items() if name not in self.omitted}

    def _children(self) -> dict[str, str]:
        """Those by inheritance, and the constraint of each."""
        bounds = self.bounds if self.partitioning.startswith("CHECK") else ()
        return {f"{self.name}_{number}": bound for number, bound in enumerate(bounds)}

    def _insert(self, first: int, last: int) -> list[str]:
        rows, children = self._select(first, last), self._children()
        if not children:
            return [f"INSERT INTO {self.name} {rows}"]
        return [f"CREATE TEMP TABLE arriving AS {rows}",
                *(f"INSERT INTO {name} SELECT * FROM arriving WHERE {check}"
                  for name, check in children.items()),
                "DROP TABLE arriving"]

    def _select(self, first: int, last: int) -> str:
        columns = ",\n".join(f"    {value} AS {name}" for name, value in self.columns().items())
        return f"SELECT\n{columns}\nFROM generate_series({first}, {last}) n"

    def _create(self) -> list[str]:
        types = {
            "id": _TYPES[self.key], "status": "text", "day": "date", "flag": "boolean", "note": "text",
            **{link.column: _TYPES[link.key] for link in self.links},
        }
        columns = ", ".join(f"{name} {types.get(name, 'int')}" for name in self.columns())
        partitioning = f" PARTITION BY {self.partitioning}" if self.partitioning else ""
        kinds = {"id": self.key, "note": self.note, **{link.column: link.key for link in self.links}}
        storage = [
            f"ALTER TABLE {self.name} ALTER {name} SET STORAGE EXTERNAL"
            for name in self.columns() if kinds.get(name) == "external"
        ]
        if children := self._children():
            return [f"CREATE TABLE {self.name} ({columns})", *storage,
                    *(f"CREATE TABLE {name} (CHECK ({check})) INHERITS ({self.name})"
                      for name, check in children.items())]
        return [f"CREATE TABLE {self.name} ({columns}){partitioning}", *storage] + [
            f"CREATE TABLE {self.name}_{number} PARTITION OF {self.name} FOR VALUES {bound}"
            for number, bound in enumerate(self.bounds)
        ]

    def _create_index(self, index: Index, table: str) -> str:
        where = f" WHERE {index.predicate}" if index.predicate else ""
        return (f"CREATE {'UNIQUE ' * index.unique}INDEX ON {table} USING {index.method}"
                f" ({', '.join(index.columns)}){where}")

"""A random schema: a few dimensions, and fact tables of every kind of storage."""

from dataclasses import replace
from typing import Mapping

from .dice import Dice
from .families import choose_domains
from .foreign import SERVERS, create_foreign, create_servers
from .heaps import create_children, create_heap, storage_options, wear
from .indexes import create_indexes
from .layout import Layout, random_layout
from .ledger import create_ledger
from .measures import create_measured
from .model import ANY_INDEX, Features, Schema, Table
from .partitions import create_partitioned
from .timeline import create_timeline

# Row security and barrier views hide the rows with this value of `g`.
HIDDEN_TAG = 4


def random_schema(dice: Dice, features: Features) -> Schema:
    builder = _Builder(dice, features)
    builder.every_kind_of_table(features)
    return builder.schema


def indexed_schema(dice: Dice, features: Features) -> Schema:
    """Only tables that a standby can read, with blocks worth skipping and room for heap-only updates."""
    builder = _Builder(dice, features)
    builder.indexed_tables()
    return builder.schema


class _Builder:
    def __init__(self, dice: Dice, features: Features) -> None:
        self.dice = dice
        self.size = dice.choice([60, 80, 120, 200])
        self.schema = schema = Schema(choose_domains(dice, self.size, features.icu))
        for domain in schema.domains:
            schema.ddl += domain.ddl()
            schema.remote_ddl += domain.setup

        schema.dimensions = [self.heap(f"dim{n}", self.layout(self.size, True), dice.randint(0, 1))
                             for n in range(3)]
        schema.dimensions.append(self.heap("few", self.layout(self.size // 4, True), 0))

    def every_kind_of_table(self, features: Features) -> None:
        dice, schema = self.dice, self.schema
        schema.facts = [self.heap("plain", self.layout(), 0),
                        self.heap("indexed", self.layout(dice.randint(800, 2000)), 4),
                        self.heap("mixed", self.layout(), 2),
                        self.zoned(),
                        *self.partitioned(),
                        *(make(self) for make in dice.some(_SPECIAL_TABLES, 3))]
        schema.targets = [self.heap("target", self.layout(300), 1), self.partitioned_target()]
        schema.lookup = self.lookup()
        ddl, schema.measures = create_measured(dice)
        schema.ddl += ddl
        if features.postgres_fdw:
            create_servers(dice, schema)
            schema.facts += self.remote()
        ddl, remote_ddl, schema.timelines = create_timeline(dice, SERVERS[0] * features.postgres_fdw)
        schema.ddl += ddl
        schema.remote_ddl += remote_ddl
        schema.ddl += create_ledger(dice)
        # A table without statistics gets estimates that are far off.
        unknown = dice.choice(schema.facts) if dice.chance(0.2) else None
        schema.ddl += [f"ANALYZE {t.name}" for t in schema.dimensions + schema.facts + schema.targets
                       if t is not unknown and t.name not in ("scratch", "barrier")]

    def indexed_tables(self) -> None:
        dice, schema = self.dice, self.schema
        ranged, indexed, mixed, spread = (self.layout(dice.randint(700, 1400)).sparse(dice) for _ in range(4))
        parted = Table("parted", spread.rows, spread.keys, system_columns=True)
        create_partitioned(dice, schema, parted, spread)
        schema.ddl += create_indexes(dice, parted, 2)
        # From version 16 a key can change in a heap-only update if it has none but BRIN indexes.
        schema.facts = [self.heap("ranged", ranged, 2, methods={"brin": 1}),
                        self.heap("indexed", indexed, 3, methods={"btree": 5, "hash": 2}),
                        self.heap("mixed", mixed, 2), parted]
        schema.lookup = self.lookup()
        schema.ddl += [f"ANALYZE {t.name}" for t in schema.dimensions + schema.facts]

    def layout(self, rows: int = 0, dimension: bool = False) -> Layout:
        return random_layout(self.dice, self.schema.domains, rows or self.dice.randint(200, 700), dimension)

    def heap(self, name: str, layout: Layout, indexes: int, temporary: bool = False,
             methods: Mapping[str, float] = ANY_INDEX) -> Table:
        table = Table(name, layout.rows, layout.keys, index_methods=methods, system_columns=not temporary)
        ddl = self.schema.session_ddl if temporary else self.schema.ddl
        ddl += create_heap(self.dice, name, layout, temporary)
        ddl += create_indexes(self.dice, table, indexes)
        ddl += wear(self.dice, table, layout)
        return table

    def zoned(self) -> Table:
        """Many zones and no index. Its `id` and `h`, and most of its keys, follow the order of its rows."""
        layout = self.layout(self.dice.randint(500, 900))
        return self.heap("zoned", replace(layout, fillfactors=(10,)), 0)

    def lookup(self) -> Table:
        table = self.heap("lookup", self.layout(self.size, True), 0)
        for key in table.keys:
            method = self.dice.weighted({"btree": 4, "hash": 1})
            self.schema.ddl.append(f"CREATE INDEX ON lookup USING {method} ({key.name})"
                                   + f" WHERE {key.name} IS NOT NULL" * self.dice.chance(0.15))
        self.schema.ddl.append("ANALYZE lookup")
        return table

    def partitioned(self) -> list[Table]:
        layout = self.layout()
        tables = [Table(name, layout.rows, layout.keys, system_columns=True) for name in ("parted", "twin")]
        scheme = create_partitioned(self.dice, self.schema, tables[0], layout)
        if self.dice.chance(0.4):
            tables[1].favoured = list(tables[0].favoured)
            create_partitioned(self.dice, self.schema, tables[1], layout, like=scheme)
        else:
            other = self.layout()
            tables[1] = replace(tables[1], rows=other.rows, keys=other.keys)
            create_partitioned(self.dice, self.schema, tables[1], other)
        self.schema.ddl += create_indexes(self.dice, tables[0], self.dice.randint(0, 2))
        self.schema.ddl += wear(self.dice, tables[0], layout)
        return tables

    def partitioned_target(self) -> Table:
        layout = self.layout(300)
        table = Table("parted_target", layout.rows, layout.keys)
        create_partitioned(self.dice, self.schema, table, layout)
        return table

    def remote(self) -> list[Table]:
        single, spread = self.layout(150), self.layout(250)
        far, sharded = Table("far", single.rows, single.keys), Table("sharded", spread.rows, spread.keys)
        self.schema.ddl += [create_foreign(self.dice, self.schema, far, far.name, single),
                            single.insert(far.name, 1, far.rows)]
        create_partitioned(self.dice, self.schema, sharded, spread, foreign_share=0.7)
        return [far, sharded]

    def temporary(self) -> Table:
        table = self.heap("scratch", self.layout(400), 1, temporary=True)
        self.schema.session_ddl.append("ANALYZE scratch")
        return table

    def materialized(self) -> Table:
        layout = self.layout()
        source = self.heap("summary_source", layout, 0)
        table = replace(source, name="summary")
        self.schema.ddl.append(f"CREATE MATERIALIZED VIEW summary {storage_options(self.dice, layout)} "
                               f"AS SELECT * FROM {source.name}")
        self.schema.ddl += create_indexes(self.dice, table, 1)
        return table

    def inherited(self) -> Table:
        layout = self.layout(500)
        table = self.heap("parent", layout, 1)
        self.schema.ddl += create_children(self.dice, table.name, layout)
        return table

    def secured(self) -> Table:
        table = self.heap("secured", self.layout(), 1)
        policy = self.dice.choice([f"g <> {HIDDEN_TAG}",
                                   f"g IN (SELECT g FROM dim0 WHERE g <> {HIDDEN_TAG})"])
        self.schema.ddl += ["ALTER TABLE secured ENABLE ROW LEVEL SECURITY",
                            f"CREATE POLICY visible ON secured USING ({policy})"]
        return table

    def barrier(self) -> Table:
        source = self.heap("barrier_source", self.layout(), 1)
        self.schema.ddl += [f"ANALYZE {source.name}",
                            "CREATE VIEW barrier WITH (security_barrier) AS "
                            f"SELECT * FROM {source.name} WHERE g <> {HIDDEN_TAG}"]
        return replace(source, name="barrier", system_columns=False)


_SPECIAL_TABLES = [_Builder.temporary, _Builder.materialized, _Builder.inherited, _Builder.secured,
                   _Builder.barrier]

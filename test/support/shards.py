"""A coordinator and two postgres_fdw shards, each a throwaway cluster."""

import unittest
from contextlib import ExitStack
from dataclasses import dataclass

from harness import LOADED, Cluster, Installation, Plan, literal, total, walk
from harness.cluster import SUPERUSER

ROWS = 60000
SHOPS = 1000

# The shard's table, or the local partition, holds the shops between two bounds.
SALES = f"""
    SELECT i AS id, shop_id, shop_id * 1000003::int8 AS sparse, 'shop ' || shop_id AS name,
        lpad(shop_id::text, 4, '0') AS padded, (shop_id + 0.25)::numeric(8, 2) AS price
    FROM generate_series(0, {ROWS - 1}) i, mod(i, {SHOPS}) shop_id WHERE shop_id >= %d AND shop_id < %d
"""
COLUMNS = "id int, shop_id int, sparse int8, name text, padded text, price numeric(8, 2)"
BOUNDS = ((0, 500), (500, 1000))

# A region has 4% of the shops, spread over both shards.
SHOP = f"""
    CREATE TABLE shop AS SELECT id, id % 25 AS region_id, id * 1000003::int8 AS sparse, 'shop ' || id AS name
    FROM generate_series(0, {SHOPS - 1}) id;
    CREATE TABLE region AS SELECT id, 'region ' || id AS name FROM generate_series(0, 24) id;
"""
JOIN = "SELECT sale.id FROM sale JOIN shop ON shop.id = shop_id"
ONE_REGION = f"{JOIN} WHERE region_id = 7"
NO_KEY_LIST = "SET runtime_filter.dynamic_partition_pruning_max_event_size = 16"

SETTINGS = {
    **LOADED,
    "enable_mergejoin": "off",
    "enable_nestloop": "off",
    "jit": "off",
    "runtime_filter.bigtable_minsize_semijoin_reduction": 20000,
}


@dataclass
class Run:
    """What a query did with filters on."""

    plan: Plan
    logs: list[str]

    @property
    def scans(self) -> list[Plan]:
        return [node for node in walk(self.plan) if node["Node Type"] == "Foreign Scan"]

    @property
    def fetched(self) -> int:
        return sum(total(scan, "Actual Rows") for scan in self.scans)

    @property
    def sent(self) -> list[str]:
        return [scan.get("Runtime Filter Sent", "nothing") for scan in self.scans]


class ShardTestCase(unittest.TestCase):
    """The coordinator's "sale" is partitioned over two shards, of which the first has the extension.

    The classes of a module share the clusters, which its setUpModule starts.
    """

    installation: Installation
    coordinator: Cluster
    shards: list[Cluster]
    _running: ExitStack

    @classmethod
    def start_clusters(cls) -> None:
        with ExitStack() as stack:
            cls._create_clusters(stack)
            cls._running = stack.pop_all()

    @classmethod
    def stop_clusters(cls) -> None:
        cls._running.close()

    @classmethod
    def _create_clusters(cls, stack: ExitStack) -> None:
        cls.installation = installation = stack.enter_context(Installation())
        if not (installation.sharedir / "extension" / "postgres_fdw.control").exists():
            raise unittest.SkipTest("postgres_fdw is not installed")
        cls.coordinator = stack.enter_context(Cluster(installation))
        cls.shards = [stack.enter_context(Cluster(installation, {"log_statement": "all"})) for _ in BOUNDS]

        with cls.coordinator.session() as session:
            session.run(f"""
                CREATE EXTENSION postgres_fdw;
                CREATE EXTENSION runtime_filter;
                CREATE TABLE sale ({COLUMNS}) PARTITION BY RANGE (shop_id);
                {SHOP}
            """)
            for number, (shard, bounds) in enumerate(zip(cls.shards, BOUNDS)):
                with shard.session() as remote:
                    remote.run(f"CREATE TABLE sale AS {SALES % bounds}; ANALYZE sale")
                session.run(f"""
                    CREATE SERVER shard{number} FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
                        host {literal(shard.socket_dir)}, port '{shard.port}', dbname 'postgres');
                    CREATE USER MAPPING FOR CURRENT_USER SERVER shard{number} OPTIONS (user '{SUPERUSER}');
                    CREATE FOREIGN TABLE sale{number} PARTITION OF sale
                        FOR VALUES FROM ({bounds[0]}) TO ({bounds[1]})
                        SERVER shard{number} OPTIONS (table_name 'sale');
                """)
            session.run("ANALYZE shop, region, sale")

        # The first shard has the extension, outside the search path. The second is stock PostgreSQL.
        with cls.shards[0].session() as remote:
            remote.run('CREATE SCHEMA "Tools"; CREATE EXTENSION runtime_filter SCHEMA "Tools"')

    def setUp(self) -> None:
        # What a test changes on the coordinator is never committed.
        self.session = self.coordinator.session(SETTINGS)
        self.addCleanup(self.session.close)
        self.session.run("BEGIN")

    def check(self, query: str) -> Run:
        """Require the result that stock PostgreSQL gives."""
        filtered = self.session.run(query)
        starts = [shard.log_path.stat().st_size for shard in self.shards]
        plan = self.session.explain(query)
        logs = [shard.log_path.read_bytes()[start:].decode() for shard, start in zip(self.shards, starts)]
        stock = self.session.run(f"SET runtime_filter.enabled = off; {query}; RESET runtime_filter.enabled")
        self.assertTrue(sorted(filtered) == sorted(stock), f"{len(filtered)} rows against {len(stock)}")
        return Run(plan, logs)

    def assert_fetches(self, run: Run, share: float, *sent: str) -> None:
        self.assertEqual(run.sent, list(sent))
        self.assertGreater(run.fetched, 0)
        self.assertLessEqual(run.fetched, share * ROWS)

    def add_option(self, option: str) -> None:
        for number in range(len(self.shards)):
            self.session.run(f"ALTER SERVER shard{number} OPTIONS (ADD {option})")

    def declare(self, columns: str) -> None:
        """Make "other" the first shard's table, as someone else might declare it."""
        self.session.run(f"""
            CREATE FOREIGN TABLE other (id int, {columns}) SERVER shard0 OPTIONS (table_name 'sale');
            ANALYZE other
        """)

    def on_first_shard(self, setup: str, cleanup: str) -> None:
        def run(sql: str) -> None:
            # Our transaction there may hold locks.
            self.session.run("ROLLBACK; BEGIN")
            with self.shards[0].session() as remote:
                remote.run(sql)

        run(setup)
        self.addCleanup(run, cleanup)

    def attach(self, table: str, columns: str = "k int") -> None:
        """Make "other" a table of the first shard."""
        self.session.run(f"""
            CREATE FOREIGN TABLE other ({columns}) SERVER shard0 OPTIONS (table_name {literal(table)});
            ANALYZE other
        """)

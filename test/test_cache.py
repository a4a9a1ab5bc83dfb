"""What enters the column cache and what leaves it, and that nothing which goes wrong there fails a query."""

import os
import signal
import tempfile
import unittest
from contextlib import suppress
from pathlib import Path

from harness import (
    EXTENSION, FORCED, LOADED, PARALLEL, PRELOADED, QUERY_CANCELED, SERIAL, Cluster, ConnectionLost,
    Installation, Session, Settings, SqlError, custom_nodes, walk,
)
from support.demo import DemoCase
from support.fixtures import enter_for_module
from support.waiting import HANG_SECONDS, wait_for, wait_until

MB = 1024 * 1024
# Segments are then files in a directory of their own, where they can be measured.
SERVER: Settings = {"dynamic_shared_memory_type": "mmap", "autovacuum": "off", "jit": "off",
                    **SERIAL, "shared_buffers": "32MB"}

# Ids are in order. The other two columns do not shrink, and take 1.6 MB in the cache.
TABLE = """
CREATE TABLE {0} (id int, noise int8, amount int8);
INSERT INTO {0} SELECT i, hashint8extended(i, 1), hashint8extended(i, 2) FROM generate_series(1, 100000) i;
VACUUM ANALYZE {0}"""
BLOCKS = 637
QUERY = "SELECT count(*), sum(amount) FROM {} WHERE noise < -8000000000000000000"
EVENTS = QUERY.format("events")

installation = Installation()
cluster = Cluster(installation, SERVER)


def setUpModule() -> None:
    enter_for_module(installation)
    with enter_for_module(cluster).session() as session:
        session.run(f"CREATE EXTENSION {EXTENSION}; {TABLE.format('events')}")

    # The cache takes nothing from a file system that is three quarters full, as a disk may well be.
    if Path("/dev/shm").is_dir():
        cluster.stop()
        link = cluster.data_dir / "pg_dynshmem"
        target = enter_for_module(tempfile.TemporaryDirectory(prefix="rf-segments-", dir="/dev/shm"))
        os.chown(target, link.stat().st_uid, link.stat().st_gid)
        link.rmdir()
        link.symlink_to(target)


class CacheCase(DemoCase):
    """Each test has a new server process, and a copy of the database."""

    def start(self, settings: Settings = LOADED, **parameters: object) -> Session:
        cluster.stop()
        cluster.log_path.write_text("")
        cluster.settings = {**SERVER, **settings, **{f"{EXTENSION}.{k}": v for k, v in parameters.items()}}
        (cluster.data_dir / "postgresql.auto.conf").write_text("")
        cluster.start()
        with cluster.session() as session:
            session.run("DROP DATABASE IF EXISTS copy; CREATE DATABASE copy TEMPLATE postgres")
        return self.connect_helpers()

    def connect_helpers(self) -> Session:
        self.admin = self.connect()
        self.stock = self.connect({f"{EXTENSION}.enabled": "off"})
        self.core_segments = self.segments()
        return self.connect()

    def connect(self, settings: Settings = {}) -> Session:
        return cluster.session(settings, "copy")

    def tearDown(self) -> None:
        self.assertEqual(cluster.faults(), [])

    def segments(self) -> set[Path]:
        return set((cluster.data_dir / "pg_dynshmem").iterdir())

    def memory(self) -> int:
        """What the cache's segments take. An idle process may keep the file of one that has been emptied."""
        total = 0
        for path in self.segments() - self.core_segments:
            with suppress(FileNotFoundError):
                status = path.stat()
                total += min(status.st_size, 512 * status.st_blocks) if status.st_size >= MB else 0
        return total

    def held(self, table: str = "events", figure: str = "blocks_cached") -> dict[str, int]:
        rows = self.admin.run(f"SELECT attname, {figure} FROM pg_stat_runtime_filter_cache "
                              f"WHERE relname = '{table}'")
        return {name: int(count) for name, count in (row.split("|") for row in rows)}

    def scan(self, session: Session, query: str = EVENTS, counter: str = "Blocks From Cache") -> int:
        """Run a query once, and return one of its counters."""
        return sum(node.get(counter, 0) for node in custom_nodes(session.explain(query, True, "TIMING OFF")))

    def assert_right(self, session: Session, query: str = EVENTS, times: int = 1) -> None:
        expected = self.stock.run(query)
        for _ in range(times):
            self.assertEqual(session.run(query), expected)
            self.assertEqual(session.messages, "")

    def assert_warms(self, session: Session, query: str = EVENTS) -> None:
        self.assert_right(session, query, times=3)
        self.assertEqual(self.scan(session, query), BLOCKS)
        self.assert_right(session, query)

    def reload(self, size: str, *sessions: Session) -> None:
        self.admin.run(f"ALTER SYSTEM SET {EXTENSION}.cache_size = '{size}'; SELECT pg_reload_conf()")
        for session in (self.admin, *sessions):
            wait_for(session, f"SELECT 1 WHERE current_setting('{EXTENSION}.cache_size') = '{size}'")


class PolicyTest(CacheCase):
    def test_the_first_run_fills_nothing_and_the_fourth_is_warm(self) -> None:
        for loading in (LOADED, PRELOADED):
            with self.subTest(loading):
                self.assert_right(self.start(loading))
                self.assertEqual((self.held(), self.memory()), ({}, 0))

                # No two runs are in the same session.
                self.assert_right(self.connect())
                self.assert_right(self.connect())
                self.assertEqual(self.scan(self.connect()), BLOCKS)
                self.assertEqual(self.held(), {"noise": BLOCKS, "amount": BLOCKS})
                self.assert_right(self.connect())

    def test_a_scan_fills_what_the_time_that_it_saves_allows(self) -> None:
        session = self.start()
        for table, condition, filled, runs in (("few", "id % 100 = 0", 1, 7), ("most", "id % 100 > 0", 3, 4)):
            with self.subTest(condition):
                session.run(f"""
                    CREATE TABLE {table} AS
                    SELECT id, a, a + 1 AS b, a + 2 AS c, a + 3 AS d
                    FROM generate_series(1, 200000) id, round(id / 7.0, 2) a;
                    VACUUM ANALYZE {table}""")
                query = f"SELECT sum(a), sum(b), sum(c), sum(d) FROM {table} WHERE {condition}"
                blocks = int(session.value(f"SELECT relpages FROM pg_class WHERE relname = '{table}'"))

                self.assert_right(session, query, times=2)
                self.assertEqual(sum(count > blocks / 2 for count in self.held(table).values()), filled)
                self.assert_right(session, query, times=runs - 3)
                # The first ranges are filled before the scan knows what it saves.
                self.assertGreater(self.scan(session, query), 0.8 * blocks)

    def test_a_column_far_along_the_row_waits_for_a_later_scan(self) -> None:
        session = self.start()
        session.run(f"""
            CREATE TABLE wide AS SELECT id, id % 100 AS kind, {", ".join(f"id AS c{i}" for i in range(20))}
            FROM generate_series(1, 100000) id;
            VACUUM ANALYZE wide""")
        for column, runs in (("c0", 2), ("c19", 3)):
            with self.subTest(column):
                session.run("SELECT runtime_filter_evict('wide'); GRANT SELECT ON wide TO CURRENT_USER")
                query = f"SELECT sum({column}) FROM wide WHERE kind = 0"
                self.assert_right(session, query, times=runs - 1)
                self.assertFalse(self.held("wide").get(column))
                self.assert_right(session, query)
                self.assertTrue(self.held("wide").get(column))

    def test_text_keys_are_filled_over_several_scans(self) -> None:
        session = self.start()
        session.run("""
            CREATE TABLE codes AS SELECT lpad(i::text, 12, '0') AS code, i % 10 AS kind
            FROM generate_series(0, 999) i;
            CREATE TABLE coded AS
            SELECT i AS id, 1 AS line, 2 AS tax, 3 AS price,
                   lpad((i % 1000)::text, 12, '0') AS a, lpad((i % 997)::text, 12, '0') AS b
            FROM generate_series(1, 200000) i;
            VACUUM ANALYZE codes, coded""")
        query = """SELECT count(*) FROM coded JOIN codes x ON x.code = a JOIN codes y ON y.code = b
                   WHERE x.kind = 1 AND y.kind = 2"""
        for runs, keys in ((2, 1), (1, 2)):
            self.assert_right(session, query, times=runs)
            self.assertEqual(sum(count > 0 for count in self.held("coded").values()), keys)
        self.assertGreater(self.scan(session, query, "Rows Removed by Runtime Filter"), 190000)

    def test_workers_fill_and_read(self) -> None:
        self.start()
        session = self.connect({**PARALLEL, "parallel_leader_participation": "off"})
        self.assertTrue(any(node.get("Workers Launched") for node in walk(session.explain(EVENTS))))
        self.assert_warms(session)

    def test_a_scan_that_stops_early_fills_nothing(self) -> None:
        session = self.start()
        self.assert_right(session, "SELECT amount FROM events WHERE noise < -8000000000000000000 LIMIT 1", 5)
        self.assertEqual(self.held(), {})

    def test_no_row_is_fetched_by_its_offset_alone(self) -> None:
        session = self.start()
        self.assert_warms(session)
        self.assertEqual(self.scan(session, "SELECT sum(id) FROM events"), 0)
        self.assertEqual(self.scan(session, "SELECT sum(amount) FROM events"), BLOCKS)

    def test_changed_blocks_come_from_the_heap_until_they_are_renewed(self) -> None:
        session = self.start()
        self.assert_warms(session)
        self.stock.run("DELETE FROM events WHERE id % 1000 = 500")
        self.assertEqual(self.scan(session), BLOCKS - 100)
        self.assertEqual(self.held(figure="blocks_stale")["noise"], 100)
        self.assert_right(session, times=12)
        self.assertEqual(self.scan(session), BLOCKS)

    def test_a_table_that_grows_is_followed(self) -> None:
        session = self.start()
        self.assert_warms(session)
        self.stock.run("INSERT INTO events TABLE events")
        self.assert_right(session, times=12)
        self.assertEqual(self.scan(session), 2 * BLOCKS)

    def test_a_table_that_shrinks_is_followed(self) -> None:
        self.start()
        session = self.connect(FORCED)
        session.run("SELECT runtime_filter_prewarm('events', 'id')")
        self.stock.run("DELETE FROM events WHERE id > 15000; VACUUM events")
        blocks = session.value("SELECT pg_relation_size('events') / 8192")
        self.assertLess(int(blocks), BLOCKS / 4)
        self.assertEqual(session.value("SELECT runtime_filter_prewarm('events', 'noise', 'amount')"), blocks)
        self.assertEqual(self.scan(session), int(blocks))
        self.assert_right(session)

    def test_a_version_1_0_extension_has_the_cache_and_keeps_it_when_updated(self) -> None:
        session = self.start()
        self.admin.run(f"DROP EXTENSION {EXTENSION}; CREATE EXTENSION {EXTENSION} VERSION '1.0'")
        self.assertEqual(session.value("SELECT to_regproc('runtime_filter_prewarm') IS NULL"), "t")
        self.assert_warms(session)
        self.assert_right(session, "SELECT id FROM events JOIN generate_series(1, 9) id USING (id)")
        self.assertEqual(session.run("SELECT relname FROM pg_stat_runtime_filter"), ["events"])
        session.run("SELECT pg_stat_runtime_filter_reset()")

        self.admin.run(f"ALTER EXTENSION {EXTENSION} UPDATE TO '1.1'")
        self.assertEqual(self.held()["noise"], BLOCKS)


class PlanTest(CacheCase):
    """Choices that go one way while a table is on the heap, and the other once it is cached."""

    SHOP = """
        CREATE TABLE shops AS SELECT i AS id, i % 100 AS town FROM generate_series(1, 5000) i;
        CREATE TABLE sales AS
          SELECT i AS id, 1 + i * 7919::int8 % 5000 AS shop, i % 9 AS amount
          FROM generate_series(1, 300000) i;
        CREATE INDEX ON sales (shop);
        VACUUM ANALYZE shops, sales"""
    SALES = "SELECT sum(amount) FROM sales JOIN shops ON shops.id = shop WHERE {}"

    def values(self, session: Session, query: str, key: str) -> list[object]:
        plan = session.explain(query, True, "TIMING OFF")
        self.assert_right(session, query)
        return [part[key] for node in walk(plan) for part in (node, *node.get("Runtime Filters", []))
                if key in part]

    def test_a_cached_scan_beats_an_index(self) -> None:
        self.start()
        session = self.connect({"enable_nestloop": "off", "enable_mergejoin": "off"})
        self.stock.run(self.SHOP)
        query = self.SALES.format("shops.id % 400 = 0")
        self.assertEqual(self.values(session, query, "Index"), ["sales_shop_idx"])
        session.run("SELECT runtime_filter_prewarm('sales')")
        self.assertEqual(self.values(session, query, "Index"), [])

    def test_a_cached_scan_beats_a_loop(self) -> None:
        self.start()
        session = self.connect({"random_page_cost": 1.1})
        self.stock.run(self.SHOP)
        query = self.SALES.format("town = 1")
        self.assertIn("Nested Loop", self.values(session, query, "Node Type"))
        session.run("SELECT runtime_filter_prewarm('sales')")
        self.assertIn("Hash Join", self.values(session, query, "Node Type"))


class MemoryTest(CacheCase):
    def test_a_part_of_what_does_not_fit_stays(self) -> None:
        session = self.start(cache_size="1MB")
        self.assert_right(session, times=5)
        held, cached = self.held(), self.scan(session)
        self.assertTrue(BLOCKS / 3 < cached < BLOCKS or BLOCKS / 3 < held["amount"] < BLOCKS, held)
        for _ in range(8):
            self.assertEqual((self.scan(session), self.held()), (cached, held))
        self.assert_right(session)
        self.assertEqual(self.memory(), MB)

    def test_why_names_the_size(self) -> None:
        def why() -> str:
            return session.value(f"""SELECT reason, setting FROM {EXTENSION}_why($${QUERY.format("other")}$$)
                                     WHERE join_node = 'Scan'""")

        session = self.start(cache_size="0")
        session.run(TABLE.format("other"))
        self.assertEqual(why(), f"not cached: the cache is off|{EXTENSION}.cache_size")
        self.reload("1MB", session)
        self.assertRegex(why(), "^will be cached")
        self.assert_right(session, times=5)
        self.assertEqual(why(), f"not cached: the cache is full|{EXTENSION}.cache_size")
        self.reload("16MB", session)
        self.assertRegex(why(), "^will be cached")
        self.assert_warms(session, QUERY.format("other"))
        self.assertRegex(why(), "^cached: 2 of the 2 columns that are read, in 100% ")

    def test_a_newcomer_gets_in_once_the_old_table_goes_unused(self) -> None:
        session = self.start(cache_size="2MB")
        self.stock.run(TABLE.format("later"))
        self.assert_warms(session)
        for _ in range(10):
            self.assert_right(session, QUERY.format("later"))
            self.assertEqual(self.scan(session), BLOCKS)
        self.assertLess(self.held("later").get("amount", 0), BLOCKS)

        self.assert_right(session, QUERY.format("later"), times=12)
        self.assertEqual(self.held("later"), {"noise": BLOCKS, "amount": BLOCKS})
        self.assert_right(session)
        self.assertLessEqual(self.memory(), 2 * MB)

    def test_bounds_outlive_values(self) -> None:
        session = self.start(cache_size="1MB")
        session.run("SELECT runtime_filter_prewarm('events', 'id')")
        session.run("SELECT runtime_filter_prewarm('events', 'noise')")
        self.assertLess(self.held()["id"], BLOCKS / 2)
        self.assertEqual(self.held(figure="blocks_bounded")["id"], BLOCKS)
        query = "SELECT sum(amount) FROM events WHERE id < 1000"
        self.assertEqual(self.scan(session, query, "Blocks Skipped"), BLOCKS - 16)
        self.assert_right(session, query)

    def test_prewarm_tells_when_there_is_no_room(self) -> None:
        session = self.start(cache_size="1MB")
        self.assertTrue(0 < int(session.value("SELECT runtime_filter_prewarm('events')")) < BLOCKS)
        self.assertIn('no room for all of "events"', session.messages)

    def test_a_lower_size_frees_memory(self) -> None:
        session = self.start()
        self.assert_warms(session)
        self.assertGreater(self.memory(), MB)
        self.reload("1MB", session)
        self.assert_right(session, times=3)
        self.assertEqual(self.memory(), MB)

        self.reload("0", session)
        self.assertEqual(self.memory(), 0)
        self.assert_right(session, times=3)
        self.assertEqual((self.scan(session), self.held(), self.memory()), (0, {}, 0))

        self.reload("8MB", session)
        self.assert_warms(session)

    def test_dropped_tables_and_databases_give_their_memory_back(self) -> None:
        session = self.start()
        self.assert_warms(session)
        self.stock.run("DROP TABLE events")
        self.assertEqual(self.admin.run("SELECT * FROM pg_stat_get_runtime_filter_cache()"), [])
        self.assertEqual(self.memory(), 0)

        self.stock.run(TABLE.format("events"))
        self.assert_warms(session)
        other = cluster.session()
        self.assertEqual(other.run("SELECT DISTINCT datname FROM pg_stat_runtime_filter_cache"), ["copy"])
        other.run("DROP DATABASE copy WITH (FORCE)")
        self.assertEqual(other.run("SELECT * FROM pg_stat_get_runtime_filter_cache()"), [])
        self.assertEqual(self.memory(), 0)

    def test_a_dropped_table_makes_room_before_the_cache_grows(self) -> None:
        session = self.start()
        self.assert_warms(session)
        before = self.memory()
        self.stock.run(f"{TABLE.format('later')}; DROP TABLE events")
        self.assert_warms(session, QUERY.format("later"))
        self.assertLessEqual(self.memory(), before)


class MishapTest(CacheCase):
    def test_no_segment_can_be_made(self) -> None:
        self.start()
        session = self.connect(FORCED)
        directory = cluster.data_dir / "pg_dynshmem"
        self.addCleanup(directory.chmod, 0o700)

        # First with no memory at all, and then with too little.
        for has_some in (False, True):
            directory.chmod(0o500)
            self.assert_right(session, times=2)
            self.assertLess(int(session.value("SELECT runtime_filter_prewarm('events')")), BLOCKS)
            self.assertIn("no room", session.messages)
            self.assertEqual(self.memory(), has_some * MB)
            directory.chmod(0o700)
            session.run("SELECT runtime_filter_prewarm('events', 'id')")
        self.assert_warms(session)

    def test_a_fill_that_is_cut_short_leaks_nothing(self) -> None:
        self.start()
        self.admin.run("""
            CREATE FUNCTION gate(id int) RETURNS bool STABLE PARALLEL SAFE LANGUAGE plpgsql
            AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1) WHERE id > 50000; RETURN true; END';
            SELECT pg_advisory_lock(1)""")
        workers: Settings = {**PARALLEL, "parallel_leader_participation": "off"}
        for settings in (FORCED, {**FORCED, **workers}):
            for ending in ("pg_cancel_backend", "pg_terminate_backend"):
                with self.subTest(ending, parallel=settings is not FORCED), self.connect(settings) as session:
                    session.send(f"{EVENTS} AND gate(id)")
                    pid = wait_for(self.admin, "SELECT pid FROM pg_locks WHERE NOT granted")
                    self.admin.run(f"SELECT {ending}({pid})")
                    with self.assertRaises((SqlError, ConnectionLost)):
                        session.receive_within(HANG_SECONDS)
                    self.assertTrue(0 < self.held()["noise"] < BLOCKS)
                    self.assert_right(self.connect(FORCED))
                    self.assert_evicts()

    def test_timeouts_at_any_point_of_a_fill_leak_nothing(self) -> None:
        session = self.start()
        for milliseconds in range(1, 20):
            self.admin.run("SELECT runtime_filter_evict('events')")
            try:
                session.run(f"BEGIN; SET LOCAL statement_timeout = {milliseconds}; "
                            "SELECT runtime_filter_prewarm('events')")
            except SqlError as error:
                self.assertEqual(error.sqlstate, QUERY_CANCELED)
            while True:
                with suppress(SqlError):
                    session.run("ROLLBACK")
                    break
            self.assert_right(session)
        self.assert_evicts()

    def assert_evicts(self) -> None:
        """A process may still be on its way out, and keeps what it was reading until then."""
        self.admin.run("SELECT runtime_filter_evict('events')")
        wait_until(lambda: self.memory() == 0, "the cache still has memory", HANG_SECONDS / 60)

    def test_eviction_under_an_open_cursor(self) -> None:
        session = self.start()
        query = "SELECT id, amount FROM events WHERE noise < -8000000000000000000"
        for evict in (lambda: self.admin.run("SELECT runtime_filter_evict('events')"),
                      lambda: self.reload("0")):
            session.run("SELECT runtime_filter_prewarm('events')")
            rows = session.run(f"BEGIN; DECLARE walk NO SCROLL CURSOR FOR {query}; FETCH 100 FROM walk")
            evict()
            self.assertEqual(self.held(), {})
            self.assertGreater(self.memory(), 0)
            self.assertEqual(rows + session.run("FETCH ALL FROM walk; COMMIT"), self.stock.run(query))
            self.assert_evicts()

    def test_a_crash_empties_the_cache(self) -> None:
        for loading in (LOADED, PRELOADED):
            with self.subTest(loading):
                session = self.start(loading)
                self.assert_warms(session)
                self.stock.run("DELETE FROM events WHERE id % 1000 = 500")
                old_segments = self.segments()
                os.kill(session.pid, signal.SIGKILL)
                wait_until(lambda: cluster.log_path.read_text().count("ready to accept connections") >= 2,
                           "the server has not restarted")
                cluster.log_path.write_text("")
                session = self.connect_helpers()
                self.assertEqual((self.held(), self.segments() & old_segments), ({}, set()))
                self.assert_warms(session)


if __name__ == "__main__":
    unittest.main()

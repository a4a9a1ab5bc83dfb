"""What was set up under release 1.0 keeps working: in place, restored, under pg_upgrade, and beside shards.

pg_upgrade is tested within one major version, or up to the one whose pg_config RF_UPGRADE_PG_CONFIG names.
"""

import hashlib
import os
import unittest
from unittest import mock

from harness import (
    EXTENSION, FORCED, PARALLEL, REPOSITORY, SERIAL, Cluster, Installation, Session, literal, run_command,
    total, walk,
)
from support import shards
from support.demo import QUERY, ServerCase
from support.fixtures import enter_for_module, require_commit

RELEASE_1_0 = "12689b8"
# Databases have been made from these, so a change needs a new version and an update script.
RELEASED_SCRIPTS = {
    "runtime_filter--1.0.sql": "3bee88426ea0dd39efd4b39e3eca5e47d5e80fe65e235b9ad3834b2d9efe3975",
    "runtime_filter--1.0--1.1.sql": "c8712586ec6c9aeea43973ba078bab180c73c76eaa2f8584058b770ce990a5f6",
}

CREATE = f"CREATE EXTENSION {EXTENSION}"
UPDATE = f"ALTER EXTENSION {EXTENSION} UPDATE"
VERSION = f"SELECT extversion FROM pg_extension WHERE extname = '{EXTENSION}'"

# Each member of the extension, with its definition, privileges and comment
MEMBERS = f"""
SELECT pg_describe_object(classid, objid, 0), pg_get_functiondef(p.oid), p.proacl, pg_get_viewdef(c.oid),
    c.relacl, obj_description(objid, classid::regclass::name)
FROM pg_depend
    LEFT JOIN pg_proc p ON classid = 'pg_proc'::regclass AND p.oid = objid
    LEFT JOIN pg_class c ON classid = 'pg_class'::regclass AND c.oid = objid
WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = '{EXTENSION}')
ORDER BY 1"""

installation = Installation()
released = Installation(use_installed=True)


def setUpModule() -> None:
    enter_for_module(installation)


class ScriptsTest(unittest.TestCase):
    def test_released_scripts_are_unchanged(self) -> None:
        for name, checksum in RELEASED_SCRIPTS.items():
            self.assertEqual(hashlib.sha256((REPOSITORY / "sql" / name).read_bytes()).hexdigest(), checksum,
                             f"{name} has been released: put the change in an update script")

    def test_update_from_every_version_equals_a_fresh_install(self) -> None:
        with Cluster(installation) as cluster:
            session = cluster.session()
            fresh = session.run(f"{CREATE}; {MEMBERS}")
            self.assertTrue(fresh)
            for version in session.run("SELECT quote_literal(version) FROM pg_available_extension_versions "
                                       f"WHERE name = '{EXTENSION}'"):
                with self.subTest(version):
                    session.run(f"DROP EXTENSION {EXTENSION}; {CREATE} VERSION {version}; {UPDATE}")
                    self.assertEqual(session.run(MEMBERS), fresh)


class FromReleaseTest(ServerCase):
    installation = released

    @classmethod
    def setUpClass(cls) -> None:
        require_commit(RELEASE_1_0)
        enter_for_module(released).uninstall()
        # That halves the time of the build.
        with mock.patch.dict(os.environ, COPT="-O0"):
            released.install(released.export_revision(RELEASE_1_0))

    def customised(self) -> Cluster:
        cluster = self.start(create=False)
        session = cluster.session()
        session.run(f"""
            CREATE SCHEMA tools;
            {CREATE} SCHEMA tools;
            CREATE VIEW report AS SELECT relname, scans FROM tools.pg_stat_runtime_filter;
            GRANT EXECUTE ON FUNCTION tools.pg_stat_runtime_filter_reset TO pg_monitor;
            ALTER DATABASE postgres SET session_preload_libraries = {EXTENSION};
            ALTER DATABASE postgres SET runtime_filter.bloom_filter_factor = 2""")
        self.assertEqual(session.value(VERSION), "1.0")
        return cluster

    def assert_customised(self, cluster: Cluster, version: str) -> Session:
        session = cluster.session(SERIAL)
        session.run("ANALYZE store, store_sales")
        self.assertEqual(session.value(VERSION), version)
        self.assertEqual(session.value("SHOW runtime_filter.column_cache"), "on")
        self.assert_filters(session)
        self.assertEqual(session.run(f"""
            SELECT relname FROM report WHERE scans >= 2;
            SHOW runtime_filter.bloom_filter_factor;
            SELECT has_function_privilege(role, 'tools.pg_stat_runtime_filter_reset()', 'EXECUTE')
            FROM unnest(ARRAY['pg_monitor', 'public']) role;
            SELECT target FROM tools.runtime_filter_why({literal(QUERY)}) WHERE filtered;
            SELECT tools.pg_stat_runtime_filter_reset();
            TABLE report"""), ["store_sales", "2", "t", "f", "store_sales", ""])
        self.assert_filters(cluster.session(PARALLEL))
        return session

    def assert_updates(self, cluster: Cluster) -> None:
        self.assert_customised(cluster, "1.0").run(UPDATE)
        session = self.assert_customised(cluster, "1.1")
        self.assertGreater(int(session.value("SELECT tools.runtime_filter_prewarm('store_sales')")), 0)

        session.run("REVOKE ALL ON FUNCTION tools.pg_stat_runtime_filter_reset FROM pg_monitor")
        updated = session.run(MEMBERS)
        session.run(f"DROP EXTENSION {EXTENSION} CASCADE; {CREATE} SCHEMA tools")
        self.assertEqual(updated, session.run(MEMBERS))

    def test_new_files_under_the_old_extension(self) -> None:
        old = self.customised()
        old.stop()
        self.assert_updates(self.enter(Cluster(installation, directory=old.data_dir)))

    def test_dump_and_restore(self) -> None:
        old, new = self.customised(), self.enter(Cluster(installation))
        dump = old.socket_dir / "dump"
        run_command(["pg_dump", "--format=custom", "--file", dump], env=old.env())
        run_command(["pg_restore", "--clean", "--create", "--exit-on-error", "--dbname=template1", dump],
                    env=new.env())
        self.assert_customised(new, "1.1")

    def test_pg_upgrade(self) -> None:
        newer = os.environ.get("RF_UPGRADE_PG_CONFIG")
        old = self.customised()
        new = self.enter(Cluster(self.enter(Installation(newer)) if newer else installation))
        checksums = old.session().value("SHOW data_checksums")
        differ = new.session().value("SHOW data_checksums") != checksums
        old.stop()
        new.stop()
        if differ:
            new.run_as_server("pg_checksums", "--enable" if checksums == "on" else "--disable", "--no-sync",
                              new.data_dir)
        new.run_as_server(
            "pg_upgrade", "--no-sync", "--username=postgres", "--socketdir", new.socket_dir,
            "--old-bindir", old.installation.bindir, "--old-datadir", old.data_dir,
            "--new-bindir", new.installation.bindir, "--new-datadir", new.data_dir,
        )
        new.start()
        self.assert_updates(new)

    def connect(self, coordinator: Cluster, shard: Cluster) -> Session:
        """Both have "sale", and the coordinator has the shard's as "far.sale"."""
        session = coordinator.session({**FORCED, "enable_mergejoin": "off"})
        session.run(f"""
            CREATE EXTENSION postgres_fdw;
            CREATE SERVER shard FOREIGN DATA WRAPPER postgres_fdw
                OPTIONS (host {literal(shard.socket_dir)}, dbname 'postgres', extensions '{EXTENSION}');
            CREATE USER MAPPING FOR CURRENT_USER SERVER shard OPTIONS (user 'postgres');
            CREATE SCHEMA far;
            IMPORT FOREIGN SCHEMA public LIMIT TO (sale) FROM SERVER shard INTO far;
            {shards.SHOP}
            ANALYZE far.sale, shop""")
        return session

    def assert_sends(self, session: Session, keys: str, sent: str) -> None:
        query = f"SELECT count(*), sum(s.id) FROM %s.sale s JOIN shop ON {keys} WHERE region_id = 7"
        self.assertEqual(session.value(query % "far"), session.value(query % "public"))
        scan, = (node for node in walk(session.explain(query % "far")) if node["Node Type"] == "Foreign Scan")
        self.assertIn(sent, scan["Runtime Filter Sent"], keys)
        self.assertLessEqual(total(scan, "Actual Rows"), 0.05 * shards.ROWS)

    def test_either_release_at_either_end_of_a_shard_connection(self) -> None:
        old, new = self.enter(Cluster(released)), self.enter(Cluster(installation))
        for cluster in (old, new):
            cluster.session().run(f"{CREATE}; CREATE TABLE sale AS {shards.SALES % (0, shards.SHOPS)}")
        from_old, from_new = self.connect(old, new), self.connect(new, old)
        for session in (from_old, from_new):
            self.assert_sends(session, "s.shop_id = shop.id", "key list")
            session.run(shards.NO_KEY_LIST)
            for keys in ("s.shop_id = shop.id", "s.sparse = shop.sparse", "s.name = shop.name",
                         "(s.name, s.shop_id) = (shop.name, shop.id)"):
                self.assert_sends(session, keys, "bloom")
        for keys in ("s.shop_id + 5 = shop.id", "s.shop_id BETWEEN shop.id AND shop.id"):
            self.assert_sends(from_new, keys, "ranges")


if __name__ == "__main__":
    unittest.main()

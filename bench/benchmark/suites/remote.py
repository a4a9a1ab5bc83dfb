"""Rows fetched from two postgres_fdw shards, by key list and by bloom filter."""

import argparse

from harness import Cluster, Plan, literal, total, walk

from ..bench import Bench
from ..case import Case
from ..dataset import generated, provide

_SHARDS = 2
_COLUMNS = "shard int, shop_id int, customer_id bigint, amount int, note text"


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Both joins keep 4% of the rows. For key-list the shards are stock PostgreSQL."


def _rows_fetched(plan: Plan) -> int:
    scans = [node for node in walk(plan) if node["Node Type"] == "Foreign Scan"]
    return sum(total(scan, "Actual Rows") + total(scan, "Rows Removed by Filter") for scan in scans)


def _case(name: str, join: str) -> Case:
    sql = f"SELECT count(*), sum(amount) FROM sales JOIN {join}"
    return Case(name, sql, counters={"rows fetched": _rows_fetched})


_KEY_LIST = _case("key-list", "shop USING (shop_id) WHERE region = 7")
_BLOOM = _case("bloom", "customer USING (customer_id)")


def run(bench: Bench) -> None:
    cases = bench.select_cases([_KEY_LIST, _BLOOM])
    bench.load(generated("remote", bench.options.scale))
    shards = []
    for number in range(_SHARDS):
        dataset = generated("shard", bench.options.scale, shard=number, columns=_COLUMNS)
        cluster = bench.start_cluster(f"shard{number}")
        provide(cluster, dataset)
        shards.append((cluster, dataset.database))
    for case in cases:
        _attach(bench, shards, with_extension=case is _BLOOM)
        bench.compare(case)


def _attach(bench: Bench, shards: list[tuple[Cluster, str]], with_extension: bool) -> None:
    """Done afresh even on kept clusters, since sockets move and the extension's SQL may have changed."""
    # postgres_fdw takes an extension in a server's options only if the coordinator has it too.
    for cluster, database in [*shards, (bench.cluster, bench.database)]:
        with cluster.session(database=database) as session:
            session.run("DROP EXTENSION IF EXISTS runtime_filter")
            if with_extension:
                session.run("CREATE EXTENSION runtime_filter")
    extensions = ", extensions 'runtime_filter'" if with_extension else ""
    with bench.cluster.session(database=bench.database) as session:
        session.run(f"""
            DROP TABLE IF EXISTS sales;
            CREATE TABLE sales ({_COLUMNS}) PARTITION BY LIST (shard)""")
        for number, (cluster, database) in enumerate(shards):
            # At the default fetch_size of 100, stock would mostly be waiting for round trips.
            session.run(f"""
                DROP SERVER IF EXISTS shard{number} CASCADE;
                CREATE SERVER shard{number} FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
                    host {literal(cluster.socket_dir)}, port '{cluster.port}', dbname '{database}',
                    async_capable 'true', fetch_size '10000'{extensions});
                CREATE USER MAPPING FOR CURRENT_USER SERVER shard{number} OPTIONS (user 'postgres');
                CREATE FOREIGN TABLE sales_{number} PARTITION OF sales FOR VALUES IN ({number})
                    SERVER shard{number} OPTIONS (table_name 'sales')""")
        session.run("ANALYZE sales")

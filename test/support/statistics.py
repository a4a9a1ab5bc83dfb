"""Evidence that a long check exercised the filters."""

from harness import Cluster, HarnessError


def filter_totals(cluster: Cluster) -> str:
    """Describe what filters have done on a server that preloads the library. Nothing at all is an error."""
    with cluster.session() as session:
        scans, rows, partitions, blocks = session.value("""
            CREATE EXTENSION IF NOT EXISTS runtime_filter;
            SELECT coalesce(sum(scans), 0), sum(rows_removed), sum(partitions_pruned), sum(blocks_skipped)
            FROM pg_stat_get_runtime_filter()""").split("|")
    if scans == "0":
        raise HarnessError("no scan was filtered, so the run shows nothing")
    return f"{scans} filtered scans removed {rows} rows, {partitions} partitions and {blocks} blocks"

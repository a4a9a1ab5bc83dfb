"""Pages left unread thanks to partitions, BRIN, b-trees and zone maps, against stock's hash join."""

import argparse

from harness import Plan, Settings, custom_nodes

from ..bench import Bench
from ..case import HASH_JOINS_ONLY, NO_SKIPPING, Case
from ..dataset import generated

_DATES = {"one-month": "year = 2022 AND month = 3", "every-march": "month = 3"}
_SWEEP = (1, 2, 5, 10, 20, 50, 100, 200, 400)
_PAGE_SCAN: Settings = {**NO_SKIPPING, "runtime_filter.column_cache": "off"}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "'page-scan' is the filtered scan that skips nothing. The sweep-N queries fetch N shops of 1,000, and"
        " show where it overtakes the index. Queries named *-parallel use --workers, or else one worker."
    )


def _pages(plan: Plan) -> int:
    return int(plan["Plan"]["Shared Hit Blocks"] + plan["Plan"]["Shared Read Blocks"])


def _blocks(plan: Plan) -> int:
    """Those that were not skipped, wherever they came from."""
    return _pages(plan) + sum(int(node.get("Blocks From Cache", 0)) for node in custom_nodes(plan))


def _case(name: str, tables: str, workers: int = 0, sweep: bool = False) -> Case:
    # The sweep is about our choice between index and scan, so the planner may not escape to a nested loop.
    return Case(
        name + "-parallel" * bool(workers), f"SELECT count(*), sum(amount) FROM {tables}",
        settings={"max_parallel_workers_per_gather": workers, **(HASH_JOINS_ONLY if sweep else {})},
        stock_settings=HASH_JOINS_ONLY, variants={"page-scan": _PAGE_SCAN},
        counters={"pages": _pages, "blocks": _blocks}, in_mean=not sweep,
    )


def _shops(count: int) -> str:
    return f"sales_btree JOIN shop USING (shop_id) WHERE rank <= {count}"


def run(bench: Bench) -> None:
    joins = {
        f"{dates}-{layout}": f"sales_{layout} JOIN calendar USING (day) WHERE {condition}"
        for dates, condition in _DATES.items() for layout in ("parts", "brin", "plain")
    }
    joins["one-shop-btree"] = _shops(1)
    cases = bench.select_cases([
        *(_case(name, join, workers) for workers in (0, bench.options.workers or 1)
          for name, join in joins.items()),
        *(_case(f"sweep-{count}", _shops(count), sweep=True) for count in _SWEEP),
        # LIMIT 0 above the aggregate leaves the join's plan as it is, and starts it without running it.
        Case("start-2000-partitions",
             f"SELECT sum(amount) FROM sales_daily JOIN calendar USING (day) WHERE {_DATES['one-month']}"
             " LIMIT 0", in_mean=False),
    ])
    bench.load(generated("pruning", bench.options.scale))
    for case in cases:
        bench.compare(case)

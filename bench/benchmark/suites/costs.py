"""What a filtered scan and an index lookup cost, in the nanoseconds of src/base/costs.h."""

from __future__ import annotations

import argparse
import statistics
from functools import partial

from harness import FORCED, HarnessError, Session, Settings, custom_nodes

from ..bench import Bench
from ..case import NO_SKIPPING
from ..dataset import generated
from ..progress import status
from ..result import FILTERED_ARM, STOCK_ARM, Result
from ..timing import interleave

_OPERATORS = 16
_SCAN = "SELECT count(*) FROM fact WHERE {} amount < 0"
# No row joins, and the keys lie on both sides of the table's.
_REJECTS_ALL = "SELECT count(*) FROM fact JOIN (VALUES (-1), (10000)) d (id) USING (id)"
_ONLY_BUILDS = "SELECT amount FROM fact JOIN huge USING (huge_id) LIMIT 1"

# Descents alone, as no key is found; then also a row from a block of its own for each.
_LOOKUPS = 100_000
_LOOK_UP = ("SELECT count(h.id) FROM (SELECT huge_id + {} AS k FROM fact LIMIT " + str(_LOOKUPS) + ") keys "
            "CROSS JOIN LATERAL (SELECT id FROM huge WHERE huge_id = k OFFSET 0) h")

_STOCK: Settings = {**NO_SKIPPING, "work_mem": "1GB"}
_FILTERED: Settings = {**_STOCK, **FORCED}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(runs=21)


def run(bench: Bench) -> None:
    if bench.options.against:
        raise HarnessError("costs measures one library: no --against")
    bench.ignore("costs runs its own queries, and only prints what they cost", "cold",
                 "queries", "skip", "timeout", "plans", "json")
    bench.options.json = None
    bench.load(generated("overhead", bench.options.scale))
    stock, filtered = bench.session(_STOCK), bench.session({**_FILTERED, **dict(bench.options.set)})
    facts, keys = (int(stock.value(f"SELECT count(*) FROM {table}")) for table in ("fact", "huge"))
    if not all(custom_nodes(filtered.explain(sql, False)) for sql in (_REJECTS_ALL, _ONLY_BUILDS)):
        raise HarnessError("a query that is to be measured got no filter")

    queries = {
        STOCK_ARM: (stock, _REJECTS_ALL),
        FILTERED_ARM: (filtered, _REJECTS_ALL),
        "scan": (stock, _SCAN.format("")),
        "operators": (stock, _SCAN.format("".join(f"amount <> -{n + 1} AND " for n in range(_OPERATORS)))),
        "hash": (stock, _ONLY_BUILDS),
        "build": (filtered, _ONLY_BUILDS),
        "misses": (stock, _LOOK_UP.format(1)),
        "hits": (stock, _LOOK_UP.format(0)),
    }
    result = Result("costs")
    interleave(result, {name: partial(_time, *query) for name, query in queries.items()}, bench.options.runs)
    status()

    def nanoseconds(more: str, less: str | None, count: int) -> float:
        """The median over the rounds, so that what is subtracted ran at nearly the same moment."""
        times = result.samples[more]
        others = result.samples[less] if less else [0.0] * len(times)
        return statistics.median(time - other for time, other in zip(times, others)) * 1e6 / count

    operator = nanoseconds("operators", "scan", facts * _OPERATORS)
    for name, cost in {
        "an operator": operator,
        "testing a row in its page": nanoseconds(FILTERED_ARM, None, facts),
        "saved by removing it": nanoseconds(STOCK_ARM, FILTERED_ARM, facts),
        "collecting a key": nanoseconds("build", "hash", keys),
        "scanning a row in stock": nanoseconds("scan", None, facts),
        "looking a key up": nanoseconds("misses", None, min(_LOOKUPS, facts)),
        "fetching its row": nanoseconds("hits", "misses", min(_LOOKUPS, facts)),
    }.items():
        print(f"{name:<26} {cost:6.1f} ns {cost / operator:6.1f} operators")


def _time(session: Session, sql: str) -> float:
    return session.timed(sql)[1]

"""Workloads that filters cannot help, and must not slow down."""

import argparse
import shutil
from functools import partial
from typing import Sequence

from harness import HarnessError

from ..bench import Bench
from ..case import HASH_JOINS_ONLY, Case
from ..dataset import generated
from ..instructions import count_instructions
from ..pgbench import WORKLOADS
from ..progress import status
from ..result import Result
from ..timing import interleave

# True of every row, but the planner has no statistics on the expression and expects one row in 200.
_MISJUDGED = "d.id % 1 = 0"
_SUM = "SELECT count(*), sum(amount) FROM fact f"
_PASSES_ALL = f"{_SUM} JOIN dimension d ON f.id = d.id WHERE {_MISJUDGED}"
_HUGE = f"{_SUM} JOIN huge d ON f.huge_id = d.huge_id"
_STAR = "SELECT count(*) FROM wide f" + "".join(
    f" JOIN dimension d{n} ON f.k{n} = d{n}.id AND d{n}.class = {n}" for n in range(1, 12)
)

_CASES = [
    Case("passes-all-int", _PASSES_ALL),
    Case("passes-all-text", f"{_SUM} JOIN dimension d ON f.code = d.code WHERE {_MISJUDGED}"),
    Case("huge-build", _HUGE),
    Case("huge-build-misjudged", f"{_HUGE} WHERE {_MISJUDGED}"),
    Case("limit", f"SELECT amount FROM fact f JOIN dimension d ON f.id = d.id WHERE {_MISJUDGED} LIMIT 10",
         HASH_JOINS_ONLY),
    # Each outer row changes the build side, and reads too little of the fact table to repay a filter.
    Case("rescans", """
        SELECT sum(amount) FROM generate_series(1, 5000) n, LATERAL (
            SELECT amount FROM fact f JOIN small d ON f.small_id = d.id WHERE d.id % 1 = n - n LIMIT 100
        ) first_rows""", HASH_JOINS_ONLY),
    Case("jit", _PASSES_ALL, {"jit": "on", "jit_above_cost": 0}),
    Case("plan-12-tables", _STAR, planning_only=True, in_mean=False),
]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--instructions", action="store_true",
                        help="count millions of instructions with callgrind instead of timing;"
                             " this is some 50 times slower, so try --scale 0.05")


def run(bench: Bench) -> None:
    options = bench.options
    if options.instructions and not shutil.which("valgrind"):
        raise HarnessError("--instructions needs valgrind: sudo apt-get install valgrind")
    if options.instructions and (options.workers or options.timeout or options.plans):
        raise HarnessError("--instructions runs a single-user backend: no --workers, --timeout or --plans")
    cases = {case.name: case for case in _CASES}
    names = bench.select([*cases, *WORKLOADS])
    if options.instructions:
        bench.ignore("instructions are counted once", "runs", "cold")
    if not cases.keys() & names:
        bench.ignore("pgbench's statements are not explained", "plans")
    bench.load(generated("overhead", options.scale))
    if "jit" in names and bench.session({"jit": "on"}).value("SELECT pg_jit_available()") != "t":
        names.remove("jit")
        bench.report.add(Result("jit", notes=["this server has no JIT"]))

    for name in names:
        case = cases.get(name)
        if options.instructions and case:
            _count(bench, case, [], [f"EXPLAIN {case.sql}" if case.planning_only else case.sql])
        elif options.instructions:
            _count(bench, Case(name, ""), *WORKLOADS[name].statements())
        elif case:
            bench.compare(case)
        else:
            _time_pgbench(bench, name)


def _time_pgbench(bench: Bench, name: str) -> None:
    result = Result(name, notes=["per 1,000 transactions"])
    arms = {
        arm: partial(WORKLOADS[name].time, bench.cluster.env(settings, bench.database))
        for arm, settings in bench.arms().items()
    }
    interleave(result, arms, bench.options.runs)
    bench.report.add(result)


def _count(bench: Bench, case: Case, setup: Sequence[str], work: Sequence[str]) -> None:
    result = Result(case.name, unit="M", in_mean=case.in_mean)
    bench.cluster.stop()
    for arm, settings in bench.arms(case).items():
        status(f"{case.name}: {arm}, under callgrind")
        result.samples[arm] = [count_instructions(bench.cluster, bench.database, settings, setup, work) / 1e6]
    bench.report.add(result)

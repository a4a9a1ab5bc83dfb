"""Measures runtime_filter against stock PostgreSQL, on a throwaway cluster of the one PG_CONFIG names."""

import argparse
import sys
from contextlib import ExitStack

from harness import run_main

from . import chart
from .bench import Bench
from .options import add_common_options, given_options
from .search import command as search
from .suites import app, costs, demo, idioms, overhead, pruning, remote, reports, scans, ssb, tpcds, tpch

_SUITES = (app, idioms, ssb, tpch, tpcds, reports, scans, pruning, overhead, remote, costs, demo)


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    commands = parser.add_subparsers(dest="suite", metavar="SUITE", required=True)
    modules = {module.__name__.rpartition(".")[2]: module for module in (*_SUITES, chart)}
    modules["search"] = search
    for name, module in modules.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        if module in _SUITES:
            add_common_options(command)
        module.add_options(command)
    options = parser.parse_args()

    if options.suite == "chart":
        chart.run(options)
        return 0
    if options.suite == "search":
        return search.run(options)
    options.given = given_options(commands.choices[options.suite], sys.argv[2:])
    with ExitStack() as cleanup:
        bench = Bench(options, cleanup)
        if modules[options.suite] not in (pruning, tpch, tpcds):
            bench.ignore("this suite has no further arms", "no_variants")
        modules[options.suite].run(bench)
    return bench.report.finish()


if __name__ == "__main__":
    run_main(main)

"""What the TPC suites share. Their schemas, data and queries all come from a kit that the user has built."""

import argparse
from pathlib import Path

from harness import HarnessError

from .bench import Bench
from .case import Case
from .dataset import Dataset
from .duckdb import add_duckdb_option
from .options import existing_directory

# Filters on the join orders and methods that stock chooses.
_VARIANTS = {"stock-order": {"runtime_filter.cost_aware": "off"}}


def add_kit_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--kit", type=existing_directory, required=True, metavar="DIR", help="a built kit")
    parser.add_argument("--data", type=existing_directory, metavar="DIR",
                        help="files that the kit has generated at this --scale (default: generate them)")
    add_duckdb_option(parser)
    parser.set_defaults(timeout=10.0, runs=3)


def find_tools(kit: Path, subdirectory: str, *files: str) -> Path:
    """The directory of the kit's programs, whether the user named that or the kit's top."""
    for directory in (kit / subdirectory, kit):
        if all((directory / file).is_file() for file in files):
            return directory
    raise HarnessError(f"{kit} is not a built kit: it needs {', '.join(files)} in {subdirectory}/")


def run_queries(bench: Bench, dataset: Dataset, queries: dict[str, str]) -> None:
    cases = bench.select_cases([Case(name, sql, variants=_VARIANTS) for name, sql in queries.items()])
    bench.load(dataset)
    bench.add_duckdb()
    for case in cases:
        bench.compare(case)

"""The command-line options that all suites share, and checks for option values."""

import argparse
import os
from pathlib import Path
from typing import Sequence

from harness import EXTENSION, LOADED, REPOSITORY, Cluster, HarnessError, literal, run_command
from harness.arguments import assignment, count, positive_count, positive_number


def existing_directory(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a directory")
    return Path(text).resolve()


def output_file(text: str) -> Path:
    """Checked now, so that a long run is not lost to a typing error."""
    path = Path(text).resolve()
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise argparse.ArgumentTypeError(f"cannot write {text}")
    return path


def output_directory(text: str) -> Path:
    try:
        Path(text).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise argparse.ArgumentTypeError(f"cannot create {text}: {error.strerror}") from error
    return existing_directory(text)


def check_settings(cluster: Cluster, assignments: list[tuple[str, str]]) -> None:
    """At start-up a misspelt name would draw only a warning. After the library has loaded it is an error."""
    with cluster.session(LOADED) as session:
        for name, value in assignments:
            session.run(f"SELECT set_config({literal(name)}, {literal(value)}, false)")


def _server_assignment(text: str) -> tuple[str, str]:
    name, value = assignment(text)
    if name.lower().endswith("_preload_libraries") and EXTENSION in value:
        raise argparse.ArgumentTypeError(f"{text} would load the extension into stock's sessions too")
    return name.lower(), value


def _names(text: str) -> list[str]:
    return text.split(",")


def _commit(text: str) -> str:
    """The abbreviated hash, which still means the same when the results are read."""
    try:
        command = ["git", "rev-parse", "--verify", "--short", "--end-of-options", f"{text}^{{commit}}"]
        return run_command(command, cwd=REPOSITORY).strip()
    except HarnessError as error:
        raise argparse.ArgumentTypeError(f"git finds no commit {text} in {REPOSITORY}") from error


def _default_shared_buffers() -> str:
    """Enough for every suite at scale 1, if the machine can spare it. Untouched buffers cost nothing."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return f"{min(4096, memory // 3 >> 20)}MB"


def add_setting_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--set", type=assignment, action="append", default=[], metavar="NAME=VALUE",
        help="a setting for the filtered runs; may be repeated")
    add("--server-set", type=_server_assignment, action="append", default=[], metavar="NAME=VALUE",
        help="a server setting, for all arms; may be repeated")


def add_common_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--scale", type=positive_number, default=1.0, help="size of the data (default: 1)")
    add("--runs", type=positive_count, default=5,
        help="timed runs of each query, of which the median counts (default: %(default)s)")
    add("--queries", type=_names, metavar="NAME,...", help="run only these; wildcards are allowed")
    add("--skip", type=_names, default=[], metavar="NAME,...", help="leave these out; wildcards are allowed")
    add("--against", type=_commit, metavar="REV", help="also run the library of this git revision")
    add("--cold", action="store_true", help="also time each query's first four runs, as the cache fills")
    add("--no-variants", action="store_true",
        help="leave out the page-scan arm of pruning, and the stock-order arm of tpch and tpcds")
    add("--workers", type=count, default=0, help="max_parallel_workers_per_gather (default: %(default)s)")
    add_setting_options(parser)
    add("--timeout", type=positive_number, metavar="SECONDS", help="limit per query (default: %(default)s)")
    add("--shared-buffers", default=_default_shared_buffers(), metavar="SIZE", help="default: %(default)s")
    add("--keep", type=output_directory, metavar="DIR", help="keep the loaded data here, and reuse it")
    add("--plans", type=output_directory, metavar="DIR", help="save each query's EXPLAIN ANALYZE here")
    add("--json", type=output_file, metavar="FILE", help="save the results")


def given_options(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> set[str]:
    """The options that a suite's command line names, even with their default values."""
    names = vars(parser.parse_args(arguments))
    # What is already in the namespace gets no default.
    parsed = parser.parse_args(arguments, argparse.Namespace(**dict.fromkeys(names)))
    return {name for name, value in vars(parsed).items() if value is not None}

"""Builds the extension and tests it on throwaway clusters of the PostgreSQL that PG_CONFIG names."""

import argparse
import sys
import unittest
from collections import Counter
from functools import partial
from typing import Callable

from harness import REPOSITORY, HarnessError, run_main

from .regress import run_isolation, run_regress


def _run_module(name: str) -> Counter[str]:
    tests = unittest.defaultTestLoader.loadTestsFromName(name)
    result = unittest.TextTestRunner(sys.stdout, verbosity=2).run(tests)
    # A test fails once however many of its subtests do. A failed fixture is a failure, but not a test run.
    failed = {getattr(test, "test_case", test) for test, _ in result.failures + result.errors}
    failed.update(result.unexpectedSuccesses)
    not_passed = failed | {test for test, _ in result.skipped if not hasattr(test, "test_case")}
    passed = result.testsRun - sum(isinstance(test, unittest.TestCase) for test in not_passed)
    return Counter(passed=passed, failed=len(failed))


def _suites() -> dict[str, Callable[[], Counter[str]]]:
    suites: dict[str, Callable[[], Counter[str]]] = {"regress": run_regress, "isolation": run_isolation}
    for module in sorted((REPOSITORY / "test").glob("test_*.py")):
        suites[module.stem.removeprefix("test_")] = partial(_run_module, module.stem)
    return suites


def main() -> int:
    suites = _suites()
    parser = argparse.ArgumentParser(prog="test/run", description=__doc__)
    parser.add_argument("suite", nargs="*", help=f"{', '.join(suites)} (default: all)")
    chosen = parser.parse_args().suite or list(suites)
    if unknown := [name for name in chosen if name not in suites]:
        parser.error(f"no suite named {unknown[0]}; there are {', '.join(suites)}")

    tally: Counter[str] = Counter()
    for name in chosen:
        print(f"-- {name}", flush=True)
        try:
            tally += suites[name]()
        except Exception as error:
            # One suite that cannot start, or cannot be imported, must not hide the others' results.
            print(f"error: {error}" if isinstance(error, HarnessError) else f"error: {error!r}")
            tally["failed"] += 1
    print(f"{tally['passed']} passed, {tally['failed']} failed")
    return int(tally["failed"] > 0)


if __name__ == "__main__":
    run_main(main)

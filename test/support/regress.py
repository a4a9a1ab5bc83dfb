"""Runs pg_regress and the isolation tester through `make installcheck`, on a throwaway cluster."""

import re
import shutil
import subprocess
from collections import Counter
from contextlib import suppress
from pathlib import Path

from harness import REPOSITORY, Cluster, Installation

# From version 16 the verdict starts the line; before, it follows the test's name.
_PASSED = re.compile(r"^ok \d+|\.\.\. ok\b")
_FAILED = re.compile(r"^not ok \d+|\.\.\. FAILED\b")


def run_regress() -> Counter[str]:
    return _installcheck(Path("."), "ISOLATION=")


def run_isolation() -> Counter[str]:
    return _installcheck(Path("output_iso"), "REGRESS=")


def _installcheck(output: Path, *variables: str) -> Counter[str]:
    tally: Counter[str] = Counter()
    # When another transaction commits, even autovacuum's, a running query skips fewer blocks through BRIN.
    with Installation() as installation, Cluster(installation, {"autovacuum": "off"}) as cluster:
        with subprocess.Popen(
            installation.make_command("-s", "installcheck", *variables), cwd=installation.source,
            env=cluster.env(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
        ) as make:
            for line in make.stdout or ():
                print(line, end="", flush=True)
                tally.update(passed=bool(_PASSED.search(line)), failed=bool(_FAILED.search(line)))
        if make.returncode != 0 or not tally["passed"]:
            tally["failed"] = max(tally["failed"], 1)
            _explain_failure(cluster, output)
    return tally


def _explain_failure(cluster: Cluster, output: Path) -> None:
    built = cluster.installation.source / output
    with suppress(FileNotFoundError):
        print((built / "regression.diffs").read_text(errors="replace"))
    for line in cluster.faults():
        print(line)
    # The build directory is about to go, and new expected files are made from these.
    with suppress(OSError):
        shutil.copytree(built / "results", REPOSITORY / output / "results", dirs_exist_ok=True)
        print(f"The actual output is in {output / 'results'}/")

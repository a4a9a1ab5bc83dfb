"""Counts instructions with callgrind, which gives the same figure however busy the machine is."""

import re
from typing import Sequence

from harness import Cluster, HarnessError, Settings


def count_instructions(
    cluster: Cluster, database: str, settings: Settings, setup: Sequence[str], work: Sequence[str]
) -> int:
    """What the statements of `work` cost on warm caches. The cluster must be stopped.

    The difference between doing them twice and once leaves out start-up, library loading and first reads.
    """
    once, twice = (_run(cluster, database, settings, [*setup, *list(work) * times]) for times in (1, 2))
    return twice - once


def _run(cluster: Cluster, database: str, settings: Settings, statements: Sequence[str]) -> int:
    profile = cluster.socket_dir / "callgrind.out"
    options = ["--exit_on_error=on", *(f"--{name}={value}" for name, value in settings.items())]
    cluster.run_as_server(
        "valgrind", "--tool=callgrind", f"--callgrind-out-file={profile}",
        cluster.installation.bindir / "postgres", "--single", "-D", cluster.data_dir, *options, database,
        # A single-user backend takes each line as a statement.
        input="".join(" ".join(statement.split()) + "\n" for statement in statements),
    )
    total = re.search(r"^summary: (\d+)", profile.read_text(errors="replace"), re.MULTILINE)
    if not total:
        raise HarnessError("callgrind reported no total")
    return int(total[1])

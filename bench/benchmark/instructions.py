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
    options = ["--exit_on_error=on", *(f"--{name}={value}" for name, value in settings.items())]
    backend = [cluster.installation.bindir / "postgres", "--single", "-D", cluster.data_dir, *options]
    profile = cluster.socket_dir / "callgrind.out"

    def run(times: int, *wrapper: str) -> None:
        # A single-user backend takes each line as a statement.
        lines = [" ".join(statement.split()) + "\n" for statement in [*setup, *list(work) * times]]
        cluster.run_as_server(*wrapper, *backend, database, input="".join(lines))

    def count(times: int) -> int:
        run(times, "valgrind", "--tool=callgrind", f"--callgrind-out-file={profile}")
        total = re.search(r"^summary: (\d+)", profile.read_text(errors="replace"), re.MULTILINE)
        if not total:
            raise HarnessError("callgrind reported no total")
        return int(total[1])

    # Hint bits and cache files are written once, and would count against whichever run came first.
    run(1)
    return count(2) - count(1)

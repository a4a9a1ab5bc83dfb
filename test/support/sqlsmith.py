"""Sends sqlsmith's random queries to a throwaway cluster with filters forced on, as an ordinary user.
Fails on a crash, a failed assertion or a leak, and lists internal errors, of which stock has some too.
"""

import argparse
import itertools
import re
import subprocess
import time
from collections import Counter
from pathlib import Path

from harness import FORCED, PRELOADED, Cluster, HarnessError, Installation, Settings, run_main

from .statistics import filter_totals

_SERVER: Settings = {**PRELOADED, **FORCED, "jit": "off", "log_line_prefix": "%e ", "temp_file_limit": "1GB"}
_HASH_JOINS: Settings = {"enable_mergejoin": "off", "enable_nestloop": "off"}
# Each round has a new seed, and the next of these.
_ROUNDS: list[Settings] = [
    _HASH_JOINS,
    {**_HASH_JOINS, "parallel_setup_cost": 0, "parallel_tuple_cost": 0},
    {**_HASH_JOINS, "work_mem": "64kB", "enable_partitionwise_join": "on", "random_page_cost": 1},
    {"runtime_filter.adaptive": "on"},
]
_ROUND_SECONDS = 30

# sqlsmith prints a character for each query: "." for success, and a letter for each kind of error.
_PROGRESS = re.compile(r"^[.eStC]+$", re.MULTILINE)
_INTERNAL_ERROR = re.compile(r"^XX000 ERROR: +(.*)\n(?:.*\n)*?XX000 STATEMENT: +(.*\n(?:\t.*\n)*)",
                             re.MULTILINE)


def _run_round(cluster: Cluster, seed: int, settings: Settings, seconds: float) -> str:
    """Return sqlsmith's progress characters."""
    target = f"host={cluster.socket_dir} port={cluster.port} dbname=postgres user=smith"
    command = ["sqlsmith", f"--target={target}", f"--seed={seed}", "--exclude-catalog", "--verbose"]
    try:
        done = subprocess.run(command, env=cluster.env(settings, user="smith"), timeout=seconds,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    except subprocess.TimeoutExpired as expired:
        return "".join(_PROGRESS.findall((expired.stderr or b"").decode(errors="replace")))
    if not cluster.faults():
        raise HarnessError(f"sqlsmith ended early:\n{done.stderr[-2000:].decode(errors='replace')}")
    return ""


def main() -> int:
    parser = argparse.ArgumentParser(prog="test/sqlsmith", description=__doc__)
    parser.add_argument("--minutes", type=float, default=2, help="how long to run (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="the first round's seed (default: %(default)s)")
    parser.add_argument("--statements", action="store_true", help="show a statement for each internal error")
    options = parser.parse_args()
    outcomes: Counter[str] = Counter()
    internal_errors: Counter[str] = Counter()

    with Installation() as installation, Cluster(installation, _SERVER) as cluster:
        cluster.session().run(Path(__file__).with_suffix(".sql").read_text())
        end = time.monotonic() + 60 * options.minutes
        for seed in itertools.count(options.seed):
            if (left := end - time.monotonic()) < 1:
                break
            settings = _ROUNDS[seed % len(_ROUNDS)]
            outcomes.update(_run_round(cluster, seed, settings, min(left, _ROUND_SECONDS)))
            log = cluster.log_path.read_text(errors="replace")
            if faults := cluster.faults():
                print(log[log.index(faults[0]):][:30000])
                raise HarnessError(f"the server reported a fault in the round with seed {seed}")
            for message, statement in _INTERNAL_ERROR.findall(log):
                message = re.sub(r"\d+", "N", message)
                if options.statements and message not in internal_errors:
                    print(f"{message}\n{statement}")
                internal_errors[message] += 1
            cluster.log_path.write_text("")
            print(f"seed {seed}: {sum(outcomes.values())} queries so far", flush=True)
        print(filter_totals(cluster))

    for message, count in internal_errors.most_common():
        print(f"internal error, {count} times: {message}")
    print(f"{sum(outcomes.values())} queries, of which {outcomes['.']} succeeded and {outcomes['t']} "
          "timed out; no crash")
    return 0


if __name__ == "__main__":
    run_main(main)

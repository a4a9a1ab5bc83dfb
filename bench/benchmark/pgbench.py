"""pgbench's built-in workloads, which no filter can help."""

import re
from dataclasses import dataclass

from harness import HarnessError, run_command

# The statements of pgbench's scripts, for a single-user backend, to which pgbench cannot connect.
_SELECT = "SELECT abalance FROM pgbench_accounts WHERE aid = $1"
_STATEMENTS = {
    "select-only": [_SELECT],
    "tpcb-like": [
        "BEGIN",
        "UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = $1",
        _SELECT,
        "UPDATE pgbench_tellers SET tbalance = tbalance + 1 WHERE tid = 1 + $1 % 10",
        "UPDATE pgbench_branches SET bbalance = bbalance + 1 WHERE bid = 1 + $1 % 1",
        "INSERT INTO pgbench_history (tid, bid, aid, delta, mtime) VALUES (1, 1, $1, 1, CURRENT_TIMESTAMP)",
        "END",
    ],
}
_COUNTED_TRANSACTIONS = 500


@dataclass(frozen=True)
class Workload:
    script: str
    protocol: str

    def time(self, env: dict[str, str]) -> float:
        """Milliseconds per thousand transactions, over one second."""
        output = run_command(
            ["pgbench", "--time=1", f"--builtin={self.script}", f"--protocol={self.protocol}"], env=env
        )
        rate = re.search(r"^tps = ([0-9.]+)", output, re.MULTILINE)
        if not rate:
            raise HarnessError(f"pgbench reported no rate:\n{output}")
        return 1e6 / float(rate[1])

    def statements(self) -> tuple[list[str], list[str]]:
        """The same work as plain SQL: what prepares it, and the transactions."""
        setup, transaction = [], list(_STATEMENTS[self.script])
        for number, statement in enumerate(transaction):
            if self.protocol == "prepared" and "$1" in statement:
                setup.append(f"PREPARE s{number} (int) AS {statement}")
                transaction[number] = f"EXECUTE s{number} ($1)"
        accounts = range(1, _COUNTED_TRANSACTIONS + 1)
        return setup, [line.replace("$1", str(account)) for account in accounts for line in transaction]


WORKLOADS = {
    f"{script}-{protocol}": Workload(script, protocol)
    for script in _STATEMENTS for protocol in ("simple", "prepared")
}

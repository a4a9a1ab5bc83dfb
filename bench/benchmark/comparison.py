"""Runs one query on every arm: times it, checks the answers and looks at the plans."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Callable

from harness import QUERY_CANCELED, Session, SqlError, custom_nodes

from .case import Case
from .duckdb import DuckDB
from .equality import same_answer
from .result import DUCKDB_ARM, FILTERED_ARM, STOCK_ARM, Result
from .slower import confirm, is_suspect
from .timing import Arm, add_sample, interleave, run_rounds

# The column cache should be warm for this run of a query.
_WARM_RUN = 4
# A table with a new row in pg_class is one that the cache has never seen.
_FORGET = "GRANT SELECT ON ALL TABLES IN SCHEMA public TO CURRENT_USER"


class Comparison:
    def __init__(self, case: Case, sessions: dict[str, Session]) -> None:
        self.result = Result(case.name, in_mean=case.in_mean)
        self._case = case
        self._sessions = sessions
        # Each different answer that an arm gave. They are compared afterwards, to keep the runs adjacent.
        self._answers: dict[str, set[tuple[str, ...]]] = {name: set() for name in sessions}

    def measure(self, runs: int, timeout_ms: float, duckdb: DuckDB | None) -> None:
        arms: dict[str, Arm] = {name: partial(self._run, name) for name in self._sessions}
        duckdb_rows = duckdb.count_rows(self._case.sql) if duckdb else None
        if duckdb and duckdb_rows is not None:
            arms[DUCKDB_ARM] = partial(duckdb.time, self._case.sql)
        interleave(self.result, arms, runs, timeout_ms, self._count_warm_ups())
        self._check_answers()
        if duckdb and any(len(answer) != duckdb_rows for answer in self._answers[STOCK_ARM]):
            self.result.samples.pop(DUCKDB_ARM, None)
            self.result.notes.append("duckdb fails or answers differently")
        self._read_plans()

    def measure_warming(self, runs: int, timeout_ms: float) -> None:
        """Time the first runs after the column cache has forgotten every table, as arms of their own."""
        result = self.result
        stock, ours = (partial(self._run, name) for name in (STOCK_ARM, FILTERED_ARM))
        for arm in [f"run-{run}" for run in range(1, _WARM_RUN + 1)] * runs:
            if arm == "run-1":
                self._empty_cache()
            add_sample(result, STOCK_ARM, stock, timeout_ms, result.stock_beside.setdefault(arm, []))
            add_sample(result, arm, ours, timeout_ms, result.samples.setdefault(arm, []))
            if result.timed_out:
                break
        self._check_answers()

    def judge(self, timeout_ms: float, connect: Callable[[str], Session]) -> None:
        """Say whether we are slower. New sessions confirm it, since a process can be unlucky for life."""
        self.result.slower = False
        if self.result.failure or not is_suspect(self.result):
            return
        with ExitStack() as cleanup:
            arms: dict[str, Arm] = {}
            for name in self._sessions:
                arms[name] = partial(self._time, cleanup.enter_context(connect(name)))
            run_rounds(Result(self._case.name, samples={name: [] for name in arms}), arms, 1, timeout_ms)
            confirm(self.result, arms, timeout_ms)

    def save_plans(self, directory: Path) -> None:
        for name, session in self._sessions.items():
            analyze = name not in self.result.timed_out
            try:
                lines = session.run(f"EXPLAIN (ANALYZE {analyze}, BUFFERS, SETTINGS) {self._case.sql}")
            except SqlError as error:
                # Timing every node can push a query over the limit.
                if error.sqlstate != QUERY_CANCELED:
                    raise
                lines = session.run(f"EXPLAIN (SETTINGS) {self._case.sql}")
            (directory / f"{self._case.name}.{name}.txt").write_text("\n".join(lines) + "\n")

    def _empty_cache(self) -> None:
        self._sessions[STOCK_ARM].run(_FORGET)
        # Neither arm is to be timed while it reloads its catalog caches.
        for session in self._sessions.values():
            session.explain(self._case.sql, False)

    def _count_warm_ups(self) -> int:
        """The runs that the column cache needs beyond the first, which every arm has."""
        has_scans = custom_nodes(self._sessions[FILTERED_ARM].explain(self._case.sql, False))
        return _WARM_RUN - 2 if has_scans and not self._case.planning_only else 0

    def _run(self, name: str) -> float:
        if self._case.planning_only:
            return float(self._sessions[name].explain(self._case.sql, False, "SUMMARY")["Planning Time"])
        rows, milliseconds = self._sessions[name].timed(self._case.sql)
        self._answers[name].add(tuple(sorted(rows)))
        return milliseconds

    def _time(self, session: Session) -> float:
        return session.timed(self._case.sql)[1]

    def _check_answers(self) -> None:
        if not self._answers[STOCK_ARM]:
            return
        stock, expected = self._sessions[STOCK_ARM], list(min(self._answers[STOCK_ARM]))
        for name, answers in self._answers.items():
            for answer in answers:
                if not same_answer(self._case.sql, stock, expected, list(answer)):
                    self.result.failure = f"{name} returned different rows"

    def _read_plans(self) -> None:
        if not custom_nodes(self._sessions[FILTERED_ARM].explain(self._case.sql, False)):
            self.result.notes.append("no filtered scan")
        if self._case.counters and not self.result.timed_out:
            ours, stock = (
                self._sessions[name].explain(self._case.sql, True, "BUFFERS", "TIMING OFF")
                for name in (FILTERED_ARM, STOCK_ARM)
            )
            self.result.counts = {name: (of(ours), of(stock)) for name, of in self._case.counters.items()}

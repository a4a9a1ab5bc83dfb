"""Runs a query on stock and with the extension, and says whether ours is slow or wrong."""

from __future__ import annotations

import statistics
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import Callable, Sequence

from harness import LOADED, QUERY_CANCELED, HarnessError, Plan, Session, Settings, SqlError, literal

from ..result import FILTERED_ARM, STOCK_ARM
from .cpu import MeteredCluster
from .query import Query
from .schemas import Schema

_RATIO = 0.8
_MARGIN_MS = 0.5
DEFINITION = f"under {_RATIO}x stock's CPU time and by over {_MARGIN_MS} ms"
SLOW = "slow"

# One run can make a slow query look better than it is, so it raises suspicion sooner.
_SUSPECT_RATIO = 0.87
_ROUNDS = 9
# Noise does not make the best of a few runs take twice as long.
_GROSS_RATIO = 0.5
_GROSS_ROUNDS = 3
# Once stock has finished in time, either arm may take this many times the limit.
_PATIENCE = 5


class StockError(HarnessError):
    """The generator made a query that stock rejects."""


@dataclass(frozen=True)
class Run:
    cpu_ms: float
    elapsed_ms: float = 0
    # None if it timed out or failed.
    rows: list[str] | None = None
    error: str = ""


def _cpu_times(runs: list[Run]) -> list[float]:
    """On a busy machine, a run that timed out may have used less than one that finished."""
    return [run.cpu_ms for run in runs if run.rows is not None] or [max(run.cpu_ms for run in runs)]


@dataclass
class Verdict:
    runs: dict[str, list[Run]] = field(default_factory=lambda: {STOCK_ARM: [], FILTERED_ARM: []})
    fault: str = ""

    def times(self, summarise: Callable[[Sequence[float]], float] = min) -> tuple[float, float]:
        """Stock's CPU time, then ours."""
        stock, ours = (summarise(_cpu_times(runs)) for runs in self.runs.values())
        return stock, ours

    def speedup(self) -> float:
        stock, ours = self.times()
        return max(stock, 0.001) / max(ours, 0.001)

    def is_under(self, ratio: float, summarise: Callable[[Sequence[float]], float] = min) -> bool:
        stock, ours = self.times(summarise)
        return stock < ratio * ours and ours - stock > _MARGIN_MS

    @property
    def timed_out(self) -> bool:
        """Did we never finish? Our time is then a lower bound."""
        return all(run.rows is None and not run.error for run in self.runs[FILTERED_ARM])


class Judge:
    """Creates a database of its own."""

    def __init__(self, cluster: MeteredCluster, database: str, filtered: Settings, timeout_ms: int) -> None:
        with cluster.session() as session:
            session.run(f"CREATE DATABASE {database}")
        self._cluster = cluster
        self._connect = partial(cluster.session, database=database)
        self._loaded: Schema = {}
        self._arms: dict[str, Settings] = {STOCK_ARM: {}, FILTERED_ARM: {**LOADED, **filtered}}
        self._timeout_ms = timeout_ms
        self._sessions: dict[str, Session] = {}

    def load(self, schema: Schema) -> None:
        """Tables that are already as the schema has them stay."""
        if schema == self._loaded:
            return
        for session in self._sessions.values():
            session.close()
        with self._connect({"maintenance_work_mem": "256MB"}) as session:
            for name, table in self._loaded.items():
                if table != schema.get(name):
                    session.run(f"DROP TABLE {name} CASCADE")
            for name, table in schema.items():
                if table != self._loaded.get(name):
                    session.run(table.script())
        self._loaded = schema
        self._sessions = {arm: self._connect(settings) for arm, settings in self._arms.items()}
        # Or the first queries would pay for hint bits, catalog caches and mapping the buffers.
        for session in self._sessions.values():
            session.run("SET max_parallel_workers_per_gather = 0;"
                        + "".join(f"SELECT max(v) FROM {name};" for name in schema))

    def is_untouched(self, query: Query) -> bool:
        """Is our plan the same as stock's?"""
        plans = []
        for session in self._sessions.values():
            self._prepare(session, query, self._timeout_ms * _PATIENCE)
            try:
                plans.append(session.run(f"EXPLAIN (COSTS OFF) {query.sql()}"))
            except SqlError:
                return False
        return plans[0] == plans[1]

    def examine(self, query: Query, ours_first: bool = False) -> Verdict | None:
        """None if stock times out. An error on stock is raised."""
        verdict = Verdict()
        if ours_first:
            ours = self._run(self._sessions[FILTERED_ARM], query, self._timeout_ms)
        stock = self._run(self._sessions[STOCK_ARM], query, self._timeout_ms)
        if stock.error:
            raise StockError(stock.error)
        if stock.rows is None:
            return None
        if not ours_first or ours.rows is None:
            ours = self._run(self._sessions[FILTERED_ARM], query, self._timeout_ms * _PATIENCE)
        verdict.runs = {STOCK_ARM: [stock], FILTERED_ARM: [ours]}
        if not self._is_wrong(verdict) and verdict.is_under(_SUSPECT_RATIO):
            self._rerun(verdict, query, self._sessions)
        return verdict

    def confirm(self, query: Query) -> Verdict:
        """Start afresh in new sessions, since a process can be unlucky for life."""
        verdict = Verdict()
        with ExitStack() as cleanup:
            sessions = {
                arm: cleanup.enter_context(self._connect(settings)) for arm, settings in self._arms.items()
            }
            for _ in range(2):
                self._round(verdict, query, sessions)
            if not self._is_wrong(verdict):
                self._rerun(verdict, query, sessions)
        return verdict

    def plan(self, query: Query, analyze: bool) -> Plan:
        """Ours."""
        session = self._sessions[FILTERED_ARM]
        self._prepare(session, query, self._timeout_ms * _PATIENCE)
        try:
            return session.explain(query.sql(), analyze, "TIMING OFF")
        except SqlError as error:
            if error.sqlstate != QUERY_CANCELED or not analyze:
                raise
            return self.plan(query, False)

    def plan_texts(self, query: Query) -> dict[str, str]:
        return {arm: self._plan_text(session, query) for arm, session in self._sessions.items()}

    def _plan_text(self, session: Session, query: Query) -> str:
        self._prepare(session, query, self._timeout_ms * _PATIENCE * 2)
        for explain in ("EXPLAIN (ANALYZE, BUFFERS OFF)", "EXPLAIN"):
            try:
                return "\n".join(session.run(f"{explain} {query.sql()}"))
            except SqlError as error:
                failure = error.message
        return failure

    def _rerun(self, verdict: Verdict, query: Query, sessions: dict[str, Session]) -> None:
        """Take turns until our best run clears us, or there have been too many for it to be bad luck."""
        while (done := len(verdict.runs[STOCK_ARM])) < _ROUNDS:
            if done >= _GROSS_ROUNDS and verdict.is_under(_GROSS_RATIO):
                break
            self._round(verdict, query, sessions)
            if self._is_wrong(verdict) or not verdict.is_under(_RATIO if done >= 3 else _SUSPECT_RATIO):
                return
        # Stock's best may be a fluke, such as a run whose workers came too late to do anything.
        if verdict.is_under(_RATIO) and verdict.is_under(_SUSPECT_RATIO, statistics.median):
            verdict.fault = SLOW

    def _round(self, verdict: Verdict, query: Query, sessions: dict[str, Session]) -> None:
        for arm in list(sessions)[::-1 if len(verdict.runs[STOCK_ARM]) % 2 else 1]:
            verdict.runs[arm].append(self._run(sessions[arm], query, self._timeout_ms * _PATIENCE))

    @staticmethod
    def _is_wrong(verdict: Verdict) -> bool:
        expected = next((run.rows for run in verdict.runs[STOCK_ARM] if run.rows is not None), None)
        for run in verdict.runs[FILTERED_ARM]:
            if run.error:
                verdict.fault = f"error: {run.error}"
            elif None not in (expected, run.rows) and run.rows != expected:
                verdict.fault = "different rows"
        return bool(verdict.fault)

    @staticmethod
    def _prepare(session: Session, query: Query, timeout_ms: int) -> None:
        settings = [*query.settings, ("statement_timeout", timeout_ms)]
        script = "RESET ALL" + "".join(f"\\; SET {name} = {literal(value)}" for name, value in settings)
        try:
            session.run(script)
        except SqlError as error:
            # A timeout that expires after a statement's last check for interrupts cancels the next one.
            if error.sqlstate != QUERY_CANCELED:
                raise
            session.run(script)

    def _run(self, session: Session, query: Query, timeout_ms: int) -> Run:
        self._prepare(session, query, timeout_ms)
        sql, start = query.sql(), self._cluster.cpu_ms(session)
        try:
            rows, elapsed_ms = session.timed(sql)
        except SqlError as error:
            message = "" if error.sqlstate == QUERY_CANCELED else error.message
            return Run(self._cluster.cpu_ms(session) - start, timeout_ms, None, message)
        return Run(self._cluster.cpu_ms(session) - start, elapsed_ms, sorted(rows))

"""What a suite works with: servers that are set up alike for every arm, their sessions and the report."""

from __future__ import annotations

import argparse
import shutil
from contextlib import ExitStack
from fnmatch import fnmatch
from functools import cached_property
from typing import Sequence

from harness import LOADED, Cluster, ConnectionLost, HarnessError, Installation, Session, Settings, SqlError

from .case import Case
from .comparison import Comparison
from .dataset import Dataset, provide
from .duckdb import DuckDB
from .options import check_settings
from .progress import announce
from .report import Report
from .result import AGAINST_ARM, FILTERED_ARM, STOCK_ARM, Result

_TUNING: Settings = {
    "work_mem": "64MB",
    "jit": "off",
    "synchronize_seqscans": "off",
    # These only make loading quicker.
    "wal_level": "minimal",
    "max_wal_senders": 0,
    "max_wal_size": "4GB",
    # For thousands of partitions.
    "max_locks_per_transaction": 256,
}
_DEFAULT_WORKER_PROCESSES = 8


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


class Bench:
    """Nothing is built or started until it is needed, so that a suite can reject bad options at once."""

    def __init__(self, options: argparse.Namespace, cleanup: ExitStack) -> None:
        self.options = options
        self.report = Report(options)
        self.database = "postgres"
        # Departures from PostgreSQL's defaults, which a suite may change before it loads.
        self.tuning = _TUNING
        self._cleanup = cleanup
        self._timeout_ms = max(1, round(options.timeout * 1000)) if options.timeout else 0
        self._sessions: dict[str, Session] = {}
        self._duckdb: DuckDB | None = None

    @cached_property
    def installation(self) -> Installation:
        installation = Installation()
        announce(f"Building for {installation.version}")
        self.report.versions.append(installation.version)
        return self._cleanup.enter_context(installation)

    @cached_property
    def _other_revision(self) -> Settings:
        installation = self.installation
        announce(f"Building {self.options.against}")
        return {"session_preload_libraries": f'"{installation.build_revision(self.options.against)}"'}

    @cached_property
    def cluster(self) -> Cluster:
        cluster = self.start_cluster("main")
        check_settings(cluster, self.options.set)
        return cluster

    def ignore(self, reason: str, *names: str) -> None:
        """Warn of those of these options that were given, since they will have no effect."""
        for name in names:
            if name in self.options.given:
                announce(f"warning: --{name.replace('_', '-')} has no effect: {reason}")

    def start_cluster(self, name: str) -> Cluster:
        processes = max(self.options.workers, _DEFAULT_WORKER_PROCESSES)
        settings = {
            **self.tuning,
            # Nothing may run, or change the statistics, between one arm and the next.
            "autovacuum": "off",
            "shared_buffers": self.options.shared_buffers,
            "max_parallel_workers_per_gather": self.options.workers,
            "max_parallel_workers": processes,
            "max_worker_processes": processes,
            **dict(self.options.server_set),
        }
        directory = self.options.keep and self.options.keep / f"{name}-{self.installation.major}"
        return self._cleanup.enter_context(Cluster(self.installation, settings, directory))

    def load(self, dataset: Dataset) -> None:
        provide(self.cluster, dataset)
        self.database = dataset.database
        workers = self.options.workers
        self.report.title = dataset.name + (f", {workers + 1} processes" if workers else "")
        self.report.title += "".join(f", {name}={value}" for name, value in self.options.server_set)

    def add_duckdb(self) -> None:
        """Run the queries on DuckDB too, if it is on the path, with a copy of the loaded data."""
        if not shutil.which("duckdb"):
            self.ignore("duckdb is not on the path", "no_duckdb")
        elif not self.options.no_duckdb:
            file = (self.options.keep or self.cluster.socket_dir) / f"{self.database}.duckdb"
            with self.cluster.session(database=self.database) as source:
                self._duckdb = DuckDB(file, source, threads=self.options.workers + 1)
            self._cleanup.callback(self._duckdb.close)
            self.report.versions.append(self._duckdb.version)

    def select(self, names: Sequence[str]) -> list[str]:
        """Those that --queries asks for and --skip does not leave out."""
        patterns, skipped = self.options.queries or ["*"], self.options.skip
        for pattern in [*patterns, *skipped]:
            if not any(fnmatch(name, pattern) for name in names):
                raise HarnessError(f"no query matches {pattern}; there are {', '.join(names)}")
        chosen = [name for name in names if _matches(name, patterns) and not _matches(name, skipped)]
        if not chosen:
            raise HarnessError("--skip leaves no query to run")
        return chosen

    def select_cases(self, cases: Sequence[Case]) -> list[Case]:
        names = self.select([case.name for case in cases])
        return [case for case in cases if case.name in names]

    def arms(self, case: Case | None = None) -> dict[str, Settings]:
        """The session settings of each arm. Stock does not load the library at all."""
        case = case or Case("", "")
        common = {"statement_timeout": self._timeout_ms, **case.settings}
        filtered = {**common, **LOADED, **dict(self.options.set)}
        arms: dict[str, Settings] = {STOCK_ARM: {**common, **case.stock_settings}, FILTERED_ARM: filtered}
        if self.options.against:
            arms[AGAINST_ARM] = {**filtered, **self._other_revision}
        if not self.options.no_variants:
            arms.update({name: {**filtered, **settings} for name, settings in case.variants.items()})
        return arms

    def session(self, settings: Settings) -> Session:
        """Sessions are reused, since a new process pays a page fault for each buffer that it first reads."""
        key = repr((self.database, settings))
        if key not in self._sessions or self._sessions[key].closed:
            self._sessions[key] = self.cluster.session(settings, self.database)
        return self._sessions[key]

    def compare(self, case: Case) -> Result:
        arms = self.arms(case)
        comparison = Comparison(case, {name: self.session(arm) for name, arm in arms.items()})
        try:
            comparison.measure(self.options.runs, self._timeout_ms, self._duckdb if case.in_mean else None)
            if self.options.cold and not comparison.result.timed_out:
                comparison.measure_warming(self.options.runs, self._timeout_ms)
            if case.never_slower:
                comparison.judge(self._timeout_ms, lambda arm: self.cluster.session(arms[arm], self.database))
            if self.options.plans:
                comparison.save_plans(self.options.plans)
        except SqlError as error:
            comparison.result.failure = error.message
        except ConnectionLost as error:
            log = self.cluster.log_path.read_text(errors="replace")[-2000:]
            raise HarnessError(f"{case.name} lost its connection: {error}\nServer log:\n{log}") from error
        self.report.add(comparison.result)
        return comparison.result

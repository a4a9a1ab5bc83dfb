"""Runs many cases, on one cluster per job."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Callable, Iterator, Optional

from harness import Cluster, HarnessError, Installation

from .compare import Verdict, compare
from .dice import Dice
from .schema import random_schema
from .scripts import reproducer
from .server import CLUSTER_SETTINGS, SESSION_SETTINGS, Server
from .settings import Settings, planner_settings
from .statements import Case, random_case

# Making a schema costs as much as about fifty queries.
QUERIES_PER_SCHEMA = 300


@dataclass(frozen=True)
class Options:
    seed: int
    numbers: range
    jobs: int = 1
    max_failures: int = 3
    # Plans are read for one query in this many, since that takes a third run.
    explain_every: int = 1
    # Compare stock with stock under other planner settings, to check that the queries are deterministic.
    self_check: bool = False


@dataclass(frozen=True)
class Failure:
    seed: int
    number: int
    reason: str
    reproducer: str

    def __str__(self) -> str:
        reason = "".join(f"-- {line}\n" for line in self.reason.splitlines())
        return (f"-- Seed {self.seed}, query {self.number}. Run this with psql on a throwaway cluster.\n"
                f"{self.reproducer}{reason}"
                f"-- Replay: test/fuzz --seed {self.seed} --only {self.number}\n")


@dataclass
class Results:
    queries: int = 0
    explained: int = 0
    observed: Counter[str] = field(default_factory=Counter)
    stock_errors: Counter[str] = field(default_factory=Counter)
    failures: list[Failure] = field(default_factory=list)


class Campaign:
    """`on_query` is told of every query, by one thread at a time."""

    def __init__(self, installation: Installation, options: Options,
                 on_query: Callable[[Results, Optional[Failure]], None] = lambda *_: None) -> None:
        self._installation = installation
        self._options = options
        self._on_query = on_query
        self._results = Results()
        self._lock = threading.Lock()
        self._stop = threading.Event()
        first, last = options.numbers[0], options.numbers[-1]
        self._schemas = range(first // QUERIES_PER_SCHEMA, last // QUERIES_PER_SCHEMA + 1)

    def run(self) -> Results:
        waiting = iter(self._schemas)
        # Threads suffice: they mostly wait for their servers. A crash stops a whole cluster, hence one each.
        with ThreadPoolExecutor(self._options.jobs) as pool:
            try:
                for job in [pool.submit(self._job, waiting) for _ in self._schemas[:self._options.jobs]]:
                    job.result()
            finally:
                self._stop.set()
        return self._results

    def _job(self, waiting: Iterator[int]) -> None:
        try:
            with Cluster(self._installation, CLUSTER_SETTINGS) as cluster:
                server = Server(cluster, load=not self._options.self_check)
                for index in waiting:
                    if not self._stop.is_set():
                        self._run_schema(server, index)
        except BaseException:
            self._stop.set()
            raise

    def _run_schema(self, server: Server, index: int) -> None:
        options = self._options
        try:
            server.install(random_schema(Dice(f"{options.seed} schema {index}"), server.features))
        except HarnessError as error:
            raise HarnessError(f"cannot make schema {index} of seed {options.seed}: {error}") from error
        for number in range(index * QUERIES_PER_SCHEMA, (index + 1) * QUERIES_PER_SCHEMA):
            if number in options.numbers and not self._stop.is_set():
                self._run_query(server, number)

    def _run_query(self, server: Server, number: int) -> None:
        options = self._options
        dice = Dice(f"{options.seed} query {number}")
        case = random_case(dice, server.schema)
        other = self._other_settings(dice, server, case)
        explain = (number - options.numbers[0]) % options.explain_every == 0
        verdict = compare(server, case, other, explain)
        failure = None
        if verdict.failure:
            sql = reproducer(server.schema, case, SESSION_SETTINGS, other, load=not options.self_check)
            failure = Failure(options.seed, number, verdict.failure, sql)
        self._record(verdict, explain, failure)

    def _other_settings(self, dice: Dice, server: Server, case: Case) -> Settings:
        if not self._options.self_check:
            return {**case.planner, **server.supported(case.filters)}
        if not case.plan_independent:
            return case.planner
        meaning = ("timezone", "role")
        plan = planner_settings(dice, pairs=float("inf"), parallel=dice.chance(0.1))
        return {**{name: value for name, value in plan.items() if name not in meaning},
                **{name: value for name, value in case.planner.items() if name in meaning}}

    def _record(self, verdict: Verdict, explained: bool, failure: Optional[Failure]) -> None:
        with self._lock:
            # An interrupt reaches psql too, and what that causes is no finding.
            if self._stop.is_set():
                return
            results = self._results
            results.queries += 1
            results.explained += explained
            results.observed.update(verdict.observed)
            if verdict.stock_error:
                results.stock_errors[verdict.stock_error] += 1
            if failure:
                results.failures.append(failure)
            if len(results.failures) >= self._options.max_failures:
                self._stop.set()
            self._on_query(results, failure)

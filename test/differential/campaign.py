"""Runs many cases, on one cluster per job."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import Callable, Iterator, Optional

from harness import Cluster, HarnessError, Installation
from support.replication import STANDBY_SETTINGS

from .compare import Verdict, compare
from .dice import Dice
from .race import QUERIES_PER_RACE, Race
from .schema import indexed_schema, random_schema
from .scripts import reproducer
from .server import CLUSTER_SETTINGS, SESSION_SETTINGS, Server
from .settings import Settings, meaning_of, planner_settings
from .statements import Case, aggregate_case, random_case

# Making a schema costs as much as about fifty queries.
QUERIES_PER_SCHEMA = 300

# Nothing else runs; an old snapshot while others write; the same on a hot standby.
QUIET, SNAPSHOT, STANDBY = MODES = ("quiet", "snapshot", "standby")


@dataclass(frozen=True)
class Options:
    seed: int
    numbers: range
    jobs: int = 1
    max_failures: int = 3
    # Plans are read for one query in this many, since that takes another run.
    explain_every: int = 1
    # Compare stock with stock under other planner settings, to check that the queries are deterministic.
    self_check: bool = False
    mode: str = QUIET
    only_aggregates: bool = False


@dataclass(frozen=True)
class Failure:
    seed: int
    number: int
    reason: str
    reproducer: str
    mode: str = QUIET
    only_aggregates: bool = False

    def __str__(self) -> str:
        reason = "".join(f"-- {line}\n" for line in self.reason.splitlines())
        use, mode = "Run this with psql on a throwaway cluster.", ""
        if self.mode != QUIET:
            use, mode = "This took several sessions.", f" --mode {self.mode}"
        mode += " --aggregates" * self.only_aggregates
        return (f"-- Seed {self.seed}, query {self.number}. {use}\n{self.reproducer}{reason}"
                f"-- Replay: test/fuzz{mode} --seed {self.seed} --only {self.number}\n")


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
        self._per_schema = QUERIES_PER_SCHEMA if options.mode == QUIET else QUERIES_PER_RACE
        self._schemas = range(first // self._per_schema, last // self._per_schema + 1)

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
            with ExitStack() as stack:
                cluster = stack.enter_context(Cluster(self._installation, CLUSTER_SETTINGS))
                standby = None
                if self._options.mode == STANDBY:
                    settings = {**CLUSTER_SETTINGS, **STANDBY_SETTINGS}
                    standby = stack.enter_context(Cluster(self._installation, settings, primary=cluster))
                server = Server(cluster, not self._options.self_check, standby)
                for index in waiting:
                    if not self._stop.is_set():
                        self._run_schema(server, index)
        except BaseException:
            self._stop.set()
            raise

    def _run_schema(self, server: Server, index: int) -> None:
        options = self._options
        make_schema = random_schema if options.mode == QUIET else indexed_schema
        try:
            server.install(make_schema(Dice(f"{options.seed} schema {index}"), server.features))
        except HarnessError as error:
            raise HarnessError(f"cannot make schema {index} of seed {options.seed}: {error}") from error
        numbers = range(index * self._per_schema, (index + 1) * self._per_schema)
        if options.mode != QUIET:
            self._run_race(server, numbers)
            return
        for number in numbers:
            if number in options.numbers and not self._stop.is_set():
                self._run_query(server, number)

    def _run_race(self, server: Server, numbers: range) -> None:
        """Each query finds what those before it left, so a replay runs them too."""
        options = self._options
        with Race(server, partial(self._other_settings, server)) as race:
            for number in numbers:
                if number > options.numbers[-1] or self._stop.is_set() or race.crashed:
                    break
                explain = number % options.explain_every == 0
                verdict = race.step(Dice(f"{options.seed} query {number}"), explain)
                failure = None
                if verdict.failure:
                    failure = Failure(options.seed, number, verdict.failure, race.history(), options.mode)
                if number in options.numbers or race.crashed:
                    self._record(verdict, explain, failure)

    def _run_query(self, server: Server, number: int) -> None:
        options = self._options
        dice = Dice(f"{options.seed} query {number}")
        case = (aggregate_case if options.only_aggregates else random_case)(dice, server.schema)
        other = self._other_settings(server, dice, case)
        explain = (number - options.numbers[0]) % options.explain_every == 0
        verdict = compare(server, case, other, explain)
        failure = None
        if verdict.failure:
            sql = reproducer(server.schema, case, SESSION_SETTINGS, other, load=not options.self_check)
            failure = Failure(options.seed, number, verdict.failure, sql, QUIET, options.only_aggregates)
        self._record(verdict, explain, failure)

    def _other_settings(self, server: Server, dice: Dice, case: Case) -> Settings:
        if not self._options.self_check:
            return {**case.planner, **server.supported(case.filters)}
        if not case.plan_independent:
            return case.planner
        plan = planner_settings(dice, pairs=float("inf"), parallel=dice.chance(0.1))
        return {**{name: value for name, value in plan.items() if name not in meaning_of(plan)},
                **meaning_of(case.planner)}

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

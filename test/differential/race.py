"""Runs cases under an old snapshot, while other sessions change the tables and their indexes.

One session exports the snapshot and locks nothing; each run of a case imports it. The others act before a
case, while it waits at a gate, or alongside it. Only the last depends on timing.

The reference is stock PostgreSQL without index scans, because its own can lose rows that an old snapshot
sees: through a BRIN summary made after a heap-only update, or an index built concurrently under a standby.
The compared run must equal the reference, unless stock with the same settings does not either.
"""

from __future__ import annotations

from collections import Counter
from contextlib import ExitStack
from typing import Callable, Optional, Union

from harness import NULL, QUERY_CANCELED, STOCK, ConnectionLost, Session, SqlError
from support.gate import GATE_DDL, held_at_gate

from .compare import (
    ALLOWED_ERROR, NON_EMPTY, STOCK_ERROR, STOCK_WRONG, Verdict, difference, explain_case, run_case,
)
from .dice import Dice
from .disturbances import any_table, background, disturbance, repair, write
from .evidence import effects
from .model import Table
from .scripts import AFTER_ERROR, DATABASE, END_TRANSACTION, begin, script
from .server import Server
from .settings import PREFIX, Settings, compared_runs, meaning_of
from .statements import Case, reading_case

# Writes wear away the order of the keys, and with it the blocks to skip.
QUERIES_PER_RACE = 100
_QUERIES_PER_SNAPSHOT = 20

AFTER = "ran after others had acted"
PAUSED = "waited half-way while others acted"
ALONGSIDE = "ran alongside a writer and VACUUM"
CIRCUMSTANCES = (AFTER, PAUSED, ALONGSIDE)

_WITHOUT_INDEXES: Settings = {
    "enable_indexscan": "off", "enable_indexonlyscan": "off", "enable_bitmapscan": "off",
    "max_parallel_workers_per_gather": 0,
}
# Whoever is in a writer's way stays there until the writer is done, so any wait may as well end at once.
# A concurrent build or drop that gives up leaves an invalid index, as one that is still waiting has.
# The statement timeout ends VACUUM's wait for a pin.
_WRITER: Settings = {"lock_timeout": "1ms", "statement_timeout": "5s"}
_GAVE_UP = ("55P03", QUERY_CANCELED)
# Any query on a standby may hold a lock or pin that replay wants, and then wait at the gate or for replay.
_DEADLOCK_WITH_REPLAY = ("40P01", "40001")

Outcome = Union[list[str], SqlError]


class Race:
    """`other_settings` gives all the settings of a case's compared run."""

    def __init__(self, server: Server, other_settings: Callable[[Dice, Case], Settings]) -> None:
        self._server = server
        self._other_settings = other_settings
        self._steps = 0
        self._history: list[str] = []
        self._last_case = ""
        self.crashed = False

    def __enter__(self) -> Race:
        server = self._server
        with ExitStack() as stack:
            self._writer, self._straggler = (
                stack.enter_context(server.cluster.session(_WRITER, DATABASE)) for _ in range(2))
            self._writer.run(script(GATE_DDL))
            self._holder, self._keeper = (
                stack.enter_context(server.read_from.session(STOCK, DATABASE)) for _ in range(2))
            self._sessions = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._sessions.close()

    def history(self) -> str:
        """What was done since the snapshot before this one ended, and the last case."""
        return "".join(self._history) + "-- The compared session:\n" + self._last_case

    def step(self, dice: Dice, explain: bool) -> Verdict:
        try:
            if self._steps % _QUERIES_PER_SNAPSHOT == 0:
                self._renew_snapshot(dice)
            self._steps += 1
            return self._compare(dice, explain)
        except ConnectionLost as error:
            self.crashed = True
            return Verdict(failure=f"a session crashed: {error}\n{self._server.recover()}")

    def _renew_snapshot(self, dice: Dice) -> None:
        schema, replication = self._server.schema, self._server.replication
        self._history.clear()
        self._holder.run("ROLLBACK")
        self._act(self._writer, repair(dice, schema))
        self._disturb(dice, any_table(dice, schema), alone=True)
        # To the snapshot this transaction is in progress, however it ends.
        self._act(self._straggler, f"BEGIN; {write(dice, any_table(dice, schema))}")
        self._catch_up()
        self._snapshot = self._holder.value(
            "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_export_snapshot()")
        self._history.append(f"-- Snapshot {self._snapshot} is exported.\n")
        if replication:
            replication.report_snapshots()
        self._act(self._straggler, dice.choice(["COMMIT", "COMMIT", "ROLLBACK"]))
        for table in schema.facts:
            self._act(self._writer, write(dice, table))
        self._catch_up()

    def _compare(self, dice: Dice, explain: bool) -> Verdict:
        server = self._server
        when = dice.weighted({AFTER: 6, PAUSED: 3, ALONGSIDE: 1})
        case = reading_case(dice, server.schema, pause=when == PAUSED)
        other = self._other_settings(dice, case)
        text = " ".join(case.prepare + case.statements)
        read = [table for table in server.schema.facts if f"{table.name} t" in text]
        table = dice.choice(read) if read and dice.chance(0.85) else any_table(dice, server.schema)
        if when == AFTER and dice.chance(0.5):
            self._disturb(dice, table, alone=True)
            self._catch_up()

        try:
            expected = run_case(server.stock, case, {**meaning_of(case.planner), **_WITHOUT_INDEXES},
                                case.statements, self._snapshot)
        except SqlError as error:
            if error.sqlstate != QUERY_CANCELED:
                return Verdict(failure=f"stock cannot run the query: {error}\n{text}")
            return Verdict({STOCK_ERROR}, stock_error=error.message)
        if failure := self._fill_cache(case, other, expected):
            return Verdict(failure=failure)
        stock, actual = self._run_both(dice, case, other, when, table)
        if (server.replication and when != AFTER and isinstance(actual, SqlError)
                and actual.sqlstate in _DEADLOCK_WITH_REPLAY):
            return Verdict({when, ALLOWED_ERROR})
        verdict = _judge(expected, stock, actual)
        verdict.observed.add(when)
        if not verdict.failure and "WARNING" in server.compared.messages:
            verdict.failure = server.compared.messages
        if explain and not verdict.failure and not verdict.stock_error:
            try:
                verdict.observed |= effects(explain_case(server.compared, case, other, self._snapshot), other)
            except SqlError as error:
                verdict.failure = f"an error under EXPLAIN ANALYZE: {error}"
        return verdict

    def _fill_cache(self, case: Case, other: Settings, expected: list[str]) -> Optional[str]:
        """Without indexes, as the reference is. Returns what went wrong, if anything did."""
        for settings in compared_runs(other)[:-1]:
            self._last_case = self._script(case, {**_without_planner(settings), **_WITHOUT_INDEXES})
            self._server.compared.send(self._last_case)
            actual = _receive(self._server.compared)
            if failure := _judge(expected, expected, actual).failure:
                return failure
        return None

    def _run_both(self, dice: Dice, case: Case, other: Settings, when: str, table: Table) -> list[Outcome]:
        """Stock and the compared run go through the same events."""
        server = self._server
        scripts = {server.stock: self._script(case, case.planner), server.compared: self._script(case, other)}
        self._last_case = scripts[server.compared]
        if when == PAUSED:
            # The gate must not use up stock's time.
            scripts[server.stock] = (f"SET statement_timeout = '20s';\n{scripts[server.stock]}"
                                     "RESET statement_timeout;\n")
            with held_at_gate(self._keeper, scripts):
                self._history.append("-- A query waits at the gate.\n")
                self._disturb(dice, table, alone=False)
                self._catch_up(or_conflict=True)
                self._history.append("-- The gate opens.\n")
        else:
            if when == ALONGSIDE:
                sql = background(dice, table)
                self._history.append(f"-- Alongside a query:\n{sql}")
                self._writer.send(sql)
            for session, sql in scripts.items():
                session.send(sql)
        outcomes = [_receive(session) for session in scripts]
        if when == ALONGSIDE:
            self._finish(self._writer)
        if when != AFTER:
            self._catch_up()
        return outcomes

    def _script(self, case: Case, settings: Settings) -> str:
        old = begin(settings, self._snapshot)
        if not case.warm_up:
            return script([old, *case.prepare, *case.statements, END_TRANSACTION])
        # The plan is made under a new snapshot, and reused under the old one.
        warm_up = "".join(f"{sql} \\g /dev/null\n" for sql in case.warm_up)
        return (script([begin(settings), *case.prepare]) + warm_up
                + script(["ROLLBACK", old, *case.statements, END_TRANSACTION]))

    def _disturb(self, dice: Dice, table: Table, alone: bool) -> None:
        for sql in disturbance(dice, table, alone):
            self._act(self._writer, sql)

    def _act(self, session: Session, sql: str) -> None:
        self._history.append("-- Another writer:\n" * (session is self._straggler) + f"{sql};\n")
        session.send(sql)
        self._finish(session)

    def _finish(self, session: Session) -> None:
        try:
            session.receive()
        except SqlError as error:
            if error.sqlstate not in _GAVE_UP:
                raise
            self._history.append(f"-- That ended early: {error.message}\n")
            session.run("ROLLBACK")

    def _catch_up(self, or_conflict: bool = False) -> None:
        if self._server.replication:
            self._server.replication.catch_up(or_conflict)


def _without_planner(settings: Settings) -> Settings:
    """With index scans off, the planner's other settings might leave only very slow plans."""
    return {**meaning_of(settings), **{name: v for name, v in settings.items() if name.startswith(PREFIX)}}


def _receive(session: Session) -> Outcome:
    try:
        return session.receive()[0]
    except SqlError as error:
        session.run(script([*AFTER_ERROR, "RESET statement_timeout"]))
        return error


def _judge(expected: list[str], stock: Outcome, actual: Outcome) -> Verdict:
    verdict = Verdict({NON_EMPTY} if any(row not in (NULL, "0") for row in expected) else set())
    if isinstance(stock, SqlError):
        verdict.observed.add(STOCK_ERROR)
        verdict.stock_error = stock.message
    elif Counter(stock) != Counter(expected):
        verdict.observed.add(STOCK_WRONG)

    if isinstance(actual, SqlError):
        if not verdict.stock_error:
            verdict.failure = f"an error that stock does not raise: {actual}"
    elif Counter(actual) != Counter(expected) and STOCK_WRONG not in verdict.observed:
        verdict.failure = difference(expected, actual)
    return verdict

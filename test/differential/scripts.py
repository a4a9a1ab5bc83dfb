"""Cases and schemas as psql scripts. A reproducer is made of the same text that the tester ran."""

import re
from typing import Iterable, Optional, Sequence

from harness import literal

from .foreign import REMOTE_DATABASE
from .model import Schema
from .settings import Settings, compared_runs
from .statements import Case

DATABASE = "fuzz_local"

RECREATE_DATABASES = [statement for name in (DATABASE, REMOTE_DATABASE)
                      for statement in (f"DROP DATABASE IF EXISTS {name} WITH (FORCE)",
                                        f"CREATE DATABASE {name}")]
END_TRANSACTION = "ROLLBACK \\; DEALLOCATE ALL"
AFTER_ERROR = ["ROLLBACK", "BEGIN", END_TRANSACTION]


def script(statements: Iterable[str]) -> str:
    return "".join(f"{statement};\n" for statement in statements)


def begin(settings: Settings, snapshot: Optional[str] = None) -> str:
    start = ["BEGIN"]
    if snapshot:
        start = ["BEGIN ISOLATION LEVEL REPEATABLE READ", f"SET TRANSACTION SNAPSHOT {literal(snapshot)}"]
    # Joined by "\;", psql sends these in one round trip.
    return " \\; ".join([*start, *(f"SET LOCAL {name} = {literal(v)}" for name, v in settings.items())])


def transaction(case: Case, settings: Settings, statements: Sequence[str],
                snapshot: Optional[str] = None) -> str:
    return script([begin(settings, snapshot), *case.prepare, *statements, END_TRANSACTION])


def reproducer(schema: Schema, case: Case, server: Settings, other: Settings, load: bool) -> str:
    """A script for psql that runs the case on stock PostgreSQL, and then with the settings `other`."""
    needed = _needed_by(schema, case)
    connect = (f"\\connect {DATABASE}\n" + script(f"SET {name} = {literal(v)}" for name, v in server.items())
               + script(needed.session_ddl))
    return (script(RECREATE_DATABASES)
            + script(f"ALTER DATABASE {name} SET timezone = 'UTC'" for name in (DATABASE, REMOTE_DATABASE))
            + f"\\connect {REMOTE_DATABASE}\n" + script(needed.remote_ddl)
            + f"\\connect {DATABASE}\n" + script(needed.ddl)
            + "\\echo stock\n" + connect + transaction(case, case.planner, case.statements)
            + "\\echo compared\n" + "LOAD 'runtime_filter';\n" * load
            + "".join(transaction(case, settings, case.statements) for settings in compared_runs(other)))


def _needed_by(schema: Schema, case: Case) -> Schema:
    """The schema without the statements that make tables which the case does not read."""
    names = "|".join(table.name for table in schema.facts + schema.dimensions + schema.targets)
    # Partitions, children and the tables behind views are named after their owners.
    mention = re.compile(rf"\b({names})(?:_source)?(?:_\d+)*\b")
    tables = set(mention.findall(" ".join(case.prepare + case.statements)))

    def kept(ddl: list[str]) -> list[str]:
        return [sql for sql in ddl if not (first := mention.search(sql)) or first[1] in tables]

    # A policy may read a further table.
    tables.update(mention.findall(" ".join(kept(schema.ddl))))
    return Schema(schema.domains, remote_ddl=kept(schema.remote_ddl), ddl=kept(schema.ddl),
                  session_ddl=kept(schema.session_ddl))

"""DuckDB as a yardstick: one persistent process, on a copy of PostgreSQL's tables."""

from __future__ import annotations

import argparse
import re
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from harness import HarnessError, Session, literal, run_command

from .dataset import columns_by_table
from .progress import announce

_PROGRAM = ["duckdb", "-init", "/dev/null", "-batch", "-list", "-noheader"]
_DONE = "-- done"
_ERROR = re.compile(r"[A-Za-z ]*Error: ")
_ENUMS = """
    SELECT format('CREATE TYPE %s AS ENUM (%s);', enumtypid::regtype,
                  string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder))
    FROM pg_enum GROUP BY enumtypid"""


def add_duckdb_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-duckdb", action="store_true", help="leave DuckDB out even if it is on the path")


def _copy_tables(source: Session, file: Path) -> None:
    announce("Copying the data to DuckDB")
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        csv, unfinished = literal(Path(scratch, "table.csv")), Path(scratch, file.name)
        run_command([*_PROGRAM, "-bail", unfinished], input="\n".join(source.run(_ENUMS)))
        for table, columns in columns_by_table(source).items():
            # DuckDB has no blank-padded type, and the cast drops the padding.
            values = ", ".join(f"{name}::text" for name, _ in columns)
            source.run(f"\\copy (SELECT {values} FROM {table}) TO {csv} (FORMAT csv)")
            definitions = ", ".join(f"{name} {kind.replace('jsonb', 'json')}" for name, kind in columns)
            run_command([*_PROGRAM, "-bail", unfinished], input=f"""
                CREATE TABLE {table} ({definitions});
                COPY {table} FROM {csv} (FORMAT csv, ESCAPE '"', HEADER false, AUTO_DETECT false);""")
        unfinished.rename(file)


class DuckDB:
    def __init__(self, file: Path, source: Session, threads: int) -> None:
        if not file.exists():
            _copy_tables(source, file)
        self._process = subprocess.Popen(
            [*_PROGRAM, "-readonly", str(file)],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
        )
        self._run(f".bail off\nSET threads = {threads}; SET integer_division = true")
        self.version = f"DuckDB {self._run('SELECT version()')[-1]}"

    def close(self) -> None:
        self._process.kill()
        with suppress(BrokenPipeError):
            self._process.communicate()

    def count_rows(self, sql: str) -> int | None:
        """None if DuckDB rejects the query."""
        lines = self._run(sql)
        return None if lines and _ERROR.match(lines[0]) else len(lines)

    def time(self, sql: str) -> float:
        """Timed from outside, since its own timer counts whole milliseconds."""
        start = time.perf_counter()
        self._run(sql)
        return (time.perf_counter() - start) * 1000

    def _run(self, sql: str) -> list[str]:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(f"{sql};\n.print {_DONE}\n")
        self._process.stdin.flush()
        lines: list[str] = []
        for line in self._process.stdout:
            if line == f"{_DONE}\n":
                return lines
            lines.append(line.rstrip("\n"))
        raise HarnessError("\n".join(["duckdb ended unexpectedly; --no-duckdb leaves it out", *lines]))

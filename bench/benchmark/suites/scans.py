"""Selective scans of a table that has no index, with no join."""

import argparse

from ..bench import Bench
from ..case import Case
from ..dataset import generated
from ..duckdb import add_duckdb_option

_CONDITIONS = {
    "integer": "account_id = 42",
    "list": "account_id IN (3, 14, 159, 265, 358, 979, 3238, 4626, 4338, 3279, 502, 884)",
    "numeric": "amount BETWEEN 100 AND 110",
    "float": "fee > 9.9",
    "recent": "created_at > now() - interval '10 day'",
    "string": "status = 'failed'",
    "prefix": "reference LIKE 'PAY-12%'",
    "uuid": "token = md5('7')::uuid",
    # Without the cast, DuckDB would compare the labels as strings.
    "enum": "channel > 'store'::channel AND amount > 500",
    "null-or-boolean": "(deleted_at IS NOT NULL OR is_disputed)",
}
_SUM = "SELECT count(*), sum(amount) FROM payment WHERE "
_CASES = [
    *(Case(name, _SUM + condition) for name, condition in _CONDITIONS.items()),
    # The planner expects one row in 200.
    Case("passes-all", _SUM + "created_at BETWEEN (SELECT timestamptz '-infinity') AND (SELECT now())",
         in_mean=False),
]


def add_options(parser: argparse.ArgumentParser) -> None:
    add_duckdb_option(parser)


def run(bench: Bench) -> None:
    cases = bench.select_cases(_CASES)
    bench.load(generated("scans", bench.options.scale))
    bench.add_duckdb()
    for case in cases:
        bench.compare(case)

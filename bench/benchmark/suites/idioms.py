"""The help desk's reports that join by dates, ranges, subqueries, top-N and CTEs."""

from ..bench import Bench
from ..case import Case
from ..dataset import named_queries
from . import app

add_options = app.add_options


def cases() -> list[Case]:
    return [Case(name, sql, never_slower=True) for name, sql in named_queries("idioms_queries").items()]


def run(bench: Bench) -> None:
    app.compare(bench, cases())

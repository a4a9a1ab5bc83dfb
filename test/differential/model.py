"""Tables as the query generator sees them.

Besides its keys every table has `id` (unique), `g` and `h` (tags from 0 to 9) and `v` (a payload).
"""

from dataclasses import dataclass, field
from typing import Mapping, Optional

from .keys import Domain, KeyType

TAGS = 10

ANY_INDEX: Mapping[str, float] = {"brin": 4, "btree": 4.5, "hash": 1.5}


@dataclass(frozen=True)
class Column:
    name: str
    domain: Domain
    type: KeyType
    nullable: bool
    # Aligned keys of a row have the same number, so a join on several of them still finds matches.
    aligned: bool
    # SQL for the value in row `i`.
    value: str


@dataclass
class Table:
    name: str
    rows: int
    keys: list[Column]
    # Keys that partitions or indexes are on, which joins should favour.
    favoured: list[Column] = field(default_factory=list)
    # How likely each kind of index is.
    index_methods: Mapping[str, float] = field(default_factory=lambda: ANY_INDEX)
    # Expression templates that partitions are on, by column name.
    expressions: dict[str, str] = field(default_factory=dict)
    # Whether ctid and tableoid are the same in every session.
    system_columns: bool = False
    foreign: bool = False
    # Declared unlike its remote table: results then depend on which conditions the plan sends there.
    mismatched: bool = False


@dataclass(frozen=True)
class Measure:
    """A column that is there for conditions, not for joins."""

    name: str
    type: str


@dataclass
class Schema:
    domains: list[Domain]
    facts: list[Table] = field(default_factory=list)
    dimensions: list[Table] = field(default_factory=list)
    # Only these are written to, so the dead rows of one query do not change the plans of most others.
    targets: list[Table] = field(default_factory=list)
    # A dimension with an index on every key.
    lookup: Optional[Table] = None
    measures: list[Measure] = field(default_factory=list)
    # The tables that hold the events of timeline.py.
    timelines: list[str] = field(default_factory=list)
    remote_ddl: list[str] = field(default_factory=list)
    ddl: list[str] = field(default_factory=list)
    # Temporary tables, which each session must make for itself.
    session_ddl: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Features:
    """What the server under test can do."""

    icu: bool
    postgres_fdw: bool

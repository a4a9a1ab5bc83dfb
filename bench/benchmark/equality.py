"""Decides whether two answers to a query are both right, allowing only for what SQL leaves open."""

import math
import re
from collections import Counter

from harness import NULL, Session, SqlError

_FINAL_LIMIT = re.compile(r"\blimit\s+(\d+)\s*$", re.IGNORECASE)
_SYNTAX_ERROR = "42601"
# Adding floats in another order changes the last digits. Numerics are exact, and get no allowance.
_TOLERANCES = {"real": 1e-4, "double precision": 1e-10}


def same_answer(sql: str, stock: Session, expected: list[str], actual: list[str]) -> bool:
    if len(expected) != len(actual):
        return False
    if Counter(expected) == Counter(actual):
        return True
    tolerances = [_TOLERANCES.get(row.rpartition("|")[2], 0.0) for row in stock.run(f"{sql} \\gdesc")]
    if _contains(expected, actual, tolerances):
        return True
    if not (limit := _FINAL_LIMIT.search(sql)):
        return False
    # LIMIT may choose among the rows that tie for last place, and nothing else.
    unlimited = sql[:limit.start()]
    candidates = _with_ties(stock, unlimited, int(limit[1]))
    return (
        len(candidates) > len(actual)
        and _contains(candidates, actual, tolerances)
        and _contains(actual, _before_last_tie(stock, unlimited, int(limit[1])), tolerances)
    )


def _before_last_tie(session: Session, unlimited: str, limit: int) -> list[str]:
    """The rows that every right answer has: the longest run of whole ties within the limit, by bisection."""
    certain: list[str] = []
    too_many = limit
    while len(certain) + 1 < too_many:
        middle = (len(certain) + too_many) // 2
        rows = _with_ties(session, unlimited, middle)
        if len(rows) > limit:
            too_many = middle
        else:
            certain = rows
    return certain


def _with_ties(session: Session, unlimited: str, limit: int) -> list[str]:
    # Without its limit, a query that just met the timeout may not.
    session.run("SET statement_timeout = 0")
    try:
        return session.run(f"{unlimited} FETCH FIRST {limit} ROWS WITH TIES")
    except SqlError as error:
        if error.sqlstate != _SYNTAX_ERROR:
            raise
        # There is no ORDER BY, so all rows are tied.
        return session.run(unlimited)
    finally:
        session.run("RESET statement_timeout")


def _contains(whole: list[str], part: list[str], tolerances: list[float]) -> bool:
    """Multiset inclusion."""
    spare = list((Counter(whole) - Counter(part)).elements())
    for row in (Counter(part) - Counter(whole)).elements():
        match = next((other for other in spare if _close(row, other, tolerances)), None)
        if match is None:
            return False
        spare.remove(match)
    return True


def _close(row: str, other: str, tolerances: list[float]) -> bool:
    left, right = row.split("|"), other.split("|")
    return len(left) == len(right) == len(tolerances) and all(
        a == b or (tolerance and NULL not in (a, b) and math.isclose(float(a), float(b), rel_tol=tolerance))
        for a, b, tolerance in zip(left, right, tolerances)
    )

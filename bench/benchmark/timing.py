"""Interleaves the arms of a comparison, so that a busy or throttled machine slows them alike."""

from typing import Callable, Mapping

from harness import QUERY_CANCELED, SqlError

from .progress import status
from .result import AGAINST_ARM, FILTERED_ARM, STOCK_ARM, Result

# Runs the query once and returns the milliseconds taken.
Arm = Callable[[], float]

# A first run this long is too dear to throw away, unless the column cache has yet to warm.
_LONG_MS = 2000
# Queries this short are noisy, and cheap to repeat.
_SHORT_MS = 20
_SHORT_REPEATS = 10
# A speed-up below this is believed only after more runs.
_SUSPECT = 0.9
_CONFIRMING_RUNS = 6


def interleave(result: Result, arms: Mapping[str, Arm], runs: int, timeout_ms: float = 0,
               warm_ups: int = 0) -> None:
    """Fill in the result's samples. After the first round, the filtered arm has so many untimed runs."""
    result.samples = {name: [] for name in arms}
    run_rounds(result, arms, 1, timeout_ms)
    if STOCK_ARM in result.timed_out:
        return
    first = [result.samples[name][0] for name in (STOCK_ARM, FILTERED_ARM)]
    if min(first) < _LONG_MS:
        for name in arms.keys() - result.timed_out:
            result.samples[name].clear()
    if warm_ups and FILTERED_ARM not in result.timed_out:
        kept = len(result.samples[FILTERED_ARM])
        for _ in range(warm_ups + kept):
            add_sample(result, FILTERED_ARM, arms[FILTERED_ARM], timeout_ms, result.samples[FILTERED_ARM])
        if FILTERED_ARM not in result.timed_out:
            result.samples[FILTERED_ARM] = result.samples[FILTERED_ARM][-1:] * kept
    rounds = runs * (_SHORT_REPEATS if max(first) < _SHORT_MS else 1)
    run_rounds(result, arms, rounds - len(result.samples[STOCK_ARM]), timeout_ms)
    least = min(result.speedup(FILTERED_ARM, baseline) or 1 for baseline in (STOCK_ARM, AGAINST_ARM))
    if not result.timed_out and least < _SUSPECT:
        run_rounds(result, arms, max(runs, _CONFIRMING_RUNS), timeout_ms)
        result.rerun = True


def run_rounds(result: Result, arms: Mapping[str, Arm], rounds: int, timeout_ms: float) -> None:
    """Add samples. Each arm takes every place in a round in turn."""
    names = list(arms)
    for _ in range(rounds):
        done = len(result.samples[STOCK_ARM])
        first = done % len(names)
        for name in names[first:] + names[:first]:
            if name not in result.timed_out:
                status(f"{result.name}: {name}, run {done + 1}")
                add_sample(result, name, arms[name], timeout_ms, result.samples[name])
        if STOCK_ARM in result.timed_out:
            return


def add_sample(result: Result, name: str, arm: Arm, timeout_ms: float, samples: list[float]) -> None:
    """Time one run, or record in the result that it timed out."""
    try:
        samples.append(arm())
    except SqlError as error:
        if error.sqlstate != QUERY_CANCELED or not timeout_ms:
            raise
        result.timed_out.append(name)
        samples[:] = [timeout_ms]

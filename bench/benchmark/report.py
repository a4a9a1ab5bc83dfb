"""Prints results as they come, then their geometric mean, and saves them as JSON."""

from __future__ import annotations

import argparse
import json
import os
import platform
import re
import statistics
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from .progress import status
from .result import AGAINST_ARM, FILTERED_ARM, STOCK_ARM, Result, mean_speedup, speedups
from .slower import DEFINITION

_ROW = "{:<26} {:>13} {:>13} {:>9}  {}"


def _machine() -> str:
    model = None
    with suppress(OSError):
        model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores"


def _amount(result: Result, arm: str) -> str:
    value = result.median(arm)
    if arm in result.timed_out:
        return "timeout"
    return "-" if value is None else f"{value:,.{1 if value >= 10 else 3}f} {result.unit}"


def _ratio(result: Result, arm: str) -> str:
    ratio = result.speedup(arm)
    return "-" if ratio is None else f"{'<' if arm in result.timed_out else ''}{ratio:.2f}x"


class Report:
    def __init__(self, options: argparse.Namespace) -> None:
        self.title = str(options.suite)
        self.versions: list[str] = []
        self._options = options
        self._results: list[Result] = []

    def add(self, result: Result) -> None:
        status()
        if not self._results:
            print(f"\n{self.title}; {', '.join(self.versions)}; {_machine()}")
            print(_ROW.format("query", STOCK_ARM, FILTERED_ARM, "speed-up", "").rstrip())
        self._results.append(result)
        remarks = [
            f"{arm} {_amount(result, arm)} ({_ratio(result, arm)})"
            for arm in result.samples if arm not in (STOCK_ARM, FILTERED_ARM) and result.samples[arm]
        ]
        remarks += [
            f"{name} {ours:,} of {stock:,} ({ours / max(stock, 1):.1%})"
            for name, (ours, stock) in result.counts.items()
        ]
        if result.rerun:
            remarks.append(f"after {len(result.samples[STOCK_ARM])} runs")
        remarks += result.notes
        remarks += ["SLOWER"] * bool(result.slower) + [f"FAILED: {result.failure}"] * bool(result.failure)
        amounts = _amount(result, STOCK_ARM), _amount(result, FILTERED_ARM), _ratio(result, FILTERED_ARM)
        print(_ROW.format(result.name, *amounts, "; ".join(remarks)).rstrip(), flush=True)
        # After every query, so that an interrupted run leaves what it has measured.
        self._save()

    def finish(self) -> int:
        """Print the summary and return the exit status."""
        for arm in self._arms():
            if len(ratios := speedups(self._results, arm)) > 1:
                print(f"{arm}: geometric mean {mean_speedup(self._results, arm):.2f}x over {len(ratios)}"
                      f" queries, from {min(ratios):.2f}x to {max(ratios):.2f}x")
        if against := self._against():
            least = min(against, key=against.__getitem__)
            print(f"{FILTERED_ARM} against {self._options.against}: geometric mean"
                  f" {statistics.geometric_mean(against.values()):.3f}x over {len(against)} queries,"
                  f" from {against[least]:.2f}x ({least}) to {max(against.values()):.2f}x")
        slower = [f"{each.name} ({_ratio(each, FILTERED_ARM)})" for each in self._results if each.slower]
        if any(result.slower is not None for result in self._results):
            print(f"slower than stock ({DEFINITION}): {', '.join(slower) or 'none'}")
        failed = [result.name for result in self._results if result.failure]
        if failed:
            print(f"FAILED: {', '.join(failed)}")
        return int(bool(failed or slower))

    def _against(self) -> dict[str, float]:
        """By query, how many times faster we are than the other revision."""
        return {
            result.name: ratio for result in self._results
            if result.in_mean and (ratio := result.speedup(FILTERED_ARM, AGAINST_ARM))
        }

    def _arms(self) -> list[str]:
        """Those that are compared with stock."""
        arms = dict.fromkeys(arm for result in self._results for arm in result.samples)
        return [arm for arm in arms if arm != STOCK_ARM]

    def _save(self) -> None:
        if self._options.json:
            document = {
                "title": self.title,
                "versions": self.versions,
                "machine": _machine(),
                "options": vars(self._options),
                "geometric_mean": {arm: mean_speedup(self._results, arm) for arm in self._arms()},
                "results": [asdict(result) for result in self._results],
            }
            self._options.json.write_text(json.dumps(document, indent=1, default=str) + "\n")

"""What a search has seen, and its summary."""

from __future__ import annotations

import statistics
from dataclasses import dataclass, field

from harness import Plan, custom_nodes, walk

from .finding import Finding
from .judge import DEFINITION, Verdict

# With fewer, a search that finds nothing has shown little.
LEAST_FILTERED = 0.5

_SAVINGS = ("Rows Removed by Runtime Filter", "Blocks Skipped", "Times Pruned", "Removed on Vectors")


def has_filter(plan: Plan) -> bool:
    return bool(custom_nodes(plan))


def saved_work(plan: Plan) -> bool:
    return any(node.get(name) for node in walk(plan) for name in _SAVINGS)


@dataclass
class Tally:
    speedups: list[float] = field(default_factory=list)
    stock_ms: list[float] = field(default_factory=list)
    filtered: int = 0
    saved: int = 0
    dropped: int = 0
    passed_over: int = 0
    findings: list[Finding] = field(default_factory=list)

    @property
    def queries(self) -> int:
        return len(self.speedups)

    def add(self, verdict: Verdict, plan: Plan) -> None:
        self.speedups.append(verdict.speedup())
        self.stock_ms.append(verdict.times()[0])
        self.filtered += has_filter(plan)
        self.saved += saved_work(plan)

    def summary(self) -> str:
        lines = [
            f"{self.queries:,} queries compared",
            f"not compared: {self.passed_over:,} that keep stock's plan, {self.dropped:,} too long for stock",
        ]
        if self.queries:
            times, share = sorted(self.stock_ms), self.filtered / self.queries
            low, median, high = (times[len(times) * tenths // 10] for tenths in (1, 5, 9))
            lines += [
                f"stock's CPU time: median {median:.1f} ms, four fifths from {low:.1f} to {high:.1f} ms",
                f"a filter in the plan: {share:.0%}" + " (too few to show much)" * (share < LEAST_FILTERED),
                f"rows removed, or blocks or partitions skipped: {self.saved / self.queries:.0%}",
                f"geometric mean {statistics.geometric_mean(self.speedups):.2f}x",
            ]
        lines.append(f"findings (wrong, or {DEFINITION}): {len(self.findings) or 'none'}")
        findings = sorted(self.findings, key=lambda finding: finding.verdict.speedup())
        return "\n".join(lines + [f"  {finding.headline()}" for finding in findings])

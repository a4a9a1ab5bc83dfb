"""Draw saved results as an SVG bar chart: query by query for one file, geometric means for several."""

import argparse
import json
import math
from html import escape
from pathlib import Path

from harness import HarnessError

from .options import output_file
from .result import DUCKDB_ARM, FILTERED_ARM, Result, mean_speedup

# A label, and a speed-up for each arm that has one.
Group = tuple[str, dict[str, float]]

_SERIES = {FILTERED_ARM: ("runtime_filter", "#336791"), DUCKDB_ARM: ("DuckDB", "#e0b341")}
_PLOT_WIDTH = 480
_TOP = 64
_BAR = 15
_GAP = 10
_MARGIN = 16
# About the average at this font size. SVG cannot measure text.
_CHARACTER_WIDTH = 7


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", nargs="+", type=Path, metavar="RESULTS.json", help="saved by --json")
    parser.add_argument("-o", "--output", type=output_file, required=True, metavar="FILE.svg")


def run(options: argparse.Namespace) -> None:
    runs = [_read(path) for path in options.results]
    if len(runs) == 1:
        title, results = runs[0]
        groups = [_group(result.name, [result]) for result in results] + [_group("geometric mean", results)]
    else:
        title, groups = "geometric mean", [_group(*run) for run in runs]
    groups = [group for group in groups if group[1]]
    if not groups:
        raise HarnessError("these results hold no speed-up to draw")
    options.output.write_text(_draw(f"Speed-up over stock PostgreSQL: {title}", groups), encoding="utf-8")


def _read(path: Path) -> tuple[str, list[Result]]:
    try:
        document = json.loads(path.read_text())
        return document["title"], [Result(**result) for result in document["results"]]
    except OSError as error:
        raise HarnessError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise HarnessError(f"{path} was not written by bench/run --json") from error


def _group(label: str, results: list[Result]) -> Group:
    return label, {arm: mean for arm in _SERIES if (mean := mean_speedup(results, arm))}


def _text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(content)}</text>'


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


def _draw(title: str, groups: list[Group]) -> str:
    left = 2 * _MARGIN + _CHARACTER_WIDTH * max(len(label) for label, _ in groups)
    unit = _PLOT_WIDTH / math.ceil(max(max(bars.values()) for _, bars in groups))
    bottom = _TOP + sum(len(bars) * _BAR + _GAP for _, bars in groups)
    width = max(left + _PLOT_WIDTH + 4 * _MARGIN, 2 * _MARGIN + (_CHARACTER_WIDTH + 1) * len(title))
    height = bottom + 2 * _MARGIN

    # Its own background keeps the chart legible on a dark page.
    parts = [_box(0, 0, width, height, "#fff"), _text(_MARGIN, 24, title, 'font-size="14" font-weight="600"')]
    for position, (arm, (name, colour)) in enumerate(_SERIES.items()):
        if any(arm in bars for _, bars in groups):
            x = left + position * 130
            parts += [_box(x, 38, 11, 11, colour), _text(x + 16, 48, name)]
    parts.append(_box(left + unit, _TOP - 4, 1, bottom - _TOP + 4, "#999"))
    parts.append(_text(left + unit, bottom + 14, "stock = 1×", 'text-anchor="middle" fill="#666"'))
    y = _TOP
    for label, bars in groups:
        parts.append(_text(left - 8, y + len(bars) * _BAR / 2 + 3, label, 'text-anchor="end"'))
        for arm, speedup in bars.items():
            parts.append(_box(left, y, speedup * unit, _BAR - 2, _SERIES[arm][1]))
            parts.append(_text(left + max(speedup, 1) * unit + 5, y + _BAR - 4, f"{speedup:.1f}×"))
            y += _BAR
        y += _GAP
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="#222" role="img">',
        f"<title>{escape(title)}</title>", *parts, "</svg>\n",
    ])

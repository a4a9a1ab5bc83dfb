"""Checks that the files in src/ use each other in one direction only, for test/lint."""

import re
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Iterator

from harness import REPOSITORY, run_main

# From the bottom up. A folder may use itself and those in earlier rows; a subfolder that is not listed
# counts as its parent.
LAYERS = [
    ["base"],
    ["filter"],
    ["spec"],
    ["batch"],
    ["runtime", "cache", "compute"],
    ["skip"],
    ["source", "fdw"],
    ["planner/analysis", "node"],
    ["planner/placement"],
    ["planner/paths", "planner/aggregation"],
    ["planner"],
    ["api"],
    ["."],
]
# These meet only in spec/ and batch/.
APART = {"planner": {"runtime", "skip", "source", "fdw", "node"}}

_LEVELS = {folder: level for level, row in enumerate(LAYERS) for folder in row}
_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
_DECLARED = re.compile(r"^extern [^;(]*?\b(rf_\w+)\(", re.MULTILINE)


def _folder(file: Path) -> str:
    """The nearest listed folder, or else the file's own."""
    listed = [str(parent) for parent in file.parents if parent.name and str(parent) in _LEVELS]
    return listed[0] if listed else str(file.parent)


def _may_include(user: str, used: str) -> bool:
    if used.partition("/")[0] in APART.get(user.partition("/")[0], ()):
        return False
    return user == used or _LEVELS[used] < _LEVELS[user]


def problems(source: Path) -> Iterator[str]:
    """A file and its header count as one, which is why a header may declare only that file's functions."""
    texts = {path.relative_to(source): path.read_text() for path in sorted(source.rglob("*.[ch]"))}
    if strays := [file for file in texts if _folder(file) not in _LEVELS]:
        yield from (f"{file}: its folder is in none of the LAYERS" for file in strays)
        return

    uses: dict[Path, set[Path]] = {file.with_suffix(""): set() for file in texts}
    for file, text in texts.items():
        for header in filter(texts.__contains__, map(Path, _INCLUDE.findall(text))):
            uses[file.with_suffix("")] |= {header.with_suffix("")} - {file.with_suffix("")}
            if not _may_include(_folder(file), _folder(header)):
                yield f"{file}: includes {header}, which is not below it"
        for name in _DECLARED.findall(text):
            if f"\n{name}(" not in texts.get(file.with_suffix(".c"), ""):
                yield f"{file}: declares {name}(), which {file.with_suffix('.c')} does not define"
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        yield "a circle of includes: " + " <- ".join(map(str, error.args[1]))


def main() -> int:
    found = list(problems(REPOSITORY / "src"))
    print("\n".join(found))
    return int(bool(found))


if __name__ == "__main__":
    run_main(main)

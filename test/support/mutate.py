"""Takes each feature out of a copy of the extension in turn, and checks that a test then fails."""

import argparse
import io
import re
import subprocess
import unittest
from fnmatch import fnmatch

from harness import Cluster, HarnessError, Installation, run_main

from .mutations import MUTATIONS, Mutation


def mutated(source: str, mutation: Mutation) -> str:
    """White space does not count, so that a mutation outlasts a change of layout."""
    pattern = r"\s*".join(map(re.escape, re.findall(r"\w+|\S", mutation.code)))
    result, count = re.subn(pattern, lambda _: mutation.replacement, source)
    if count != 1:
        raise HarnessError(f"{mutation.name}: its code occurs {count} times in src/{mutation.file}")
    return result


def _passes(installation: Installation, test: str) -> bool:
    if test.startswith("test_"):
        runner = unittest.TextTestRunner(io.StringIO(), failfast=True, buffer=True)
        return runner.run(unittest.defaultTestLoader.loadTestsFromName(test)).wasSuccessful()
    with Cluster(installation) as cluster:
        command = installation.make_command("-s", "installcheck", "ISOLATION=", f"REGRESS=setup {test}")
        return not subprocess.run(command, cwd=installation.source, env=cluster.env(), capture_output=True,
                                  check=False).returncode


def _is_noticed(installation: Installation, mutation: Mutation) -> bool:
    file = installation.source / "src" / mutation.file
    original = file.read_text()
    file.write_text(mutated(original, mutation))
    try:
        installation.rebuild()
        return not _passes(installation, mutation.test)
    finally:
        file.write_text(original)


def main() -> int:
    parser = argparse.ArgumentParser(prog="test/mutate", description=__doc__)
    parser.add_argument("name", nargs="*", help="of a mutation; wildcards are allowed (default: all)")
    patterns = parser.parse_args().name or ["*"]
    chosen = [m for m in MUTATIONS if any(fnmatch(m.name, pattern) for pattern in patterns)]
    if not chosen:
        parser.error(f"no such mutation; there are {', '.join(m.name for m in MUTATIONS)}")

    missed = 0
    with Installation() as installation:
        for test in sorted({mutation.test for mutation in chosen}):
            if not _passes(installation, test):
                raise HarnessError(f"{test} fails without any mutation")
        for mutation in chosen:
            noticed = _is_noticed(installation, mutation)
            print(f"{'ok    ' if noticed else 'MISSED'}  {mutation.name}, by {mutation.test}", flush=True)
            missed += not noticed
    print(f"{len(chosen) - missed} passed, {missed} failed")
    return int(missed > 0)


if __name__ == "__main__":
    run_main(main)

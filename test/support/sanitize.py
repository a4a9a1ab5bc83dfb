"""Runs a test command under a checker, and fails if the command does or if the checker reports anything."""

import argparse
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import REPOSITORY, SERVER_WRAPPER, HarnessError, run_main


def _valgrind(source: Path, reports: Path) -> dict[str, str]:
    suppressions = source / "src/tools/valgrind.supp"
    if not suppressions.exists():
        raise HarnessError(f"{source} is not a PostgreSQL source tree")
    if not shutil.which("valgrind"):
        raise HarnessError("valgrind is not installed")
    # The server may run as a user who cannot read the source tree.
    copy = reports.parent / "valgrind.supp"
    copy.write_text(suppressions.read_text() + Path(__file__).with_name("valgrind.supp").read_text())
    copy.chmod(0o644)
    return {SERVER_WRAPPER: shlex.join([
        "valgrind", "--quiet", "--leak-check=no", "--num-callers=25", f"--suppressions={copy}",
        f"--log-file={reports}/valgrind.%p",
    ])}


def _ubsan(reports: Path) -> dict[str, str]:
    return {"COPT": f"{os.environ.get('COPT', '')} -fsanitize=undefined,float-cast-overflow",
            "UBSAN_OPTIONS": f"log_path={reports}/ubsan:print_stacktrace=1"}


def main() -> int:
    parser = argparse.ArgumentParser(prog="test/sanitize", description=__doc__)
    checker = parser.add_mutually_exclusive_group(required=True)
    checker.add_argument("--valgrind", type=Path, metavar="SOURCE",
                         help="run servers under valgrind, with the suppressions in this PostgreSQL source "
                              "tree; it sees most in a server built with -DUSE_VALGRIND")
    checker.add_argument("--ubsan", action="store_true", help="build the extension with UBSan")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="default: test/run")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="rf-sanitize-") as directory:
        reports = Path(directory, "reports")
        reports.mkdir()
        reports.parent.chmod(0o755)
        reports.chmod(0o1777)
        variables = _ubsan(reports) if options.ubsan else _valgrind(options.valgrind, reports)
        command = options.command or [REPOSITORY / "test" / "run"]
        try:
            status = subprocess.call(command, env={**os.environ, **variables})
        except OSError as error:
            raise HarnessError(f"cannot run {command[0]}: {error.strerror}") from error
        found = [text for file in sorted(reports.iterdir()) if (text := file.read_text(errors="replace"))]

    print(*found, f"{len(found)} processes made reports", sep="\n")
    return int(status != 0 or bool(found))


if __name__ == "__main__":
    run_main(main)

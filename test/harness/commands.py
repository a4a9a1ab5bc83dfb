"""Running other programs, and ending our own, with errors that a person can act on."""

import os
import shlex
import signal
import subprocess
import sys
from typing import Any, Callable, NoReturn, Sequence


class HarnessError(Exception):
    """A failure whose message says all there is to say, so that no traceback is needed."""


def run_command(command: Sequence[object], **options: Any) -> str:
    """Return what a command prints. The options are those of subprocess.run."""
    words = [str(word) for word in command]
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    try:
        done = subprocess.run(words, capture_output=True, text=True, errors="replace", **options)
    except OSError as error:
        raise HarnessError(f"cannot run {words[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise HarnessError(f"{shlex.join(words)} failed:\n{done.stdout[-4000:]}{done.stderr[-8000:]}")
    return str(done.stdout)


def run_main(main: Callable[[], int]) -> NoReturn:
    """Run a program so that its `with` blocks unwind, and its servers stop, however it is told to end."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        sys.exit(main())
    except HarnessError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)

"""Progress goes to standard error, so that standard output holds only results."""

import sys


def status(text: str = "") -> None:
    """A line that the next one replaces. It would only clutter a log."""
    if sys.stderr.isatty():
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)


def announce(text: str) -> None:
    status()
    print(text, file=sys.stderr, flush=True)

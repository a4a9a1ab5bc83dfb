"""Compiles the extension and the test modules from scratch, for test/lint."""

from harness import REPOSITORY, Installation, run_main


def main() -> int:
    with Installation() as installation:
        for makefile in sorted((REPOSITORY / "test").rglob("Makefile")):
            installation.install(makefile.parent)
    return 0


if __name__ == "__main__":
    run_main(main)

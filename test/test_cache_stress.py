"""A quick run of the column cache's stress test. For longer ones, and for other seeds, use test/stress."""

import unittest

from harness import Installation
from support.stress import LEAST_SHARE, SETUPS, stress


class StressTest(unittest.TestCase):
    def test_cache_equals_heap(self) -> None:
        with Installation() as installation:
            for setup in SETUPS:
                with self.subTest(setup.name):
                    for server, tally in stress(installation, setup, seed=1, comparisons=1500).items():
                        print(f"\n{setup.name}, {server}: {tally}", end=" ", flush=True)
                        self.assertGreaterEqual(tally.share, LEAST_SHARE, server)


if __name__ == "__main__":
    unittest.main()

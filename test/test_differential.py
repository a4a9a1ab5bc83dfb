"""A quick run of the differential tester. For longer ones, and for other seeds, use test/fuzz."""

import unittest

from differential import evidence
from differential.campaign import Campaign, Options, Results
from differential.cli import summary
from differential.compare import NON_EMPTY, STOCK_ERROR
from harness import Installation

OPTIONS = Options(seed=1, numbers=range(3000), jobs=2)

# Well under what a run gives, yet enough to notice that a feature is no longer being tested.
LEAST_SHARES = {
    NON_EMPTY: 0.7,
    evidence.REMOVED_ROWS: 0.3,
    evidence.PRUNED: 0.01,
    evidence.SKIPPED_BLOCKS: 0.005,
    evidence.PARALLEL_REMOVED: 0.01,
    evidence.SENT: 0.005,
    evidence.ON_DEMAND: 0.003,
    evidence.ON_DEMAND_ADAPTIVE: 0.003,
}


class DifferentialTest(unittest.TestCase):
    results: Results

    @classmethod
    def setUpClass(cls) -> None:
        with Installation() as installation:
            cls.results = Campaign(installation, OPTIONS).run()

    def test_results_equal_stock(self) -> None:
        if self.results.failures:
            self.fail(f"\n{self.results.failures[0]}")

    def test_queries_exercise_the_filters(self) -> None:
        if self.results.failures:
            self.skipTest("the run may have stopped early")
        for name, share in LEAST_SHARES.items():
            with self.subTest(name):
                self.assertGreaterEqual(self.results.observed[name], share * self.results.queries,
                                        summary(self.results))

    def test_stock_runs_nearly_every_query(self) -> None:
        self.assertLessEqual(self.results.observed[STOCK_ERROR], 0.03 * self.results.queries,
                             summary(self.results))


if __name__ == "__main__":
    unittest.main()

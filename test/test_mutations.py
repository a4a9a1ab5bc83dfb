"""Keeps the list of test/mutate in step with the source, without building anything."""

import unittest

from harness import REPOSITORY
from support.mutate import mutated
from support.mutations import MUTATIONS


class MutationsTest(unittest.TestCase):
    def test_each_changes_the_source_and_names_a_test(self):
        for mutation in MUTATIONS:
            with self.subTest(mutation.name):
                source = (REPOSITORY / "src" / mutation.file).read_text()
                self.assertNotEqual(mutated(source, mutation), source)
                name = mutation.test.partition(".")[0]
                self.assertTrue((REPOSITORY / f"sql/{name}.sql").exists()
                                or (REPOSITORY / f"test/{name}.py").exists())


if __name__ == "__main__":
    unittest.main()

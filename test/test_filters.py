"""Seeded property tests of src/filter, through the module in test/filters."""

import unittest
from contextlib import ExitStack
from itertools import product

from harness import NULL, Cluster, Installation, Session

SEED = 1
KB = 1024
UNLIMITED = 2**30
LEAST, GREATEST = "(-9223372036854775807 - 1)", "9223372036854775807"

# The i-th of n keys, where r is a random bigint.
DISTRIBUTIONS = {
    "ascending": "i",
    "descending": "-i",
    "shuffled": "r % (3 * n)",
    "spreading": "i * (1 - i % 2 * 2) * 5",
    "strided": "i * 4096",
    "sparse": "r",
    "upper half only": "i << 32",
    "duplicates": "r % 25 * 1000000007",
    "constant": "42",
    "least": f"{LEAST} + n - i",
    "greatest": f"{GREATEST} - n + i",
    "both ends": f"CASE i % 2 WHEN 0 THEN {LEAST} + i - 2 ELSE {GREATEST} - i + 1 END",
    "dense, then far away": "CASE WHEN i < n THEN i ELSE 1::int8 << 50 END",
}
COUNTS = (0, 1, 2, 300, 5000, 40000)
MEMORIES = (4 * KB, 20000, 64 * KB, 300 * KB, 8192 * KB)
PARTS = (1, 3)


class FilterTest(unittest.TestCase):
    session: Session

    @classmethod
    def setUpClass(cls) -> None:
        stack = ExitStack()
        cls.addClassCleanup(stack.close)
        installation = stack.enter_context(Installation(use_installed=True))
        installation.install("test/filters")
        cls.session = stack.enter_context(Cluster(installation, {"jit": "off"})).session()
        cls.session.run("""
            CREATE EXTENSION filter_test;
            CREATE TABLE sample (name text, n int8, keys int8[], others int8[]);
            ALTER TABLE sample ALTER keys SET STORAGE EXTERNAL, ALTER others SET STORAGE EXTERNAL;
        """)
        for (name, key), count in product(DISTRIBUTIONS.items(), COUNTS):
            cls.session.run(f"""
                INSERT INTO sample SELECT '{name}', n, ARRAY(
                    SELECT ({key})::int8 FROM generate_series(1, n) i, hashint8extended(i, {SEED}) r)
                FROM CAST({count} AS int8) n
            """)
        # Codes that are no keys, but so near to keys that min/max is of little help.
        cls.session.run(f"""
            UPDATE sample SET others = ARRAY(
                SELECT key # flip FROM unnest(keys) key, generate_series(1, 1 + 20000 / n) flip
                EXCEPT SELECT unnest(keys))
            WHERE n > 0;

            CREATE TABLE outcome AS
            SELECT name, n, memory, parts, ceiling, kind, degraded, f.keys AS counted, peak,
                length(image) AS size, count_passing(image, sample.keys) AS found,
                count_passing(image, others)::float8 / greatest(cardinality(others), 1) AS false_positives
            FROM sample, unnest(ARRAY{list(MEMORIES)}) memory, unnest(ARRAY{list(PARTS)}) parts,
                unnest(ARRAY[{UNLIMITED}, {16 * KB}, 100]) ceiling,
                make_filter(sample.keys, memory, parts, ceiling) f
        """)

    def assert_none(self, query: str) -> None:
        self.assertEqual(self.session.run(f"{query} LIMIT 10"), [])

    def assert_always(self, condition: str, where: str = "true") -> None:
        self.assertNotEqual(self.session.value(f"SELECT count(*) FROM outcome WHERE {where}"), "0")
        self.assert_none(f"SELECT * FROM outcome WHERE {where} AND ({condition}) IS NOT TRUE")

    def test_samples_reach_every_kind(self) -> None:
        self.assertEqual(self.session.run("SELECT DISTINCT kind, degraded FROM outcome ORDER BY 1, 2"),
                         ["bloom|f", "bloom|t", "empty|f", "exact|f", "min/max|t"])

    def test_no_false_negatives(self) -> None:
        self.assert_always("found = n")

    def test_empty_only_without_keys(self) -> None:
        self.assert_always("(kind = 'empty') = (n = 0)")

    def test_exact_filters_have_no_false_positives(self) -> None:
        self.assert_always("false_positives = 0", where="kind = 'exact'")

    def test_blooms_have_at_most_one_percent_false_positives(self) -> None:
        self.assert_always("false_positives <= 0.01", where="kind = 'bloom' AND NOT degraded")

    def test_memory_stays_within_the_limit(self) -> None:
        self.assert_always("size <= peak AND peak <= memory")

    def test_ample_memory_degrades_nothing(self) -> None:
        self.assert_always("NOT degraded", where=f"memory = {max(MEMORIES)} AND ceiling = {UNLIMITED}")

    def test_distinct_keys_are_counted(self) -> None:
        self.assert_none("""
            WITH truth AS MATERIALIZED (
                SELECT name, n, (SELECT count(DISTINCT k) FROM unnest(keys) k) AS actual FROM sample)
            SELECT * FROM outcome JOIN truth USING (name, n) WHERE NOT degraded
                AND abs(counted - actual) > CASE kind WHEN 'bloom' THEN 0.05 * actual ELSE 0 END
        """)

    def test_vector_kernels_equal_the_portable_ones(self) -> None:
        verdicts = self.session.run("""
            SELECT DISTINCT kernels_agree(keys, keys || others, blocks)
            FROM sample, unnest(ARRAY[1, 2, 7, 1000, 4096]) blocks
        """)
        if verdicts == [NULL]:
            self.skipTest("this processor has no vector kernels")
        self.assertEqual(verdicts, ["t"])

    def test_both_range_kernels_select_what_between_does(self) -> None:
        verdicts = self.session.run("""
            WITH edge (code) AS (SELECT unnest('{-9223372036854775808, -1, 0, 9223372036854775807}'::int8[])),
            batch AS (
                SELECT (ARRAY(TABLE edge) || keys || others)[1:length] AS codes
                FROM sample, unnest('{0, 1, 3, 4, 5, 63, 64, 65, 130, 1280}'::int[]) length
                WHERE n <= 5000)
            SELECT DISTINCT codes_in_range(codes, low, high, portable) =
                ARRAY(SELECT code FROM unnest(codes) code WHERE code BETWEEN low AND high)
            FROM batch, unnest(codes[1:6]) low, unnest(codes[1:6]) high, unnest('{t, f}'::bool[]) portable
            WHERE low <= high
        """)
        self.assertEqual(verdicts, ["t"])

    def test_key_lists_hold_every_key_or_the_bounds(self) -> None:
        for type_name in ("int8", "text", "numeric"):
            with self.subTest(type_name):
                verdicts = self.session.run(f"""
                    WITH typed AS MATERIALIZED (
                        SELECT keys::{type_name}[],
                            ARRAY(SELECT DISTINCT unnest(keys::{type_name}[]) ORDER BY 1) AS sorted
                        FROM sample WHERE n <= 5000)
                    SELECT DISTINCT complete, CASE
                        WHEN listed IS NULL THEN ceiling < {UNLIMITED}
                        WHEN complete THEN listed = sorted AND cardinality(listed) * 8 <= memory
                        ELSE listed[1] = sorted[1]
                            AND listed[cardinality(listed)] = sorted[cardinality(sorted)]
                            AND (cardinality(sorted) * 32 > memory OR ceiling < {UNLIMITED}) END
                    FROM typed, unnest(ARRAY[0, 8, 1000, {1024 * KB}]) memory,
                        unnest(ARRAY{list(PARTS)}) parts, unnest(ARRAY[{UNLIMITED}, {2 * KB}, 100]) ceiling,
                        list_keys(keys, memory, parts, ceiling)
                    ORDER BY 1, 2
                """)
                self.assertEqual(verdicts, ["f|t", "t|t", f"{NULL}|t"])

    def test_mutated_images_are_refused_or_safe(self) -> None:
        rounds = 100000
        for kind, name, count, ceiling in (
            ("empty", "sparse", 0, UNLIMITED), ("min/max", "sparse", 300, 100),
            ("exact", "shuffled", 300, UNLIMITED), ("bloom", "sparse", 300, UNLIMITED),
        ):
            with self.subTest(kind):
                accepted = int(self.session.value(f"""
                    SELECT fuzz_image(image, {SEED}, {rounds})
                    FROM sample, make_filter(sample.keys, {64 * KB}, 1, {ceiling})
                    WHERE name = '{name}' AND n = {count} AND kind = '{kind}'
                """))
                self.assertTrue(0.1 * rounds < accepted < 0.9 * rounds, accepted)


if __name__ == "__main__":
    unittest.main()

"""Seeded property tests of src/filter, through the module in test/filters."""

import random
import sys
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


def wrapped(number: str) -> str:
    """A numeric expression as a bigint, modulo 2 ** 64."""
    return f"(({number} + {3 * 2**63}) % {2**64} - {2**63})::int8"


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

    def test_both_bitmap_kernels_select_the_codes_whose_bit_is_set(self) -> None:
        # Some codes differ from one in the bitmap only in their upper half. Bits past the span are set too.
        verdicts = self.session.run(f"""
            WITH batch AS MATERIALIZED (
                SELECT min, span, sha512(span::text::bytea) AS bits, ARRAY(
                    SELECT {wrapped("min::numeric + (r & 1023) % (span + 5) - 2 + far[1 + (r >> 10 & 15)]")}
                    FROM generate_series(1, 300) i, hashint4extended(i, span) r) AS codes
                FROM unnest(ARRAY[{LEAST}, -3, 0, 1::int8 << 32, {GREATEST} - 511]) min,
                    unnest(ARRAY(SELECT generate_series(0, 41)) || ARRAY[63, 64, 65, 511]) span,
                    CAST(ARRAY[2 ^ 31, -2 ^ 31, 2 ^ 32, -2 ^ 32] AS int8[]) near,
                    array_cat(near || {LEAST} || {GREATEST}, array_fill(0::int8, ARRAY[10])) far)
            SELECT DISTINCT codes_in_bitmap(codes[:length], bits, min, span, portable) = ARRAY(
                SELECT code FROM unnest(codes[:length]) code WHERE CASE WHEN code BETWEEN min AND min + span
                    THEN get_bit(bits, code - min) = 1 END)
            FROM batch, unnest('{{0, 1, 7, 8, 9, 16, 300}}'::int[]) length,
                unnest('{{t, f}}'::bool[]) portable
        """)
        self.assertEqual(verdicts, ["t"])

    def test_narrow_codes_are_selected_without_being_widened(self) -> None:
        dice = random.Random(1)
        for _ in range(300):
            width, span = dice.choice([1, 2, 4]), dice.choice([0, 7, 30, 511])
            most = 256 ** width - 1
            base = dice.choice([-2 ** 63 + 600, -300, 0, 2 ** 63 - 2 ** 33])
            low = dice.choice([-600, -5, 0, 100, most - 3, 2 ** 32])
            near = dice.choice([0.02, 0.9])
            distances = [(low + dice.randint(-2, span + 2)) & most if dice.random() < near
                         else dice.randint(0, most) for _ in range(dice.choice([0, 7, 8, 301]))]
            bits = dice.randbytes(span // 8 + 1)
            expected = [place for place, bit in enumerate(distance - low for distance in distances)
                        if 0 <= bit <= span and bits[bit // 8] >> bit % 8 & 1]
            packed = b"".join(distance.to_bytes(width, sys.byteorder) for distance in distances)
            self.assertEqual(self.session.run(
                f"SELECT distances_in_bitmap('\\x{packed.hex()}', {width}, {base}, '\\x{bits.hex()}', "
                f"'{base + low}', {span}) = ARRAY{expected}::int8[]"), ["t"])

    def test_both_widening_kernels_add_the_base(self) -> None:
        verdicts = self.session.run(f"""
            SELECT DISTINCT widen(codes, width, base, portable) = ARRAY(
                SELECT {wrapped("base::numeric + (code & mask)")} FROM unnest(codes) code)
            FROM sample, unnest('{{0, 1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, 1280}}'::int[]) length,
                CAST((ARRAY[-1, {LEAST}, 0] || keys)[:length] AS int8[]) codes,
                (VALUES (1, 255), (2, 65535), (4, 4294967295), (8, -1)) widths (width, mask),
                unnest(ARRAY[{LEAST}, -1, 0, {GREATEST}]) base, unnest('{{t, f}}'::bool[]) portable
            WHERE name = 'sparse' AND n = 5000
        """)
        self.assertEqual(verdicts, ["t"])

    def test_every_range_with_a_key_overlaps_the_filter(self) -> None:
        verdicts = self.session.run(f"""
            WITH reach (codes) AS (SELECT unnest(ARRAY[0, 1, 7, 8, 23, 1000, {GREATEST}]))
            SELECT kind, bool_and(count_overlapping(image, sample.keys, below.codes, above.codes) = n),
                bool_or(count_overlapping(image, others[:99], below.codes, above.codes) < 99)
            FROM sample, unnest(ARRAY[{UNLIMITED}, 100]) ceiling,
                make_filter(sample.keys, {300 * KB}, 1, ceiling), reach below, reach above
            WHERE n BETWEEN 1 AND 300 GROUP BY 1 ORDER BY 1
        """)
        self.assertEqual(verdicts, ["bloom|t|t", "exact|t|t", "min/max|t|t"])

    def test_ranges_hold_all_their_codes_and_within_the_limit_no_others(self) -> None:
        verdicts = self.session.run(f"""
            SELECT DISTINCT count_in_ranges(keys, length, most, keys) = n,
                length > 0 OR most < n OR count_in_ranges(keys, length, most, others) = 0
            FROM sample, unnest(ARRAY[0, 5, {GREATEST}]) length, unnest(ARRAY[1, 3, 100, 5000]) most
            WHERE n BETWEEN 1 AND 5000
        """)
        self.assertEqual(verdicts, ["t|t"])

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

"""Checks the benchmarks' queries and verdicts, without timing anything. To measure, use bench/run."""

import argparse
import io
import itertools
import os
import threading
import unittest
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from dataclasses import replace
from unittest import mock

from benchmark.bench import Bench
from benchmark.case import Case
from benchmark.comparison import Comparison
from benchmark.dataset import provide
from benchmark.equality import same_answer
from benchmark.options import add_common_options, given_options
from benchmark.result import FILTERED_ARM, STOCK_ARM, Result
from benchmark.search.cpu import MeteredCluster
from benchmark.search.finding import Finding
from benchmark.search.inquiry import Inquiry
from benchmark.search.judge import SLOW, Judge, Run, Verdict
from benchmark.search.queries import QUERIES_PER_SCHEMA, make_query
from benchmark.search.query import Condition, Join, Query, Relation
from benchmark.search.schemas import Schema, make_schema
from benchmark.search.shrink import shrink_query, shrink_schema
from benchmark.search.table import KEYS
from benchmark.search.tally import has_filter, saved_work
from benchmark.slower import confirm
from benchmark.suites import app
from differential.dice import Dice
from harness import FORCED, PARALLEL, HarnessError, Installation
from support.fixtures import enter_for_module, require_commit

SEED = 1

installation = Installation()
cluster = MeteredCluster(installation, {"autovacuum": "off", "jit": "off"})


def setUpModule() -> None:
    enter_for_module(installation)
    enter_for_module(cluster)


def queries(seed: int, schema_number: int = 0) -> list[Query]:
    schema, first = make_schema(seed, schema_number), schema_number * QUERIES_PER_SCHEMA
    return [make_query(seed, number, schema) for number in range(first, first + QUERIES_PER_SCHEMA)]


def small_schema(number: int, rows: int = 20) -> Schema:
    return {name: replace(table, rows=rows) for name, table in make_schema(SEED, number).items()}


def joins(query: Query) -> int:
    return len(list(query.root.walk())) - 1


class OptionsTest(unittest.TestCase):
    @staticmethod
    def bench(*arguments: str) -> Bench:
        parser = argparse.ArgumentParser()
        add_common_options(parser)
        known = argparse.Namespace(suite="test", given=given_options(parser, arguments))
        return Bench(parser.parse_args(arguments, known), ExitStack())

    def test_an_option_without_effect_draws_a_warning(self) -> None:
        with redirect_stderr(io.StringIO()) as output:
            self.bench("--scale", "1", "--no-variants", "--set", "a=b").ignore(
                "why", "scale", "runs", "no_variants", "skip", "set", "server_set")
        self.assertEqual(output.getvalue().splitlines(),
                         [f"warning: --{name} has no effect: why"
                          for name in ("scale", "no-variants", "set")])

    def test_skip(self) -> None:
        names = ["q1", "q2", "q10", "other"]
        self.assertEqual(self.bench("--queries", "q*", "--skip", "q1*").select(names), ["q2"])
        for pattern in ("missing", "*"):
            with self.assertRaises(HarnessError):
                self.bench("--skip", pattern).select(names)

    def test_no_variants(self) -> None:
        case = Case("query", "", variants={"variant": {}})
        self.assertEqual(list(self.bench().arms(case)), [STOCK_ARM, FILTERED_ARM, "variant"])
        self.assertEqual(list(self.bench("--no-variants").arms(case)), [STOCK_ARM, FILTERED_ARM])

    def test_a_query_that_cannot_run_is_reported(self) -> None:
        with redirect_stdout(io.StringIO()) as output:
            self.bench().report.add(Result("jit", notes=["this server has no JIT"]))
        self.assertRegex(output.getvalue(), r"jit +- +- +- +this server has no JIT")

    def test_bad_values_are_refused(self) -> None:
        for arguments in (
            ("--against", "no-such-revision"), ("--server-set", "work_mem"),
            ("--server-set", "shared_preload_libraries=runtime_filter"),
        ):
            with self.subTest(arguments), self.assertRaises(SystemExit), redirect_stderr(io.StringIO()):
                self.bench(*arguments)

    def test_another_revision_is_loaded_in_place_of_ours(self) -> None:
        require_commit()
        with mock.patch.dict(os.environ, COPT="-O0"):
            library = installation.build_revision("HEAD")
        with cluster.session({"session_preload_libraries": f'"{library}"'}) as session:
            maps = session.value("SELECT pg_read_file('/proc/self/maps')")
        self.assertEqual({word for word in maps.split() if word.endswith(library.name)}, {str(library)})


class GeneratorTest(unittest.TestCase):
    def test_depends_on_the_seed_alone(self) -> None:
        self.assertEqual(make_schema(SEED, 3), make_schema(SEED, 3))
        self.assertEqual(make_query(SEED, 77, make_schema(SEED, 0)), queries(SEED)[77])
        self.assertNotEqual(make_schema(SEED, 3), make_schema(SEED + 1, 3))
        self.assertNotEqual(queries(SEED), queries(SEED + 1))

    def test_queries_have_one_to_five_joins(self) -> None:
        self.assertEqual({joins(query) for query in queries(SEED)}, {1, 2, 3, 4, 5})

    def test_covers_the_known_kinds_of_slowdown(self) -> None:
        features = {word for query in queries(SEED) + queries(SEED, 1) for word in query.features()}
        self.assertLessEqual({
            "overestimated", "underestimated", "empty", "dear", "any-rows", "exists", "newest", "subplan",
            "lateral", "cte", "repeated", "looked-up", "between", "shared", "latest", "numbered", "unmatched",
            "in-or", "array", "largest",
        }, features)
        tables = [table for number in range(16) for table in make_schema(SEED, number).values()]
        self.assertEqual({link.key for table in tables for link in table.links}, set(KEYS))
        methods = {index.method for table in tables for index in table.indexes}
        self.assertEqual(methods, {"btree", "hash", "brin"})
        self.assertEqual({table.partitioning.partition(" ")[0] for table in tables},
                         {"", "RANGE", "HASH", "CHECK"})
        self.assertTrue(any(table.churn for table in tables) and any(table.analyzed < 1 for table in tables))

    def test_external_keys_are_out_of_line(self) -> None:
        table = replace(small_schema(0)["t4"], name="toasted", key="external", note="short")
        with cluster.session() as session:
            session.run(table.script())
            size = "SELECT pg_relation_size(reltoastrelid) FROM pg_class WHERE relname = 'toasted'"
            self.assertGreater(int(session.value(size)), 0)

    def test_schemas_and_queries_are_valid_at_every_step_of_shrinking(self) -> None:
        with cluster.session() as session:
            for number in range(1, 9):
                session.run("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
                for table in small_schema(number).values():
                    session.run(table.script())
                chosen = queries(SEED, number)[:30]
                steps = list(chosen)

                def record(step: Query) -> bool:
                    steps.append(step)
                    return len(steps) % 3 == 0

                for query in chosen[:5]:
                    shrink_query(query, record)
                session.run("".join(f"EXPLAIN {query.sql()};\n" for query in steps))


class JudgeTest(unittest.TestCase):
    def test_queries_agree_with_stock(self) -> None:
        judge = Judge(cluster, "agreeing", FORCED, timeout_ms=60_000)
        judge.load(small_schema(0, rows=1000))
        plans = []
        for query in queries(SEED)[:30]:
            verdict = judge.examine(query)
            assert verdict
            self.assertIn(verdict.fault, ("", SLOW), query.sql())
            plans.append(judge.plan(query, analyze=True))
            if has_filter(plans[-1]):
                self.assertFalse(judge.is_untouched(query))
        self.assertTrue(any(map(saved_work, plans)))

    def test_wrong_result_is_shrunk_to_a_script_that_shows_it(self) -> None:
        # With this setting, our arm takes "= NULL" to mean IS NULL.
        settings = {"transform_null_equals": "on"}
        judge, scratch = (Judge(cluster, name, settings, timeout_ms=60_000) for name in ("wrong", "scratch"))
        schema = small_schema(0)
        fault = Condition("fault", "(r0.v = NULL) IS NULL")
        root = Relation("r0", "t0", (Condition("spare", "r0.a >= 0"), fault), (
            Join("left", "t1_id", "id", Relation("r1", "t1")),
            Join("left", "t1_id", "id", Relation("r2", "t1")),
        ))
        query = Query(root, "sum", "materialized", (("jit", "off"),))
        judge.load(schema)
        verdict = judge.examine(query)
        assert verdict
        self.assertEqual(verdict.fault, "different rows")

        inquiry = Inquiry(Finding(0, schema, query, verdict, verdict, {}), threading.Event())
        inquiry.shrink(judge, scratch)
        finding = inquiry.finding
        self.assertEqual((joins(finding.query), finding.query.root.conditions), (1, (fault,)))
        self.assertEqual({"a", "note", "t1_id"} & finding.schema["t0"].columns().keys(), {"t1_id"})

        cluster.session().run("CREATE DATABASE empty")
        answers = cluster.session(database="empty").run(finding.script("replay", {}, settings))
        self.assertEqual([answer == "0" for answer in answers], [False, False, True, True])

    def test_a_late_timeout_does_not_end_the_search(self) -> None:
        class OutlastsItsTimeout(Query):
            def sql(self) -> str:
                return """COPY (SELECT 1) TO PROGRAM 'trap "" INT; sleep 0.5'"""

        judge = Judge(cluster, "late", {}, timeout_ms=200)
        judge.load({"t0": small_schema(0)["t0"]})
        root = Relation("r0", "t0")
        judge.examine(OutlastsItsTimeout(root))
        self.assertIn("Plan", judge.plan(Query(root), analyze=False))
        self.assertFalse(judge.is_untouched(Query(replace(root, table="missing"))))

    def test_runs_cut_short_do_not_count_as_fast(self) -> None:
        verdict = Verdict({STOCK_ARM: [Run(10), Run(50, rows=[])], FILTERED_ARM: [Run(20), Run(100)]})
        self.assertEqual(verdict.times(), (50, 100))
        self.assertTrue(verdict.timed_out)


class ShrinkTest(unittest.TestCase):
    def test_keeps_only_what_the_fault_needs(self) -> None:
        def has_fault(query: Query) -> bool:
            return "anti" in query.features() and ("work_mem", "64MB") in query.settings

        faulty = [query for number in range(4) for query in queries(SEED, number) if has_fault(query)]
        self.assertGreater(len(faulty), 5)
        shrunk = [shrink_query(query, has_fault) for query in faulty]
        for query in shrunk:
            self.assertEqual(query.settings, (("work_mem", "64MB"),))
            self.assertEqual(query.features(), ["anti", "count"])

    def test_leaves_a_query_that_needs_every_part(self) -> None:
        query = queries(SEED)[0]
        self.assertEqual(shrink_query(query, lambda _: False), query)

    def test_tables_keep_only_what_the_fault_needs(self) -> None:
        schema = {name: replace(table, churn=15, analyzed=0.1) for name, table in small_schema(0).items()}
        query = Query(Relation("r0", "t0", joins=(Join("inner", "t1_id", "id", Relation("r1", "t1")),)))
        shrunk = shrink_schema(schema, query, lambda simpler: simpler["t1"].churn > 0)
        self.assertEqual({name: table.churn for name, table in shrunk.items()}, {"t0": 0, "t1": 15})


class CpuTest(unittest.TestCase):
    def test_workers_are_counted(self) -> None:
        with cluster.session({**PARALLEL, "parallel_leader_participation": "off"}) as session:
            session.run("CREATE TABLE counted AS SELECT n FROM generate_series(1, 1000) n")
            start = cluster.cpu_ms(session)
            # The leader only waits, and no machine computes this many digests in 20 ms.
            session.run("SELECT max(md5(repeat(n::text, 20000))) FROM counted")
            self.assertGreater(cluster.cpu_ms(session) - start, 20)


class WarmingTest(unittest.TestCase):
    def test_a_timeout_names_its_arm(self) -> None:
        sessions = {STOCK_ARM: cluster.session(), FILTERED_ARM: cluster.session(FORCED)}
        sessions[STOCK_ARM].run("CREATE SEQUENCE runs")
        for canceled, arms in ((3, [STOCK_ARM]), (4, ["run-2"]), (0, [])):
            sessions[STOCK_ARM].run("ALTER SEQUENCE runs RESTART")
            comparison = Comparison(Case("query", f"""
                SELECT CASE WHEN nextval('runs') = {canceled} THEN
                    CASE WHEN pg_cancel_backend(pg_backend_pid()) THEN pg_sleep(60) END END"""), sessions)
            comparison.measure_warming(2, timeout_ms=60_000)
            self.assertEqual(comparison.result.timed_out, arms)
            self.assertEqual(len(comparison.result.samples["run-1"]), 1 if canceled else 2)


class SlowerTest(unittest.TestCase):
    @staticmethod
    def is_slower(trial: int, stock_ms: float, ours_ms: float) -> bool:
        dice = Dice(f"noise {trial}")
        result = Result("query", samples={STOCK_ARM: [stock_ms], FILTERED_ARM: [ours_ms * 1.4]})
        arms = {
            STOCK_ARM: lambda: stock_ms * dice.uniform(1, 1.4),
            FILTERED_ARM: lambda: ours_ms * dice.uniform(1, 1.4),
        }
        confirm(result, arms, 0)
        return bool(result.slower)

    def test_verdicts_despite_noise(self) -> None:
        cases = ((50, 50, False), (50, 65, True), (0.2, 0.5, False))
        for (stock_ms, ours_ms, expected), trial in itertools.product(cases, range(100)):
            self.assertEqual(self.is_slower(trial, stock_ms, ours_ms), expected, (stock_ms, ours_ms, trial))


class AppTest(unittest.TestCase):
    def test_queries_agree_with_stock(self) -> None:
        dataset = app.dataset(0.02)
        provide(cluster, dataset)
        stock, forced = cluster.session({}, dataset.database), cluster.session(FORCED, dataset.database)
        self.assertGreaterEqual(len(app.cases()), 40)
        for case in app.cases():
            with self.subTest(case.name):
                self.assertTrue(same_answer(case.sql, stock, stock.run(case.sql), forced.run(case.sql)))
        self.assertTrue(any(saved_work(forced.explain(case.sql)) for case in app.cases()))


if __name__ == "__main__":
    unittest.main()

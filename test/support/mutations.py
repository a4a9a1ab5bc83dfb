"""The features that test/mutate takes out, and the test that must notice each."""

from typing import NamedTuple


class Mutation(NamedTuple):
    file: str
    name: str
    # A regression test, or a module or class of tests in Python.
    test: str
    code: str
    replacement: str


_BY_FILE = {
    "planner/placement/trace.c": [
        ("trace-joins", "indirect", "return trace_join(tracer, node, route);", "return false;"),
        ("trace-groups", "indirect", "return trace_groups(tracer, node, route);", "return false;"),
        ("trace-equalities", "indirect", "own[other]->count == 0", "true"),
        ("guards", "hazards", "route.needs_guard = keys->count > 0 &&", "route.needs_guard = false &&"),
        ("fallible-keys", "hazards", "if (rf_expr_can_fail((Node *) key->expr))", "if (false)"),
        ("merge-range", "merge_range", "else if (keeps_within_range(source, keys) &&", "else if (false &&"),
    ],
    "planner/placement/key_sources.c": [
        ("side-effects", "volatility", "else if (rf_has_side_effects(planner, target))", "else if (false)"),
        ("on-demand", "on_demand", "side == RF_OUTER && (on_demand", "false && (on_demand"),
    ],
    "planner/placement/read_ahead.c": [
        ("read-ahead", "timing", "if (!origin->reachable", "if (true"),
        ("better-filter", "timing", "(rf_adaptive && blocks_better_filter(source, node))", "false"),
    ],
    "planner/placement/timing.c": [
        ("early-exits", "timing", "if (!rf_adaptive)", "if (true)"),
        ("rebuilds", "timing", "if (!may_be_rebuilt(source))", "if (true)"),
    ],
    "planner/placement/benefit.c": [
        ("threshold", "settings",
         "verdict.test_rows = benefit >= rf_dynamic_semijoin_reduction_threshold &&", "verdict.test_rows ="),
        ("dear-keys", "expense", "use->after_quals = true;", ";"),
        ("pruning", "partitions", "use->prune_levels = rf_plan_pruning(planner, site);", ";"),
    ],
    "planner/analysis/volatility.c": [
        ("volatile-aggregates", "volatility", "if (is_built_in(aggregate))", "if (true)"),
        ("volatile-domains", "volatility",
         "kind == TYPTYPE_DOMAIN && constraints_are_volatile(planner, type)", "false"),
    ],
    "planner/paths/trades.c": [
        ("trades", "costing", "if (!rf_cost_aware", "if (true"),
        ("trade-margin", "costing", "* MARGIN < trade->loop_cost", "> 0"),
        ("trade-key-cost", "costing", "if (!wins(planner, trade, site->node->sites))", "if (false)"),
        ("trade-key-list", "costing", "!keys_fit(trade, outer, column)", "false"),
        ("trade-conditions", "costing", "!may_scan(inner, column, trade->table->rel)", "false"),
        ("trade-errors", "costing", "may_fail_in_new_order(planner, join)", "false"),
        ("trade-order", "costing", "order_matters(join, trade->table->root)", "false"),
        ("trade-exit", "costing",
         "!rf_may_read_early(outer, outer->plan->startup_cost + rf_first_row_exit_cost(join))", "false"),
        ("trade-rescans", "costing", "!rf_is_invariant(planner, join)", "false"),
        ("trade-side-effects", "costing", "rf_has_side_effects(planner, join)", "false"),
        ("trade-row-security", "costing", "rf_statement_hides_rows(planner)", "false"),
        ("trade-serializable", "costing", "IsolationIsSerializable()", "false"),
        ("trade-row-locks", "costing", "planner->stmt->rowMarks != NIL", "false"),
        ("trade-long-keys", "costing", "!rf_keys_are_known_short(site->source)", "false"),
    ],
    "planner/placement/vector_scans.c": [
        ("vector-scans", "conditions", "node->is_heap_scan && node->sites == NIL", "false"),
        ("vector-build-input", "conditions", "feeds_builder(node) &&", "false &&"),
        ("vector-key-scan", "on_demand", "source->key_scan != NULL &&", "false &&"),
        ("vector-fallible-quals", "conditions",
         "else if (rf_expr_can_fail(lfirst(cell)))", "else if (false)"),
        ("vector-settings", "conditions",
         "if (!contain_mutable_functions((Node *) node->plan->qual))", "if (true)"),
    ],
    "planner/planner_hooks.c": [
        ("trade-confirmed", "costing", "rf_confirm_trades(second, trades)", "true"),
    ],
    "planner/rewrite.c": [
        ("scrolling", "conditions", "scan->flags |= CUSTOMPATH_SUPPORT_BACKWARD_SCAN;", ";"),
        ("build-first", "timing",
         "outer->startup_cost = Max(outer->startup_cost, innerPlan(join)->total_cost);", ";"),
    ],
    "batch/evaluate.c": [
        ("argument-reached", "conditions",
         "(is_reached || leaf->was_evaluated", "(true || leaf->was_evaluated"),
        ("argument-evaluated", "conditions", "condition->was_evaluated = true;", ";"),
        ("argument-rescan", "conditions", "condition->test.kind = RF_TEST_UNBOUND;", ";"),
        ("list-debt", "conditions", "leaf->debt <= 0", "true"),
        ("zone-rank", "conditions", "!rf_rank_needs_zone(leaf->column_type, leaf->argument_type)", "true"),
    ],
    "batch/ordering.c": [
        ("clock-changes", "conditions", "least == greatest", "true"),
        ("long-numerics", "conditions", "code % 2 == 0", "true"),
    ],
    "runtime/conditions.c": [
        ("exact-conditions", "conditions", "conditions->tested_quals |= step->quals;", ";"),
        ("doubts", "conditions", "rf_mask_add(&conditions->doubts, source->selection[i], true);", ";"),
        ("cursors", "conditions", "!(may_suspend && spec->streams_to_caller)", "true"),
    ],
    "runtime/adaptive.c": [
        ("pausing", "adaptive", "list->is_adaptive && !step->is_required", "false"),
        ("ordering", "adaptive", "list->is_adaptive && list->count > 1", "false"),
        ("guard-never-pauses", "hazards", "!step->is_required", "true"),
    ],
    "runtime/registry.c": [
        ("stale-filters", "timing", "entry->hash_join != NULL", "false"),
    ],
    "runtime/probe.c": [
        ("toasted-keys", "expense", "column->is_varlena && probe->step.may_pause", "false"),
    ],
    "source/heap_deform.c": [
        ("missing-values", "conditions", "fill_missing(deformer, index, rows, vector);", ";"),
        ("irregular-tuples", "conditions", "!(flags & HEAP_HASNULL) && lacks_column >= 0", "true"),
    ],
    "source/heap_visibility.c": [
        ("visibility", "conditions", "count += is_visible;", "count++;"),
    ],
    "node/scan/table_scan.c": [
        ("hasty-passes", "conditions", "scan->is_hasty = list->is_adaptive", "scan->is_hasty = false"),
    ],
    "node/scan/scan_state.c": [
        ("hidden-rows", "security", "state->spec.hides_rows &&", "false &&"),
    ],
    "node/scan/scan.c": [
        ("switches", "conditions", "rf_may_replace_scans();", "true;"),
        ("held-probes", "timing", "use->awaited_join == 0", "true"),
    ],
    "node/scan/workers.c": [
        ("idle-workers", "workers", "rf_index_range_has_entries(range)", "true"),
    ],
    "node/build/build.c": [
        ("rescans", "rescans", "invalidate_target(state);", ";"),
    ],
    "node/build/build_parallel.c": [
        ("parallel-builds", "parallel", "shared->enlisted > 0", "false"),
    ],
    "node/build/build_modes.c": [
        ("build-limit", "timing", "state->adaptive ? state->spec.max_rows", "false ? 0"),
    ],
    "skip/blocks.c": [
        ("brin", "blocks", "rf_search_brin(search, brin);", ";"),
        ("btree", "blocks", "rf_search_btree(search, others);", ";"),
    ],
    "skip/lookup.c": [
        ("index-age", "test_indexes", "if (index_covers_snapshot(search, index))", "if (true)"),
    ],
    "fdw/foreign_scan.c": [
        ("pushdown", "test_remote", "rf_pushdown_update(remote->pushdown);", ";"),
    ],
}

MUTATIONS = [Mutation(file, *fields) for file, mutations in _BY_FILE.items() for fields in mutations]

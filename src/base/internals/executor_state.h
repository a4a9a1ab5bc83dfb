/*
 * executor_state.h
 *	  What we know of core's executor beyond its interface for extensions.
 */
#ifndef RF_EXECUTOR_STATE_H
#define RF_EXECUTOR_STATE_H

#include "executor/executor.h"
#include "executor/hashjoin.h"
#include "nodes/execnodes.h"

/*
 * Has a hash join begun to build the table that it will probe next?
 *
 * Assumes: that a rescan which needs a new table discards the old one at once.  A join
 * that did not would have to build before it fetched an outer row, or else test that row
 * against the old table, so a filter would be no more stale than the join itself.
 */
static inline bool
rf_hash_join_has_table(const PlanState *join)
{
	return castNode(HashJoinState, unconstify(PlanState *, join))->hj_HashTable != NULL;
}

/*
 * Has that table a row?  While a Parallel Hash is being built, this goes by those that
 * this process has read.  Only the time at which a filter is built depends on the answer.
 */
static inline bool
rf_hash_join_has_row(const PlanState *join)
{
	const HashJoinTableData *table =
		castNode(HashJoinState, unconstify(PlanState *, join))->hj_HashTable;

	return table != NULL && (table->totalTuples > 0 || table->partialTuples > 0);
}

/*
 * Did the last outer row of a nested loop, which now asks for the next, find a partner?
 * Only the time at which a filter is built depends on the answer.
 */
static inline bool
rf_nested_loop_has_matched(const PlanState *join)
{
	return castNode(NestLoopState, unconstify(PlanState *, join))->nl_MatchedOuter;
}

/*
 * How many of its first rows will be fetched from a Sort that has begun, or 0 for any
 * number.  Assumes: what ExecSetTupleBound() promises the Sort itself.
 */
static inline int64
rf_sort_bound(const PlanState *sort)
{
	const SortState *state = castNode(SortState, unconstify(PlanState *, sort));

	return state->bounded ? state->bound : 0;
}

/*
 * Will a hash join fetch an outer row before it builds?  "fills_outer" says that it
 * returns unmatched outer rows, and "fills_inner" inner ones.
 *
 * Assumes: the test in ExecHashJoinImpl().  If that changed, filters would come later
 * than planned, or not at all.  One that is stale is never used, and sending it to
 * workers is an error; see rf_registry_is_stale().
 */
static inline bool
rf_hash_join_looks_first(const Plan *join, bool fills_outer, bool fills_inner)
{
	return !fills_inner && !join->parallel_aware &&
		   (fills_outer || outerPlan(join)->startup_cost < innerPlan(join)->total_cost);
}

/*
 * Can a PARAM_EXEC be read without running an initplan?  Only the time at which that runs
 * depends on the answer.
 */
static inline bool
rf_param_has_value(const ExprContext *econtext, int param)
{
	return econtext->ecxt_param_exec_vals[param].execPlan == NULL;
}

/*
 * Has ExecutorRun() been called for this query before?  If this erred towards "no", work
 * would only be repeated.
 */
static inline bool
rf_query_has_run(const QueryDesc *query)
{
	return query->already_executed;
}

/* ResetExprContext(), but with its test for an empty context inlined. */
static inline void
rf_reset_if_used(ExprContext *econtext)
{
	if (!econtext->ecxt_per_tuple_memory->isReset)
		ResetExprContext(econtext);
}

#endif /* RF_EXECUTOR_STATE_H */

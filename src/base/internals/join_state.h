/*
 * join_state.h
 *	  What we read from the executor states of core's joins.
 */
#ifndef RF_JOIN_STATE_H
#define RF_JOIN_STATE_H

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
 * Has that table a row?  Under Parallel Hash, this goes by those that this process has
 * read.  Only the time at which a filter is built depends on the answer.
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

#endif /* RF_JOIN_STATE_H */

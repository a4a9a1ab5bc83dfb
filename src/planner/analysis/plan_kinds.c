/*
 * plan_kinds.c
 *	  What a plan node does, as far as the node itself tells.
 */
#include "postgres.h"

#include "base/compat.h"
#include "planner/analysis/plan_kinds.h"

/* Is it one of core's three joins? */
bool
rf_is_join(const Plan *plan)
{
	return IsA(plan, HashJoin) || IsA(plan, MergeJoin) || IsA(plan, NestLoop);
}

/* Is it a node that launches workers? */
bool
rf_is_gather(const Plan *plan)
{
	return IsA(plan, Gather) || IsA(plan, GatherMerge);
}

/* Does the node read all of its input before it returns a row? */
bool
rf_is_blocking(const Plan *plan)
{
	if (IsA(plan, Agg))
		return ((const Agg *) plan)->aggstrategy == AGG_PLAIN ||
			   ((const Agg *) plan)->aggstrategy == AGG_HASHED;
	return IsA(plan, Sort) || IsA(plan, Hash) ||
		   (IsA(plan, SetOp) && ((const SetOp *) plan)->strategy == SETOP_HASHED);
}

/* Can the node answer a rescan without reading its input again? */
bool
rf_is_cache(const Plan *plan)
{
	return rf_is_blocking(plan) || IsA(plan, Material) || IsA(plan, Memoize);
}

/* May a join stop reading an input before its end, though its own reader does not? */
bool
rf_may_abandon_input(const Plan *plan, RfSide side)
{
	const Join *join = (const Join *) plan;

	return IsA(plan, MergeJoin) || (IsA(plan, NestLoop) && side == RF_INNER &&
									(join->inner_unique || join->jointype == JOIN_SEMI ||
									 join->jointype == JOIN_ANTI));
}

/* The range table index of the table that a node scans, or 0. */
Index
rf_scanned_table(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_SeqScan:
		case T_SampleScan:
		case T_IndexScan:
		case T_IndexOnlyScan:
		case T_BitmapHeapScan:
		case T_TidScan:
		case T_TidRangeScan:
		case T_ForeignScan:
			return ((const Scan *) plan)->scanrelid;
		default:
			return 0;
	}
}

/* Does a row of this input that has no partner play no part in the join's result? */
bool
rf_join_discards(JoinType jointype, RfSide side)
{
	if (jointype == JOIN_INNER || jointype == JOIN_SEMI || jointype == JOIN_RIGHT_SEMI)
		return true;
	if (side == RF_OUTER)
		return jointype == JOIN_RIGHT || jointype == JOIN_RIGHT_ANTI;
	return jointype == JOIN_LEFT || jointype == JOIN_ANTI;
}

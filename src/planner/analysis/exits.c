/*
 * exits.c
 *	  The ways in which a plan can end before it has read all of its inputs.
 *
 * A join is done when an input that it needs turns out to be empty, and a reader may want
 * only the first rows.  No estimate says whether that will happen, so these functions
 * tell whether it can, and how little the plan may have cost by then.  Costs are the
 * planner's.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "optimizer/optimizer.h"

#include "base/internals/executor_state.h"
#include "planner/analysis/exits.h"

/* In cpu_tuple_cost: a row, its part of a page, and a simple condition */
#define PLAIN_ROW_COST 3

/* Does this hash join fetch an outer row before it builds? */
static bool
looks_first(const Plan *join)
{
	JoinType jointype = ((const Join *) join)->jointype;

	return rf_hash_join_looks_first(join, !rf_join_discards(jointype, RF_OUTER),
									!rf_join_discards(jointype, RF_INNER));
}

/* Is it a hash join that builds before it fetches an outer row? */
bool
rf_builds_first(const Plan *join)
{
	return IsA(join, HashJoin) && !looks_first(join);
}

/* Is it a hash join that stops after one outer row if its table is empty? */
static bool
may_take_one_row(const Plan *plan)
{
	return IsA(plan, HashJoin) && looks_first(plan) &&
		   rf_join_discards(((const Join *) plan)->jointype, RF_OUTER);
}

static Cost
scan_exit_cost(const RfNode *node)
{
	const Plan *plan = node->plan;
	bool reads_all =
		IsA(plan, SeqScan) ||
		(IsA(plan, IndexScan) && ((const IndexScan *) plan)->indexqual == NIL) ||
		(IsA(plan, IndexOnlyScan) && ((const IndexOnlyScan *) plan)->indexqual == NIL) ||
		(IsA(plan, ForeignScan) &&
		 ((const ForeignScan *) plan)->fdw_recheck_quals == NIL);

	if (!reads_all)
		return 0;
	if (plan->qual == NIL && plan->plan_rows > 1)
		return INFINITY;

	/*
	 * Dear conditions are charged for every row, though a cheap one may reject them all.
	 */
	return Min(plan->total_cost, node->table_rows * PLAIN_ROW_COST * cpu_tuple_cost);
}

static Cost
join_exit_cost(const RfNode *node, Index filled_table)
{
	const Plan *plan = node->plan;
	JoinType jointype = ((const Join *) plan)->jointype;
	bool builds_first = rf_builds_first(plan);
	Cost cost = plan->total_cost;

	if (rf_join_discards(jointype, RF_INNER))
	{
		Cost outer = rf_exit_cost(rf_child(node, RF_OUTER), filled_table);

		cost = Min(cost, outer + (builds_first ? innerPlan(plan)->total_cost : 0));
	}
	if (rf_join_discards(jointype, RF_OUTER))
	{
		Cost inner = IsA(plan, NestLoop) ?
						 outerPlan(plan)->total_cost :
						 rf_exit_cost(rf_child(node, RF_INNER), filled_table);

		cost = Min(cost, inner + (builds_first ? 0 : outerPlan(plan)->startup_cost));
	}
	return cost;
}

/*
 * The least that it costs to find that a node has no rows; infinite if it surely has
 * some. Unless it is 0, filled_table is the range table index of a table whose scan is
 * known to return rows.
 */
Cost
rf_exit_cost(const RfNode *node, Index filled_table)
{
	const Plan *plan = node->plan;
	Cost cost = 0;
	ListCell *cell;

	check_stack_depth();

	if (filled_table != 0 && node->named_table == filled_table)
		return INFINITY;
	if (node->children == NIL || OidIsValid(node->relid))
		return scan_exit_cost(node);
	if (rf_is_join(plan))
		return join_exit_cost(node, filled_table);

	if (rf_prunes_at_run_time(plan) ||
		(IsA(plan, Result) && ((const Result *) plan)->resconstantqual != NULL))
		return 0;
	if (rf_is_gather(plan))
		cost = plan->startup_cost - outerPlan(plan)->startup_cost;
	foreach(cell, node->children)
		cost += rf_exit_cost(lfirst(cell), filled_table);
	return plan->qual != NIL ? Min(cost, plan->total_cost) : cost;
}

/*
 * The least that it costs to find that the rows of a node are not needed, because a join
 * between it and an ancestor has nothing to match them with.
 */
Cost
rf_bypass_cost(const RfNode *node, const RfNode *ancestor)
{
	Cost cost = INFINITY;

	for (; node->parent != ancestor; node = node->parent)
	{
		const RfNode *join = node->parent;
		RfSide side = rf_side_of(node);
		bool is_read_first;

		if (!rf_is_join(join->plan) ||
			!rf_join_discards(((Join *) join->plan)->jointype, side))
			continue;
		is_read_first =
			side == RF_OUTER ? IsA(join->plan, NestLoop) : rf_builds_first(join->plan);
		if (!is_read_first)
		{
			Cost exit = rf_exit_cost(rf_child(join, rf_other_side(side)), 0);

			cost = Min(cost, exit);
		}
	}
	return cost;
}

/* Has a hash join been made to build before it looks at its outer input? */
static bool
is_built_first(const RfNode *join)
{
	const RfNode *input = linitial(rf_child(join, RF_INNER)->children);
	ListCell *cell;

	foreach(cell, input->sources)
	{
		const RfKeySource *source = lfirst(cell);

		if (source->join == join && source->sites != NIL &&
			rf_build_can_repeat(source->spec.mode) && !source->spec.after_row)
			return true;
	}
	return false;
}

/*
 * A hash join above a node may take its first row, find its own table empty, and want no
 * more.  Returns what that join has spent by then, or infinity if there is none.
 */
Cost
rf_first_row_exit_cost(const RfNode *node)
{
	for (; node->parent != NULL && !rf_is_blocking(node->parent->plan);
		 node = node->parent)
	{
		const RfNode *join = node->parent;
		Cost cost;

		if (!may_take_one_row(join->plan) || is_built_first(join))
			continue;
		cost = rf_exit_cost(rf_child(join, RF_INNER), 0);
		if (!isinf(cost))
			return cost;
	}
	return INFINITY;
}

/* The highest such join between a node and one of its ancestors, or NULL. */
const RfNode *
rf_first_row_taker(const RfNode *node, const RfNode *ancestor)
{
	const RfNode *taker = NULL;

	for (node = node->parent;
		 node != NULL && node != ancestor && !rf_is_blocking(node->plan);
		 node = node->parent)
		if (may_take_one_row(node->plan))
			taker = node;
	return taker;
}

/*
 * Who might keep a node from being read to its end?  may_stop_early tells what is to be
 * expected; this is for when an error would show the difference.
 *
 * own_join, unless it is NULL, is known not to stop after a filter has removed rows.
 */
RfStopper
rf_find_stopper(const RfNode *node, const RfNode *own_join)
{
	if (node->may_stop_early)
		return RF_STOPPED_BY_PLAN;
	for (const RfNode *reader = node->parent; reader != NULL; reader = reader->parent)
	{
		const Plan *plan = reader->plan;

		if (rf_is_blocking(plan) || IsA(plan, ModifyTable))
			return RF_NEVER_STOPPED;
		if ((IsA(plan, WindowAgg) && ((const WindowAgg *) plan)->runCondition != NIL) ||
			(reader != own_join && may_take_one_row(plan)))
			return RF_STOPPED_BY_PLAN;
	}
	return RF_STOPPED_BY_CALLER;
}

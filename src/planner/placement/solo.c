/*
 * solo.c
 *	  Finding the parallel scans that a leader may finish before its workers are up.
 *
 * Workers cannot be started later, so doing without them is a bet on how few rows pass.
 * It is made only where losing it costs nothing: were every row to pass, the leader would
 * still be as quick on cached columns as all of PostgreSQL's processes on the heap.  So
 * all the work up to the Gather must have a price that is known, and small.
 */
#include "postgres.h"

#include <limits.h>
#include <math.h>

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "base/costs.h"
#include "base/settings.h"
#include "batch/recognize.h"
#include "planner/analysis/estimate.h"
#include "planner/placement/solo.h"

/* Adds the cost of an expression for a row.  Returns true if that is not known. */
static bool
price_walker(Node *node, void *context)
{
	double *cost = context;
	const List *arguments;
	Oid function;
	ListCell *cell;

	if (node == NULL || IsA(node, Var) || IsA(node, Const))
		return false;
	if (IsA(node, List) || IsA(node, TargetEntry) || IsA(node, RelabelType))
		return expression_tree_walker(node, price_walker, context);
	if (!IsA(node, OpExpr) && !IsA(node, Aggref))
		return true;

	function =
		IsA(node, OpExpr) ? ((OpExpr *) node)->opfuncid : ((Aggref *) node)->aggfnoid;
	arguments = IsA(node, OpExpr) ? ((OpExpr *) node)->args : ((Aggref *) node)->args;
	*cost += RF_OPERATOR_COST;
	foreach(cell, arguments)
	{
		const Node *argument = lfirst(cell);
		Oid type = exprType(IsA(argument, TargetEntry) ?
								(Node *) ((const TargetEntry *) argument)->expr :
								argument);

		if (type == NUMERICOID)
			*cost += RF_NUMERIC_OPERAND_COST;
		else if (!get_typbyval(type))
			return true;
	}
	return function >= FirstGenbkiObjectId ||
		   expression_tree_walker(node, price_walker, context);
}

static double
price(const List *exprs)
{
	double cost = 0;

	return price_walker((Node *) exprs, &cost) ? INFINITY : cost;
}

/* What a node spends on a row of this input.  Adds to *fixed what it spends besides. */
static double
row_cost(const RfNode *node, const RfNode *input, double *fixed)
{
	const Plan *plan = node->plan;
	double cost = price(plan->targetlist) + price(plan->qual);

	if (IsA(plan, Agg) && ((const Agg *) plan)->groupingSets == NIL &&
		((const Agg *) plan)->aggstrategy != AGG_SORTED)
		return cost + RF_HASH_CALL_COST * ((const Agg *) plan)->numCols;
	if (IsA(plan, Sort) && IsA(input->plan, Agg))
		return cost;

	/* Each row has one partner at most, in a table that is read whole. */
	if (IsA(plan, HashJoin) && ((const Join *) plan)->inner_unique &&
		rf_side_of(input) == RF_OUTER && !rf_child(node, RF_INNER)->partial &&
		rf_child(rf_child(node, RF_INNER), RF_OUTER)->is_heap_scan)
	{
		*fixed += rf_child(node, RF_INNER)->largest_rows * RF_BUILD_COST;
		return cost + RF_NODE_COST + RF_HASH_CALL_COST +
			   price(((const HashJoin *) plan)->hashclauses) +
			   price(((const Join *) plan)->joinqual);
	}
	return INFINITY;
}

static double
scan_row_cost(const RfNode *scan)
{
	ListCell *cell;

	foreach(cell, scan->plan->qual)
		if (rf_recognize_condition(lfirst(cell)) == NULL)
			return INFINITY;
	return RF_MAKING_COST + price(scan->plan->targetlist);
}

/*
 * The most blocks that a parallel heap scan's table may have for its Gather to start no
 * workers, provided that it is cached.  Zero if it should start them in any case.
 */
int
rf_most_solo_blocks(const RfNode *scan)
{
	double density = scan->table_rows / Max(scan->table_pages, 1);
	double start = parallel_setup_cost / Max(cpu_tuple_cost, 1e-9) * RF_ROW_COST;
	double own = scan_row_cost(scan);
	double above = 0;
	double fixed = 0;
	double stock;
	double expected;
	double worst_loss;
	const RfNode *node;
	int workers;

	if (!rf_adaptive || !rf_may_use_cache())
		return 0;
	for (node = scan; !rf_is_gather(node->parent->plan) && !isinf(own + above);
		 node = node->parent)
		above += row_cost(node->parent, node, &fixed);
	if (isinf(own + above) || fixed >= start)
		return 0;

	workers = IsA(node->parent->plan, Gather) ?
				  ((const Gather *) node->parent->plan)->num_workers :
				  ((const GatherMerge *) node->parent->plan)->num_workers;
	stock = RF_ROW_COST + RF_UNPREFETCHED_BLOCK_COST / density + above;
	worst_loss = own + above - stock / (workers + 1);
	expected =
		RF_CACHED_TEST_COST + rf_surviving_rows(scan) / scan->table_rows * (own + above);
	return (int) Min(Min((start - fixed) / expected, start / Max(worst_loss, 1e-9)) /
						 density,
					 INT_MAX);
}

/*
 * on_demand.c
 *	  Sources for nested loops that look their keys up in an index.
 *
 * Such a loop is chosen for few outer rows, and is very slow if there are many after all.
 * If the inner table has conditions of its own, most lookups may be in vain.  So the loop
 * gets a second, sequential scan of that table, which the executor runs to build a filter
 * once the lookups have wasted more than it costs.
 *
 * This is the one place where rows are read twice.  The key scan has only those
 * conditions that cannot fail, have no parameter and are known to be cheap, so under the
 * same snapshot it finds every key that a lookup could, and has no other effect.
 */
#include "postgres.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

#include "base/settings.h"
#include "planner/analysis/equality.h"
#include "planner/analysis/expense.h"
#include "planner/analysis/keys.h"
#include "planner/analysis/safety.h"
#include "planner/placement/on_demand.h"

/* Those conditions of an index scan that hold for every lookup and are safe to repeat. */
static List *
own_conditions(const RfNode *node)
{
	const Plan *scan = node->plan;
	List *indexed = IsA(scan, IndexScan) ?
						((const IndexScan *) scan)->indexqualorig :
						((const BitmapHeapScan *) scan)->bitmapqualorig;
	List *conditions = NIL;
	ListCell *cell;

	foreach(cell, list_concat_copy(indexed, scan->qual))
		if (rf_adaptive ? rf_condition_is_cheap(node, lfirst(cell)) :
						  !rf_expr_can_fail(lfirst(cell)))
			conditions = lappend(conditions, lfirst(cell));
	return conditions;
}

/* The keys that are looked up: as columns of the inner table, and of the outer input. */
static void
get_lookup_keys(RfNode *join, const RfNode *scan, RfKeys keys[2])
{
	ListCell *cell;

	keys[RF_OUTER].count = keys[RF_INNER].count = 0;
	foreach(cell, rf_join_equalities(join))
	{
		const RfEquality *equality = lfirst(cell);
		int position = keys[RF_OUTER].count;
		Expr *column =
			equality->is_join_key ? NULL : rf_table_expr(scan, equality->exprs[RF_INNER]);

		if (column == NULL || !IsA(column, Var) || ((Var *) column)->varattno <= 0 ||
			position == RF_MAX_COLUMNS ||
			!rf_key_hash_is_harmless(&equality->types[RF_INNER]))
			continue;
		rf_keys_add(&keys[RF_INNER], &(RfKey){.position = position,
											  .expr = column,
											  .type = equality->types[RF_INNER]});
		rf_keys_add(&keys[RF_OUTER], &(RfKey){.position = position,
											  .expr = equality->exprs[RF_OUTER],
											  .type = equality->types[RF_OUTER]});
	}
}

static Plan *
make_key_scan(const RfNode *scan, List *conditions)
{
	SeqScan *key_scan = makeNode(SeqScan);
	Plan *plan = &key_scan->scan.plan;

	key_scan->scan.scanrelid = rf_scanned_table(scan->plan);
	plan->qual = conditions;
	plan->plan_rows = scan->table_rows;
	plan->total_cost =
		scan->table_rows * (cpu_tuple_cost + cpu_operator_cost * list_length(conditions));
	plan->parallel_safe = scan->plan->parallel_safe;
	return plan;
}

/* The source for a join's outer input, if the join is of this kind; or else NULL. */
RfProposal *
rf_propose_on_demand(RfPlanner *planner, RfNode *join)
{
	RfKeySource source = {.join = join,
						  .node = rf_child(join, RF_INNER),
						  .target = rf_child(join, RF_OUTER),
						  .spec.mode = RF_BUILD_ON_DEMAND};
	RfKeys keys[2];
	List *conditions;
	double qual_cost = 0;
	ListCell *cell;

	/* A query that is over in a moment should not even set up more nodes. */
	if (!IsA(join->plan, NestLoop) || ((NestLoop *) join->plan)->nestParams == NIL ||
		!rf_join_discards(((Join *) join->plan)->jointype, RF_OUTER) || !enable_seqscan ||
		!rf_may_filter_rows() ||
		join->plan->total_cost < rf_bigtable_minsize_semijoin_reduction * cpu_tuple_cost)
		return NULL;

	if (IsA(source.node->plan, Memoize))
		source.node = linitial(source.node->children);
	if (!IsA(source.node->plan, IndexScan) && !IsA(source.node->plan, BitmapHeapScan))
		return NULL;

	conditions = own_conditions(source.node);
	if (conditions == NIL || rf_statement_hides_rows(planner) ||
		rf_has_side_effects(planner, join))
		return NULL;
	get_lookup_keys(join, source.node, keys);
	if (keys[RF_INNER].count == 0)
		return NULL;

	foreach(cell, conditions)
		qual_cost += rf_expr_cost(source.node, lfirst(cell));
	source.keys = keys[RF_INNER];
	for (RfKey *key = source.keys.keys; key < source.keys.keys + source.keys.count; key++)
		qual_cost += rf_encoding_cost(source.node, (Node *) key->expr, &key->type);
	source.spec.key_scan_cost = rf_spec_cost(qual_cost);
	source.key_scan = make_key_scan(source.node, conditions);
	return rf_make_proposal(&source, &keys[RF_OUTER]);
}

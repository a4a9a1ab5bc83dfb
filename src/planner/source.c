/*
 * source.c
 *	  Choosing where a join's filters are built.
 *
 * A hash join reads all of its inner input first, and a merge join all of a sorted outer
 * one, so their keys can be collected in passing.  Any other input comes too late to
 * filter its partner, unless it is read ahead and kept for the join.  That pays if the
 * input is small, or has a small origin: in (fact1 JOIN dim) JOIN fact2, where fact2 is
 * hashed, dim can filter fact2.
 */
#include "postgres.h"

#include <limits.h>

#include "miscadmin.h"

#include "planner/planner.h"
#include "settings.h"

/* Keeping a row costs several times what testing one does. */
#define AHEAD_MIN_RATIO 8

/* Planner cost that is not noticed even if it turns out to be wasted. */
#define TRIFLING_COST 100

/* The node whose rows the join reads in full before it reads its other input, or NULL. */
static RfNode *
read_first(const RfNode *join, RfSide side)
{
	RfNode *input = rf_child(join, side);

	if ((IsA(join->plan, HashJoin) && side == RF_INNER) ||
		(IsA(join->plan, MergeJoin) && side == RF_OUTER && IsA(input->plan, Sort)))
		return linitial(input->children);
	return NULL;
}

/*
 * The keys of both inputs.  Hash and Sort return their input's columns as they are, so
 * these are also the keys of a node that read_first() names.
 */
static void
get_join_keys(RfPlanner *planner, RfNode *join, RfKeys keys[2], bool *whole_key)
{
	/* Pairs that fail one of these clauses may have met the others by then. */
	bool joinqual_shows =
		rf_expr_has_side_effects(planner, (Node *) ((Join *) join->plan)->joinqual);
	bool skipped = false;
	ListCell *cell;

	keys[RF_OUTER].count = keys[RF_INNER].count = 0;
	foreach(cell, rf_join_equalities(join))
	{
		const RfEquality *equality = lfirst(cell);

		/* What can fail is evaluated only where the join would have evaluated it. */
		if (!equality->is_join_key || keys[RF_OUTER].count == RF_MAX_COLUMNS ||
			(equality->in_joinqual && joinqual_shows) ||
			(equality->after_others &&
			 (rf_expr_can_fail((Node *) equality->exprs[RF_OUTER]) ||
			  rf_expr_can_fail((Node *) equality->exprs[RF_INNER]) ||
			  !rf_key_hash_is_harmless(&equality->types[RF_OUTER]))))
		{
			skipped = true;
			continue;
		}

		for (int side = RF_OUTER; side <= RF_INNER; side++)
		{
			RfKey key = {.position = keys[side].count,
						 .expr = equality->exprs[side],
						 .type = equality->types[side]};

			rf_keys_add(&keys[side], &key);
		}
	}
	*whole_key = !skipped;
}

static void
try_source(RfPlanner *planner, const RfSource *proposal, const RfKeys *target_keys)
{
	RfSource *source = palloc(sizeof(RfSource));
	List *sites = NIL;

	*source = *proposal;
	if (rf_dynamic_semijoin_reduction_multicolumn)
		sites = rf_trace(planner, source, target_keys);
	else
		for (int i = 0; i < target_keys->count; i++)
		{
			RfKeys single = {1, {target_keys->keys[i]}};

			sites = list_concat(sites, rf_trace(planner, source, &single));
		}

	rf_weigh_sites(planner, source, sites);
	if (source->sites == NIL)
		return;
	planner->sources = lappend(planner->sources, source);
	source->node->sources = lappend(source->node->sources, source);
	source->node->read_ahead |= source->spec.mode == RF_BUILD_AHEAD;
}

/* May a merge join above ask this node to mark and restore its position? */
static bool
may_be_marked(const RfNode *node)
{
	while (IsA(node->parent->plan, Result))
		node = node->parent;
	return IsA(node->parent->plan, MergeJoin) && node == rf_child(node->parent, RF_INNER);
}

static bool
can_read_ahead(RfPlanner *planner, const RfSource *source, const RfOrigin *origin)
{
	RfNode *node = origin->node;
	double rows = rf_surviving_rows(node);

	/* Its rows are read once and serve every rescan, in this process alone. */
	if (!origin->reachable || !IsA(origin->key.expr, Var) || node->partial ||
		node->filtered_in_run || (rf_is_cache(node->plan) && !IsA(node->plan, Agg)) ||
		may_be_marked(node))
		return false;

	if (rows * AHEAD_MIN_RATIO > source->target->largest_rows ||
		rows * node->plan->plan_width > work_mem * 1024.0)
		return false;
	if (source->join->may_stop_early &&
		node->plan->total_cost > source->join->plan->startup_cost + TRIFLING_COST)
		return false;

	/*
	 * The plan might not have read all of it.  An error that we raise by doing so is
	 * accepted only from what is hashed or sorted; see docs/limits.md.
	 */
	return rf_is_invariant(planner, node->plan) &&
		   (IsA(node->parent->plan, Hash) || IsA(node->parent->plan, Sort) ||
			!rf_subtree_can_fail(planner, node, true));
}

/* The origin with the fewest rows that can be read ahead, or NULL. */
static RfOrigin *
best_origin(RfPlanner *planner, const RfSource *source, RfNode *input, const RfKey *key)
{
	RfOrigin *best = NULL;
	ListCell *cell;

	foreach(cell, rf_find_origins(input, key))
	{
		RfOrigin *origin = lfirst(cell);

		if ((best == NULL ||
			 rf_surviving_rows(origin->node) <= rf_surviving_rows(best->node)) &&
			can_read_ahead(planner, source, origin))
			best = origin;

		/* Further down there may be keys that the user must not learn of. */
		if ((!rf_is_cache(origin->node->plan) || IsA(origin->node->plan, Agg) ||
			 IsA(origin->node->plan, SetOp)) &&
			rf_statement_hides_rows(planner))
			break;
	}
	return best;
}

/* Tries each key's best origin; keys that have the same one share a source. */
static void
try_reading_ahead(RfPlanner *planner, RfSource *proposal, RfNode *input,
				  const RfKeys *keys, const RfKeys *target_keys)
{
	RfOrigin *origins[RF_MAX_COLUMNS];
	bool whole_key = proposal->whole_key;

	for (int i = 0; i < keys->count; i++)
		origins[i] = best_origin(planner, proposal, input, &keys->keys[i]);

	for (int i = 0; i < keys->count; i++)
	{
		RfKeys shared = {0};

		if (origins[i] == NULL)
			continue;
		proposal->node = origins[i]->node;
		proposal->keys.count = 0;
		for (int j = i; j < keys->count; j++)
		{
			RfKey target_key = target_keys->keys[j];

			if (origins[j] == NULL || origins[j]->node != proposal->node)
				continue;
			target_key.position = origins[j]->key.position = shared.count;
			target_key.blind =
				j > shared.count && rf_expr_can_fail((Node *) target_key.expr);
			rf_keys_add(&proposal->keys, &origins[j]->key);
			rf_keys_add(&shared, &target_key);
			origins[j] = NULL;
		}
		proposal->whole_key = whole_key && shared.count == keys->count &&
							  proposal->node->rows <= input->rows;
		try_source(planner, proposal, &shared);
	}
}

/* Says why an input gets no filter at all, or returns false. */
static bool
refuse(RfPlanner *planner, RfSide side, const RfKeys *keys, RfDecision *decision)
{
	RfNode *target = rf_child(decision->join, side);
	RfNode *input = rf_child(decision->join, rf_other_side(side));

	if (!rf_may_filter_rows() && !rf_may_prune_partitions())
	{
		decision->reason = "runtime filters are off";
		decision->setting = !rf_enabled					  ? "enabled" :
							!rf_dynamic_partition_pruning ? "dynamic_partition_pruning" :
															"dynamic_semijoin_reduction";
	}
	else if (!rf_join_discards(((Join *) decision->join->plan)->jointype, side))
		decision->reason = "outer or anti join: rows without a partner are returned";
	else if (keys->count == 0)
		decision->reason =
			decision->join->equalities != NIL ?
				"nested loop: the key is already looked up through an index" :
				"no join key that is hashable and free of volatile functions and subqueries";
	else if (rf_has_side_effects(planner, target))
		decision->reason = "the input calls a volatile function or locks rows";

	/* A filtered input can make the join read less of one that it has not read yet. */
	else if (read_first(decision->join, rf_other_side(side)) == NULL &&
			 rf_has_side_effects(planner, input))
		decision->reason = "the other input calls a volatile function or locks rows";

	/* A remote cursor sees what was written before it opens, which would now be later. */
	else if (target->has_foreign &&
			 (planner->stmt->hasModifyingCTE || rf_has_side_effects(planner, input)))
		decision->reason =
			"the other input might write to a foreign table that this one reads";
	return decision->reason != NULL;
}

/* Plans the filters of one input of a join, from the keys of the other. */
static void
plan_input(RfPlanner *planner, RfNode *join, RfSide side)
{
	RfNode *input = rf_child(join, rf_other_side(side));
	RfSource source = {.join = join,
					   .node = read_first(join, rf_other_side(side)),
					   .target = rf_child(join, side)};
	RfDecision decision = {.join = join, .source = input, .target = source.target};
	RfKeys keys[2];

	/* Most joins of small tables end here, at no cost. */
	if (source.target->largest_rows < rf_bigtable_minsize_semijoin_reduction &&
		!source.target->has_partition && !planner->explaining)
		return;

	get_join_keys(planner, join, keys, &source.whole_key);
	if (refuse(planner, side, &keys[side], &decision))
	{
		if (source.node != NULL || (side == RF_INNER && !IsA(join->plan, HashJoin)))
			rf_decide(planner, decision);
	}
	else if (source.node != NULL)
	{
		source.keys = keys[rf_other_side(side)];
		source.spec.mode = input->plan->parallel_aware && IsA(input->plan, Hash) ?
							   RF_BUILD_SHARED :
							   RF_BUILD_PRIVATE;
		try_source(planner, &source, &keys[side]);
	}
	else
	{
		source.spec.mode = RF_BUILD_AHEAD;
		try_reading_ahead(planner, &source, input, &keys[rf_other_side(side)],
						  &keys[side]);
		if (source.node == NULL && side == RF_INNER && !IsA(join->plan, HashJoin))
		{
			decision.reason = "the other input is not read first, and is too large or "
							  "too changeable to be read ahead";
			rf_decide(planner, decision);
		}
	}
}

/* The input that is read first is filtered first, as that tightens its own filter. */
void
rf_plan_join(RfPlanner *planner, RfNode *join)
{
	RfSide first = IsA(join->plan, HashJoin) ? RF_INNER : RF_OUTER;

	plan_input(planner, join, first);
	plan_input(planner, join, rf_other_side(first));
}

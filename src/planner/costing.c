/*
 * costing.c
 *	  Letting the planner count on filters when it chooses joins.
 *
 * The hook runs after the planner has tried, and perhaps discarded, its own hash joins of
 * two relations, so they are made again here, for less.  Row counts stay as they are.
 *
 * Take an outer input that is driven by a sequential scan.  Its run cost is a *floor*,
 * for reading the pages and testing each row, and a part that goes with the rows that the
 * scan returns.  A filter that removes a share of those rows removes that share of the
 * second part.  Joins lower down have had their own discounts, so the shares multiply.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "planner/planner.h"
#include "settings.h"

/* As multiples of cpu_operator_cost, measured by "bench/run costs" */
#define TEST_COST 1.0	 /* a row, in its page */
#define COLLECT_COST 4.5 /* a key */

/*
 * How much of an estimated removal is believed.  The rest keeps the most selective join
 * first, which is the best order should the estimate be wrong.
 */
#define TRUST 0.9

/* Keys are seldom quite together, so more partitions are read than their share. */
#define PRUNING_SPREAD 4

typedef struct Proposal
{
	PlannerInfo *root;
	RelOptInfo *joinrel;
	JoinType jointype;
	JoinPathExtraData *extra;
	List *clauses; /* that can be hashed */
	double share;  /* of the outer rows that find a partner */
} Proposal;

static set_join_pathlist_hook_type previous_hook = NULL;

/* The pages and rows of the sequential scans that a path consists of; false if others. */
static bool
add_scans(const Path *path, double *pages, double *rows)
{
	ListCell *cell;

	if (path->pathtype == T_SeqScan)
	{
		*pages += path->parent->pages;
		*rows += path->parent->tuples;
		return true;
	}
	if (!IsA(path, AppendPath))
		return false;
	foreach(cell, ((const AppendPath *) path)->subpaths)
		if (!add_scans(lfirst(cell), pages, rows))
			return false;
	return true;
}

/* The scan whose rows flow through all the joins of a path. */
static const Path *
driving_path(const Path *path)
{
	while (IsA(path, HashPath) || IsA(path, NestPath))
		path = ((const JoinPath *) path)->outerjoinpath;
	return path;
}

static Var *
plain_column(Node *expr, const RelOptInfo *table)
{
	while (IsA(expr, RelabelType))
		expr = (Node *) ((RelabelType *) expr)->arg;
	return IsA(expr, Var) && ((Var *) expr)->varno == table->relid ? (Var *) expr : NULL;
}

/* The table's column that a clause constrains, if only through other equalities. */
static Var *
key_column(const RestrictInfo *clause, const RelOptInfo *table)
{
	Var *column = plain_column(clause->outer_is_left ? get_leftop(clause->clause) :
													   get_rightop(clause->clause),
							   table);
	ListCell *cell;

	if (column != NULL || clause->parent_ec == NULL ||
		!rf_dynamic_partition_pruning_extended)
		return column;
	foreach(cell, clause->parent_ec->ec_members)
		if ((column = plain_column((Node *) ((EquivalenceMember *) lfirst(cell))->em_expr,
								   table)))
			break;
	return column;
}

static bool
is_range_partitioned_by(const RelOptInfo *table, const Var *column)
{
	const Var *key;

	if (table->part_scheme == NULL ||
		table->part_scheme->strategy != PARTITION_STRATEGY_RANGE ||
		table->partexprs[0] == NIL)
		return false;
	key = plain_column(linitial(table->partexprs[0]), table);
	return key != NULL && key->varattno == column->varattno;
}

/*
 * What a filter from this inner input would save the outer one, less what it costs to
 * build; 0 if none would be planned.
 */
static Cost
discount(const Proposal *proposal, const Path *outer, const Path *inner,
		 bool parallel_hash)
{
	double inner_rows = parallel_hash ? inner->parent->rows : inner->rows;
	const Path *scan = driving_path(outer);
	const RelOptInfo *table = scan->parent;
	double removed = (1 - proposal->share) * TRUST;
	double pages = 0;
	double rows = 0;
	bool prunes = false;
	Cost floor;
	ListCell *cell;

	if (!IS_SIMPLE_REL(table) || !add_scans(scan, &pages, &rows) ||
		rows < Max(rf_bigtable_minsize_semijoin_reduction, 1) ||
		rf_benefit(rows, inner_rows, proposal->share) <
			rf_dynamic_semijoin_reduction_threshold ||
		contain_volatile_functions((Node *) table->baserestrictinfo))
		return 0;

	foreach(cell, proposal->clauses)
	{
		const Var *column = key_column(lfirst(cell), table);

		if (column == NULL)
			return 0;
		prunes |= is_range_partitioned_by(table, column);
	}

	/*
	 * Core holds that workers do not share the cost of pages.  But that is all there is
	 * left, and believing it would make every filtered plan serial.
	 */
	floor = (pages * seq_page_cost + rows * TEST_COST * cpu_operator_cost) *
			Min(scan->rows / Max(table->rows, 1), 1);
	if (prunes && rf_may_prune_partitions())
		floor *= Min(proposal->share * PRUNING_SPREAD + 1.0 / table->nparts, 1);

	return removed * (Max(outer->total_cost - outer->startup_cost - floor, 0) +
					  outer->rows * list_length(proposal->clauses) * cpu_operator_cost) -
		   inner->rows * COLLECT_COST * cpu_operator_cost;
}

static void
propose(const Proposal *proposal, Path *outer, Path *inner, bool partial,
		bool parallel_hash)
{
	RelOptInfo *joinrel = proposal->joinrel;
	JoinCostWorkspace costs;
	Cost saved;
	Path *path;

	if (outer->param_info != NULL || inner->param_info != NULL ||
		(saved = discount(proposal, outer, inner, parallel_hash)) <= 0)
		return;

	initial_cost_hashjoin(proposal->root, &costs, proposal->jointype, proposal->clauses,
						  outer, inner, proposal->extra, parallel_hash);
	costs.run_cost -= saved;
	costs.total_cost -= saved;
	if (!(partial ? rf_partial_path_may_win(joinrel, &costs) :
					rf_path_may_win(joinrel, &costs)))
		return;

	path = (Path *) create_hashjoin_path(
		proposal->root, joinrel, proposal->jointype, &costs, proposal->extra, outer,
		inner, parallel_hash, proposal->extra->restrictlist, NULL, proposal->clauses);
	if (partial)
		add_partial_path(joinrel, path);
	else
		add_path(joinrel, path);
}

/* The clauses that core would hash for an inner or semi join. */
static List *
hashable_clauses(const List *clauses, const RelOptInfo *outer, const RelOptInfo *inner)
{
	List *result = NIL;
	ListCell *cell;

	foreach(cell, clauses)
	{
		RestrictInfo *clause = lfirst(cell);

		if (!clause->can_join || !OidIsValid(clause->hashjoinoperator))
			continue;
		if (bms_is_subset(clause->left_relids, outer->relids) &&
			bms_is_subset(clause->right_relids, inner->relids))
			clause->outer_is_left = true;
		else if (bms_is_subset(clause->left_relids, inner->relids) &&
				 bms_is_subset(clause->right_relids, outer->relids) &&
				 OidIsValid(get_commutator(clause->hashjoinoperator)))
			clause->outer_is_left = false;
		else
			continue;
		result = lappend(result, clause);
	}
	return result;
}

/*
 * The share of the outer rows that the most selective clause leaves by itself.  The
 * join's own estimate also counts clauses that no filter applies, and takes the columns
 * of a key to be independent, which can make a join that keeps every row look like the
 * best.
 */
static double
cautious_share(const Proposal *proposal, const RelOptInfo *inner)
{
	SpecialJoinInfo *info = proposal->extra->sjinfo;
	double partners = info->jointype == JOIN_SEMI ? 1 : inner->rows;
	double share = 1;
	ListCell *cell;

	foreach(cell, proposal->clauses)
	{
		double own = partners * clause_selectivity(proposal->root, lfirst(cell), 0,
												   info->jointype, info);

		share = Min(share, own);
	}
	return Max(share, proposal->share);
}

/*
 * If only the first rows are wanted, a plan that starts at once may be done long before a
 * filtered scan has found them, and an estimate is no reason to give that up.
 */
static bool
reads_all_rows(const PlannerInfo *root)
{
	return root->tuple_fraction <= 0 || root->parse->hasAggs;
}

static void
add_filtered_joins(PlannerInfo *root, RelOptInfo *joinrel, RelOptInfo *outer,
				   RelOptInfo *inner, JoinType jointype, JoinPathExtraData *extra)
{
	Proposal proposal = {root, joinrel, jointype, extra};
	Path *inner_path = inner->cheapest_total_path;

	if (previous_hook != NULL)
		previous_hook(root, joinrel, outer, inner, jointype, extra);

	proposal.share = joinrel->rows / Max(outer->rows, 1);
	if (!rf_cost_aware || !enable_hashjoin || !rf_may_filter_rows() ||
		(jointype != JOIN_INNER && jointype != JOIN_SEMI &&
		 jointype != JOIN_UNIQUE_INNER) ||
		1 - proposal.share < rf_dynamic_semijoin_reduction_threshold ||
		proposal.share >= 1 || !reads_all_rows(root) ||
		!bms_is_empty(joinrel->lateral_relids))
		return;

	proposal.clauses = hashable_clauses(extra->restrictlist, outer, inner);
	if (proposal.clauses == NIL || inner_path->param_info != NULL)
		return;
	if (list_length(extra->restrictlist) > 1)
		proposal.share = cautious_share(&proposal, inner);
	if (jointype == JOIN_UNIQUE_INNER)
	{
		proposal.jointype = JOIN_INNER;
		inner_path = (Path *) create_unique_path(root, inner, inner_path, extra->sjinfo);
	}
	propose(&proposal, outer->cheapest_total_path, inner_path, false, false);

	if (!joinrel->consider_parallel || outer->partial_pathlist == NIL)
		return;
	if (enable_parallel_hash && inner->partial_pathlist != NIL &&
		jointype != JOIN_UNIQUE_INNER)
		propose(&proposal, linitial(outer->partial_pathlist),
				linitial(inner->partial_pathlist), true, true);
	if (!inner_path->parallel_safe && jointype != JOIN_UNIQUE_INNER)
		inner_path = get_cheapest_parallel_safe_total_inner(inner->pathlist);
	if (inner_path != NULL && inner_path->parallel_safe)
		propose(&proposal, linitial(outer->partial_pathlist), inner_path, true, false);
}

void
rf_costing_init(void)
{
	previous_hook = set_join_pathlist_hook;
	set_join_pathlist_hook = add_filtered_joins;
}

/*
 * arguments.c
 *	  Filters from what a scan's own conditions compare its columns with.
 *
 * PostgreSQL prunes no partition by "= ANY (ARRAY(SELECT ...))", looks up no index for
 * "IN (SELECT ...)" under OR, and has to guess how many rows a parameter leaves.  The
 * conditions themselves test rows and zones.  These filters are for partitions and
 * indexes, and a scan builds them once it has the values; see node/scan/arguments.c.
 */
#include "postgres.h"

#include <limits.h>

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "base/costs.h"
#include "base/settings.h"
#include "batch/recognize.h"
#include "planner/analysis/effort.h"
#include "planner/analysis/indexes.h"
#include "planner/analysis/safety.h"
#include "planner/placement/arguments.h"
#include "planner/placement/storage.h"

/* Listing keys may take this share of the time that PostgreSQL's scan does. */
#define LIST_SHARE 0.05
#define TRIFLING_KEYS 1000

#define MOST_ALTERNATIVES 8

/* The cast from varchar[] to text[] leaves the elements as they are. */
static Expr *
strip_casts(Expr *value)
{
	const ArrayCoerceExpr *cast = (const ArrayCoerceExpr *) value;

	if (IsA(cast, ArrayCoerceExpr) && IsA(rf_strip_relabel(cast->elemexpr), CaseTestExpr))
		value = cast->arg;
	return rf_strip_relabel(value);
}

/* Has it one value for the whole execution, in all the scans that refer to it? */
static bool
is_lasting(RfPlanner *planner, const Expr *value)
{
	const Param *param = (const Param *) value;
	int plan_id;

	if (IsA(value, SubPlan))
		return rf_is_repeatable(
			planner->subplans[((const SubPlan *) value)->plan_id - 1]);
	if (!IsA(value, Param))
		return IsA(value, Const);
	if (param->paramkind == PARAM_EXTERN)
		return true;
	plan_id = planner->param_subplans[param->paramid];
	return plan_id != 0 && bms_is_empty(planner->subplans[plan_id - 1]->plan->extParam);
}

/* Describes a leaf that lists its column's values, or bounds them. */
static RfArgumentSpec *
read_leaf(RfPlanner *planner, const RfCondition *leaf, RfKeyType *key)
{
	RfArgumentSpec *argument;
	RfKeyType unused;

	if ((leaf->kind != RF_CONDITION_IN && leaf->kind != RF_CONDITION_COMPARISON) ||
		leaf->is_negated || !OidIsValid(leaf->opno) ||
		!is_lasting(planner, strip_casts(leaf->argument)))
		return NULL;
	if (leaf->strategy == BTEqualStrategyNumber ?
			!op_hashjoinable(leaf->opno, leaf->column_type) ||
				!rf_key_types(leaf->opno, leaf->collation, key, &unused) :
			!rf_type_is_signed(leaf->column_type) ||
				rf_rank_needs_zone(leaf->column_type, leaf->argument_type) ||
				!rf_ordered_key_type(leaf->column_type, key))
		return NULL;

	argument = palloc(sizeof(RfArgumentSpec));
	*argument = (RfArgumentSpec){.value = strip_casts(leaf->argument),
								 .opno = leaf->opno,
								 .strategy = leaf->strategy,
								 .is_list = leaf->kind == RF_CONDITION_IN};
	return argument;
}

static bool
has_bounds_on(const RfSite *site, AttrNumber column)
{
	return ((Var *) site->table_exprs[0])->varattno == column &&
		   ((RfArgumentSpec *) linitial(site->use.arguments))->strategy !=
			   BTEqualStrategyNumber;
}

static RfSite *
make_site(RfNode *scan, const RfCondition *leaf, const RfKeyType *key)
{
	RfSite *site = palloc0(sizeof(RfSite));
	Oid type;
	int32 modifier;
	Oid collation;

	get_atttypetypmodcoll(scan->relid, leaf->column, &type, &modifier, &collation);
	site->node = scan;
	site->table_exprs[0] = (Expr *) makeVar((int) rf_scanned_table(scan->plan),
											leaf->column, type, modifier, collation, 0);
	site->use.ncolumns = 1;
	site->use.columns[0] = (RfColumn){site->table_exprs[0], *key};
	return site;
}

/* Adds a site for each list that a row must be in.  The bounds on a column share one. */
static List *
add_sites(List *sites, RfNode *scan, const RfCondition *condition)
{
	RfArgumentSpec *argument;
	RfSite *site = NULL;
	RfKeyType key;
	ListCell *cell;

	foreach(cell, condition->kind == RF_CONDITION_AND ? condition->parts : NIL)
		sites = add_sites(sites, scan, lfirst(cell));
	if ((argument = read_leaf(scan->planner, condition, &key)) == NULL)
		return sites;

	foreach(cell, argument->strategy != BTEqualStrategyNumber ? sites : NIL)
		if (has_bounds_on(lfirst(cell), condition->column))
			site = lfirst(cell);
	if (site == NULL)
		sites = lappend(sites, site = make_site(scan, condition, &key));
	site->use.arguments = lappend(site->use.arguments, argument);
	return sites;
}

/* Is one of a chain's values unknown to the planner?  And is it to be a list? */
static bool
has_unknown(const RfSite *site, bool lists_only)
{
	ListCell *cell;

	for (; site != NULL; site = site->alternative)
		foreach(cell, site->use.arguments)
		{
			const RfArgumentSpec *argument = lfirst(cell);

			if (!IsA(argument->value, Const) && (argument->is_list || !lists_only))
				return true;
		}
	return false;
}

/* Links a site for each arm of an OR, or returns NULL.  One with an index is the best. */
static RfSite *
chain_sites(RfNode *scan, const List *arms)
{
	RfSite *first = NULL;

	for (int i = list_length(arms) - 1; i >= 0; i--)
	{
		RfSite *best = NULL;
		ListCell *cell;

		foreach(cell, add_sites(NIL, scan, list_nth(arms, i)))
			if (best == NULL || (rf_site_indexes(scan->planner, best) == NIL &&
								 rf_site_indexes(scan->planner, lfirst(cell)) != NIL))
				best = lfirst(cell);
		if (best == NULL)
			return NULL;
		if (first != NULL)
			rf_chain_sites(best, first);
		first = best;
	}
	return first;
}

/* Returns whether partitions or indexes can use a chain. */
static bool
plan_storage(RfSite *first)
{
	const RfNode *scan = first->node;
	double rows = rf_whole_table(scan)->largest_rows;
	bool has_list = has_unknown(first, true);
	ListCell *cell;

	for (RfSite *site = first; site != NULL; site = site->alternative)
	{
		RfUseSpec *use = &site->use;

		rf_charge_site(site, 0);
		use->most_listed_keys =
			rf_adaptive ? (int) Min(TRIFLING_KEYS +
										rows * RF_ROW_COST * LIST_SHARE / RF_LISTING_COST,
									INT_MAX) :
						  INT_MAX;
		if (!scan->may_stop_early)
			use->indexes = rf_site_indexes(scan->planner, site);
		if (rf_may_prune_partitions() &&
			(has_list ? scan->has_partition : scan->has_checks))
			use->prune_levels = rf_plan_pruning(scan->planner, site);

		/* PostgreSQL prunes partitions by single values itself. */
		foreach(cell, has_list ? NIL : use->prune_levels)
			if (OidIsValid(((RfPruneLevel *) lfirst(cell))->parent))
				use->prune_levels = foreach_delete_current(use->prune_levels, cell);
	}
	return rf_settle_chain(first);
}

/*
 * An RfUseSpec, with no number or parameter yet, for each such filter of a heap scan that
 * is replaced.  Only so many of its first quals count.
 */
List *
rf_plan_argument_filters(RfNode *scan, int nquals)
{
	List *sites = NIL;
	List *chains = NIL;
	List *uses = NIL;
	ListCell *cell;

	if (nquals == 0 || (!scan->has_index && !scan->has_partition) ||
		!rf_may_replace_scans() || rf_out_of_effort(scan->planner))
		return NIL;

	for (int i = 0; i < nquals; i++)
	{
		const RfCondition *condition =
			rf_recognize_condition(list_nth(scan->plan->qual, i));

		if (condition != NULL && condition->kind != RF_CONDITION_OR)
			sites = add_sites(sites, scan, condition);
		else if (condition != NULL && list_length(condition->parts) <= MOST_ALTERNATIVES)
			chains = lappend(chains, chain_sites(scan, condition->parts));
	}

	foreach(cell, list_concat(sites, chains))
		if (has_unknown(lfirst(cell), false) && !rf_statement_hides_rows(scan->planner) &&
			!rf_has_side_effects(scan->planner, scan) && plan_storage(lfirst(cell)))
			uses = lappend(uses, &((RfSite *) lfirst(cell))->use);
	return uses;
}

/* Each scan has its own copy of a subquery's node, but all have the same plan. */
static bool
same_argument(const RfArgumentSpec *a, const RfArgumentSpec *b)
{
	if (a->opno != b->opno)
		return false;
	if (IsA(a->value, SubPlan) && IsA(b->value, SubPlan))
		return ((SubPlan *) a->value)->plan_id == ((SubPlan *) b->value)->plan_id;
	return equal(a->value, b->value);
}

/* Can two such uses share a filter, as those of a table's partitions do? */
bool
rf_same_arguments(const RfUseSpec *a, const RfUseSpec *b)
{
	ListCell *first;
	ListCell *second;

	forboth(first, a->arguments, second, b->arguments)
		if (!same_argument(lfirst(first), lfirst(second)))
			return false;
	return list_length(a->arguments) == list_length(b->arguments) &&
		   a->columns[0].key.collation == b->columns[0].key.collation;
}

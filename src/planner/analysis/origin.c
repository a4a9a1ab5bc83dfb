/*
 * origin.c
 *	  Where the values of a column come from.
 *
 * An origin of a column is a column further down that has every value, other than NULL,
 * that the first one has.  So no column has more distinct values than any of its origins
 * has rows, and a filter built from an origin passes all that one built from the column
 * itself would.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/settings.h"
#include "planner/analysis/effort.h"
#include "planner/analysis/equality.h"
#include "planner/analysis/keys.h"
#include "planner/analysis/origin.h"

static List *add_origins(List *origins, RfNode *node, const RfKey *key, bool reachable);

static List *
add_join_origins(List *origins, RfNode *join, const RfKey *projected, bool reachable)
{
	JoinType jointype = ((Join *) join->plan)->jointype;
	RfSide side = ((Var *) projected->expr)->varno == OUTER_VAR ? RF_OUTER : RF_INNER;
	RfKey key = *projected;

	if (!rf_expr_enter_input(&key.expr, side == RF_OUTER ? OUTER_VAR : INNER_VAR))
		return origins;
	origins = add_origins(origins, rf_child(join, side), &key, reachable);

	/* A row that is returned only with a partner has that partner's key. */
	if (rf_dynamic_partition_pruning_extended && rf_join_discards(jointype, side) &&
		rf_key_transfer(&key, join, side))
		origins =
			add_origins(origins, rf_child(join, rf_other_side(side)), &key, reachable);
	return origins;
}

static List *
add_origins(List *origins, RfNode *node, const RfKey *key, bool reachable)
{
	RfOrigin *origin = palloc(sizeof(RfOrigin));
	const Plan *plan = node->plan;
	RfKey below = *key;
	int varno = OUTER_VAR;

	check_stack_depth();

	*origin = (RfOrigin){node, *key, reachable};
	origins = lappend(origins, origin);
	rf_charge_node(node);

	if (node->children == NIL || rf_out_of_effort(node->planner))
		return origins;

	/* These return their input's columns as they are, so any key of theirs is its own. */
	if (!IsA(key->expr, Var))
		return IsA(plan, Hash) || IsA(plan, Material) || IsA(plan, Sort) ?
				   add_origins(origins, linitial(node->children), key, reachable) :
				   origins;

	below.expr =
		list_nth_node(TargetEntry, plan->targetlist, ((Var *) key->expr)->varattno - 1)
			->expr;
	rf_key_simplify(&below.expr, &below.type);
	if (!IsA(below.expr, Var))
		return origins;

	switch (nodeTag(plan))
	{
		case T_HashJoin:
		case T_MergeJoin:
		case T_NestLoop:
			return add_join_origins(origins, node, &below, reachable);

		case T_SubqueryScan:
			varno = (int) ((const Scan *) plan)->scanrelid;
			break;

		case T_Gather:
		case T_GatherMerge:
		case T_Limit:
		case T_Result:
			reachable = false;
			break;

		case T_Agg:
		case T_Group:
		case T_Hash:
		case T_IncrementalSort:
		case T_Material:
		case T_Memoize:
		case T_ProjectSet:
		case T_Sort:
		case T_Unique:
		case T_WindowAgg:
			break;

		default:
			return origins;
	}

	if (!rf_expr_enter_input(&below.expr, varno))
		return origins;
	return add_origins(origins, linitial(node->children), &below, reachable);
}

/*
 * A list of RfOrigin, from the key itself downwards.  It always has the first, but may
 * lack others once the planning effort is spent.
 */
List *
rf_find_origins(RfNode *node, const RfKey *key)
{
	return add_origins(NIL, node, key, true);
}

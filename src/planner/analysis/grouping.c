/*
 * grouping.c
 *	  Whether a node keeps rows with different keys in different groups.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "planner/analysis/grouping.h"

typedef struct Grouping
{
	int ncolumns;
	const AttrNumber *columns;
	const Oid *operators;
	const Oid *collations;
} Grouping;

/* How the grouping compares a column; false if it does not. */
static bool
grouping_type(const Grouping *grouping, const Var *var, RfKeyType *type)
{
	RfKeyType same;

	for (int i = 0; i < grouping->ncolumns; i++)
		if (grouping->columns[i] == var->varattno)
			return rf_key_types(grouping->operators[i], grouping->collations[i], type,
								&same);
	return false;
}

static bool
varies_in_group_walker(Node *node, void *grouping)
{
	RfKeyType type;

	if (node != NULL && IsA(node, Var))
		return !grouping_type(grouping, (Var *) node, &type) ||
			   !rf_encoding_is_identity(type.encoding);
	return expression_tree_walker(node, varies_in_group_walker, grouping);
}

/*
 * Does a key of a node's input have one code in all the rows of a group?  It does if the
 * grouping's equality is the key's, or if the group's values are identical.  Otherwise it
 * might tell 1.0 from 1.00.
 */
static bool
is_grouped(const RfKey *key, int ncolumns, const AttrNumber *columns,
		   const Oid *operators, const Oid *collations)
{
	Grouping grouping = {ncolumns, columns, operators, collations};
	RfKeyType type;

	if (IsA(key->expr, Var) && grouping_type(&grouping, (Var *) key->expr, &type) &&
		rf_same_equality(&key->type, &type))
		return true;
	return !varies_in_group_walker((Node *) key->expr, &grouping);
}

/* How many of an Agg's leading columns are in every one of its grouping sets. */
static int
always_grouped(const Agg *agg)
{
	int count = agg->numCols;
	ListCell *cell;

	foreach(cell, agg->groupingSets)
		count = Min(count, list_length(lfirst(cell)));
	return count;
}

static bool
setop_groups_by(const SetOp *setop, const RfKey *key)
{
	Oid *operators = palloc(sizeof(Oid) * setop->numCols);

	for (int i = 0; i < setop->numCols; i++)
		operators[i] =
			rf_setop_sorts(setop) ?
				get_equality_op_for_ordering_op(rf_setop_operators(setop)[i], NULL) :
				rf_setop_operators(setop)[i];
	return is_grouped(key, setop->numCols, rf_setop_columns(setop), operators,
					  rf_setop_collations(setop));
}

/* For a node that works on groups: has the key one code throughout each of them? */
bool
rf_groups_by(const Plan *plan, const RfKey *key)
{
	const Agg *agg = (const Agg *) plan;
	const Group *group = (const Group *) plan;
	const Unique *unique = (const Unique *) plan;
	const WindowAgg *window = (const WindowAgg *) plan;
	ListCell *cell;

	switch (nodeTag(plan))
	{
		case T_Agg:
			foreach(cell, agg->chain)
				if (!rf_groups_by(lfirst(cell), key))
					return false;
			return is_grouped(key, always_grouped(agg), agg->grpColIdx, agg->grpOperators,
							  agg->grpCollations);
		case T_Group:
			return is_grouped(key, group->numCols, group->grpColIdx, group->grpOperators,
							  group->grpCollations);
		case T_Unique:
			return is_grouped(key, unique->numCols, unique->uniqColIdx,
							  unique->uniqOperators, unique->uniqCollations);
		case T_WindowAgg:
			return is_grouped(key, window->partNumCols, window->partColIdx,
							  window->partOperators, window->partCollations);
		default:
			return setop_groups_by(castNode(SetOp, unconstify(Plan *, plan)), key);
	}
}

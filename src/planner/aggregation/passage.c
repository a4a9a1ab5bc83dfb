/*
 * passage.c
 *	  The sorts and Gathers between an Agg and the node that makes its rows.
 *
 * These only hand columns on.  To *lower* an expression is to put it in terms of the
 * output of the node at the passage's end, as OUTER_VAR.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "planner/aggregation/passage.h"

#define input_of(node) rf_child(node, RF_OUTER)

static bool
is_in_passage(const RfNode *node)
{
	ListCell *cell;

	if ((!IsA(node->plan, Sort) && !rf_is_gather(node->plan)) || node->sites != NIL ||
		node->sources != NIL)
		return false;
	foreach(cell, node->plan->targetlist)
		if (!IsA(lfirst_node(TargetEntry, cell)->expr, Var) &&
			!IsA(lfirst_node(TargetEntry, cell)->expr, Const))
			return false;
	return true;
}

/* The first node below an Agg that is not in its passage, which may be empty. */
RfNode *
rf_passage_end(const RfNode *agg)
{
	RfNode *node = input_of(agg);

	while (is_in_passage(node))
		node = input_of(node);
	return node;
}

/* The other way round: the first such node above this one, or NULL. */
RfNode *
rf_passage_start(const RfNode *node)
{
	RfNode *reader = node->parent;

	while (reader != NULL && is_in_passage(reader))
		reader = reader->parent;
	return reader;
}

/* May other processes make the Agg's rows? */
bool
rf_passage_has_gather(const RfNode *agg)
{
	return rf_passage_end(agg)->in_gather != agg->in_gather;
}

static Node *
lower_mutator(Node *node, void *context)
{
	const RfNode *input = input_of((const RfNode *) context);

	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, lower_mutator, context);
	if (!is_in_passage(input))
		return (Node *) makeVar(OUTER_VAR, ((Var *) node)->varattno, exprType(node),
								exprTypmod(node), exprCollation(node), 0);

	/* A Sort does not project, whatever its target list says. */
	if (!IsA(input->plan, Sort))
		node = (Node *) list_nth_node(TargetEntry, input->plan->targetlist,
									  ((Var *) node)->varattno - 1)
				   ->expr;
	return lower_mutator(node, unconstify(RfNode *, input));
}

/* Lowers an expression of the Agg, or of a node in its passage. */
Expr *
rf_lower(const RfNode *reader, Expr *expr)
{
	return (Expr *) lower_mutator((Node *) expr, unconstify(RfNode *, reader));
}

/* The numbers of the columns that some such expressions read, once they are lowered. */
Bitmapset *
rf_lowered_columns(const RfNode *reader, Node *exprs)
{
	List *vars = pull_var_clause(exprs, PVC_RECURSE_AGGREGATES);
	Bitmapset *columns = NULL;
	ListCell *cell;

	foreach(cell, (List *) rf_lower(reader, (Expr *) vars))
		if (IsA(lfirst(cell), Var))
			columns = bms_add_member(columns, lfirst_node(Var, cell)->varattno);
	return columns;
}

/* The same for some columns of the reader's input. */
Bitmapset *
rf_lower_columns(const RfNode *reader, const AttrNumber *columns, int count)
{
	List *vars = NIL;

	for (int i = 0; i < count; i++)
		vars = lappend(vars, makeVarFromTargetEntry(
								 OUTER_VAR, list_nth(input_of(reader)->plan->targetlist,
													 columns[i] - 1)));
	return rf_lowered_columns(reader, (Node *) vars);
}

/* The lowered columns that a passage sorts by.  A Gather Merge has those of its Sort. */
Bitmapset *
rf_passage_sort_columns(const RfNode *agg)
{
	Bitmapset *columns = NULL;

	for (const RfNode *node = input_of(agg); is_in_passage(node); node = input_of(node))
		if (IsA(node->plan, Sort))
			columns = bms_join(columns,
							   rf_lower_columns(node, ((Sort *) node->plan)->sortColIdx,
												((Sort *) node->plan)->numCols));
	return columns;
}

/* How the Agg will refer to a column that rf_widen_passage() adds; the first is 0. */
Var *
rf_later_column(const RfNode *agg, int position, Oid type)
{
	return makeVar(
		OUTER_VAR,
		(AttrNumber) (list_length(input_of(agg)->plan->targetlist) + position + 1), type,
		-1, InvalidOid, 0);
}

/*
 * Has the passage hand on further columns, with the types of some expressions.  They must
 * then be added at its end.
 */
void
rf_widen_passage(const RfNode *agg, const List *exprs)
{
	ListCell *cell;

	for (const RfNode *node = input_of(agg); is_in_passage(node); node = input_of(node))
	{
		List *entries = list_copy(node->plan->targetlist);

		foreach(cell, exprs)
		{
			Var *column = rf_later_column(node, foreach_current_index(cell),
										  exprType(lfirst(cell)));

			entries =
				lappend(entries, makeTargetEntry((Expr *) column,
												 (AttrNumber) (list_length(entries) + 1),
												 NULL, false));
		}
		node->plan->targetlist = entries;
	}
}

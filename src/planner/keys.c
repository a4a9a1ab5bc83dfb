/*
 * keys.c
 *	  Rewriting a key as it moves through a plan node.
 *
 * Between nodes, a key is an expression of a node's output, whose columns it calls
 * OUTER_VAR.  Projecting it through the node's target list gives an expression of the
 * node's inputs; entering one of those makes it an expression of an output again.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "planner/planner.h"

/* Strips casts that leave the key's code as it is. */
void
rf_key_simplify(Expr **expr, RfKeyType *type)
{
	for (;;)
	{
		Oid function = IsA(*expr, FuncExpr) ? ((FuncExpr *) *expr)->funcid : InvalidOid;

		if (IsA(*expr, RelabelType))
			*expr = ((RelabelType *) *expr)->arg;
		else if (rf_encoding_is_integer(type->encoding) &&
				 (function == F_INT4_INT2 || function == F_INT8_INT2 ||
				  function == F_INT8_INT4))
		{
			*expr = linitial(((FuncExpr *) *expr)->args);
			type->type = function == F_INT8_INT4 ? INT4OID : INT2OID;
			type->encoding = rf_raw_encoding(type->type);
		}
		else
			return;
	}
}

static Node *
project_mutator(Node *node, void *targetlist)
{
	if (node != NULL && IsA(node, Var))
		return (Node *) list_nth_node(TargetEntry, targetlist,
									  ((Var *) node)->varattno - 1)
			->expr;
	return expression_tree_mutator(node, project_mutator, targetlist);
}

/*
 * Finds what only the node that holds it can compute, and only once.  A parameter is tied
 * to its place too: only there is it sure to be set, and its changes noticed.
 */
static bool
immovable_walker(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param))
		return ((Param *) node)->paramkind == PARAM_EXEC;
	return IsA(node, Aggref) || IsA(node, GroupingFunc) || IsA(node, WindowFunc) ||
		   IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) ||
		   expression_tree_walker(node, immovable_walker, context);
}

static bool
is_movable(Expr *expr)
{
	return IsA(expr, Var) ||
		   (!immovable_walker((Node *) expr, NULL) &&
			!expression_returns_set((Node *) expr) && contain_var_clause((Node *) expr) &&
			!contain_volatile_functions((Node *) expr));
}

/* Returns false if the result is nothing that a filter could evaluate. */
bool
rf_key_project(RfKey *key, const List *targetlist)
{
	key->expr =
		(Expr *) project_mutator((Node *) key->expr, unconstify(List *, targetlist));
	rf_key_simplify(&key->expr, &key->type);
	return is_movable(key->expr);
}

typedef struct EnterContext
{
	int varno;
	bool failed;
} EnterContext;

static Node *
enter_mutator(Node *node, void *arg)
{
	EnterContext *context = arg;
	Var *var;

	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, enter_mutator, arg);

	var = (Var *) node;
	context->failed |= var->varno != context->varno || var->varattno <= 0;
	if (var->varno == OUTER_VAR)
		return node;
	return (Node *) makeVar(OUTER_VAR, var->varattno, var->vartype, var->vartypmod,
							var->varcollid, 0);
}

static bool
enter_input(Expr **expr, int varno)
{
	EnterContext context = {.varno = varno};

	*expr = (Expr *) enter_mutator((Node *) *expr, &context);
	return !context.failed;
}

/* Returns false unless the key is made of that input's columns alone. */
bool
rf_key_enter_input(RfKey *key, int varno)
{
	return enter_input(&key->expr, varno);
}

static bool
same_column(const Expr *a, const Expr *b)
{
	if (IsA(a, Var) && IsA(b, Var))
		return ((const Var *) a)->varattno == ((const Var *) b)->varattno;
	return equal(a, b);
}

/*
 * Turns a key of one input of a join into a key of the other, which has the same code
 * wherever two rows join.  Returns false if the join has no such equality.
 */
bool
rf_key_transfer(RfKey *key, RfNode *join, RfSide from)
{
	RfSide to = rf_other_side(from);
	ListCell *cell;

	foreach(cell, rf_join_equalities(join))
	{
		const RfEquality *equality = lfirst(cell);

		if (same_column(key->expr, equality->exprs[from]) &&
			rf_same_equality(&key->type, &equality->types[from]))
		{
			key->expr = equality->exprs[to];
			key->type.encoding = equality->types[to].encoding;
			key->type.type = equality->types[to].type;
			key->type.hashproc = equality->types[to].hashproc;
			return true;
		}
	}
	return false;
}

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
bool
rf_key_is_grouped(const RfKey *key, int ncolumns, const AttrNumber *columns,
				  const Oid *operators, const Oid *collations)
{
	Grouping grouping = {ncolumns, columns, operators, collations};
	RfKeyType type;

	if (IsA(key->expr, Var) && grouping_type(&grouping, (Var *) key->expr, &type) &&
		rf_same_equality(&key->type, &type))
		return true;
	return !varies_in_group_walker((Node *) key->expr, &grouping);
}

void
rf_keys_add(RfKeys *keys, const RfKey *key)
{
	Assert(keys->count < RF_MAX_COLUMNS);
	keys->keys[keys->count++] = *key;
}

/* The keys' positions, as bits. */
int
rf_keys_columns(const RfKeys *keys)
{
	int columns = 0;

	for (int i = 0; i < keys->count; i++)
		columns |= 1 << keys->keys[i].position;
	return columns;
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

/* Turns an expression of a scan's output into one of its table, or NULL. */
Expr *
rf_table_expr(const RfNode *node, Expr *output_expr)
{
	const Plan *plan = node->plan;
	Node *expr;

	if (!OidIsValid(node->relid) ||
		(IsA(plan, ForeignScan) && ((const ForeignScan *) plan)->fdw_scan_tlist != NIL))
		return NULL;

	expr = project_mutator((Node *) output_expr, plan->targetlist);
	if (IsA(plan, IndexOnlyScan))
		expr = project_mutator(expr, ((const IndexOnlyScan *) plan)->indextlist);
	while (IsA(expr, RelabelType))
		expr = (Node *) ((RelabelType *) expr)->arg;
	return (Expr *) expr;
}

/* Reads "left op right" as an equality with left on the given side, or returns NULL. */
static RfEquality *
make_equality(const OpExpr *clause, Expr *left, Expr *right, RfSide left_side)
{
	RfEquality *equality = palloc0(sizeof(RfEquality));
	RfSide right_side = rf_other_side(left_side);

	equality->exprs[left_side] = left;
	equality->exprs[right_side] = right;
	if (!enter_input(&equality->exprs[RF_OUTER], OUTER_VAR) ||
		!enter_input(&equality->exprs[RF_INNER], INNER_VAR) || !is_movable(left) ||
		!is_movable(right) || !op_hashjoinable(clause->opno, exprType((Node *) left)) ||
		!rf_key_types(clause->opno, clause->inputcollid, &equality->types[left_side],
					  &equality->types[right_side]))
		return NULL;

	rf_key_simplify(&equality->exprs[RF_OUTER], &equality->types[RF_OUTER]);
	rf_key_simplify(&equality->exprs[RF_INNER], &equality->types[RF_INNER]);
	return equality;
}

static bool
is_binary(const Node *clause)
{
	return IsA(clause, OpExpr) && list_length(((const OpExpr *) clause)->args) == 2;
}

static void
add_join_clauses(RfNode *join, const List *clauses, bool always_evaluated)
{
	ListCell *cell;

	foreach(cell, clauses)
	{
		OpExpr *clause = lfirst(cell);
		RfEquality *equality = NULL;

		for (int side = RF_OUTER; side <= RF_INNER && equality == NULL; side++)
			if (is_binary((Node *) clause))
				equality = make_equality(clause, linitial(clause->args),
										 lsecond(clause->args), side);

		if (equality == NULL)
		{
			always_evaluated = false;
			continue;
		}
		equality->is_join_key = true;
		equality->in_joinqual = clauses == ((const Join *) join->plan)->joinqual;
		equality->after_others = !always_evaluated;
		join->equalities = lappend(join->equalities, equality);
	}
}

static Expr *
strip_relabel(Expr *expr)
{
	return IsA(expr, RelabelType) ? ((RelabelType *) expr)->arg : expr;
}

/* The outer column that a nested loop passes in this parameter, or NULL. */
static Expr *
passed_column(const NestLoop *loop, Expr *expr)
{
	const Param *param = (Param *) strip_relabel(expr);
	ListCell *cell;

	if (IsA(param, Param) && param->paramkind == PARAM_EXEC)
		foreach(cell, loop->nestParams)
			if (lfirst_node(NestLoopParam, cell)->paramno == param->paramid)
				return (Expr *) lfirst_node(NestLoopParam, cell)->paramval;
	return NULL;
}

/* The inner input's column that returns this column of its scan, or NULL. */
static Expr *
returned_column(const Plan *scan, Expr *expr)
{
	const Var *var = (Var *) strip_relabel(expr);
	ListCell *cell;

	foreach(cell, scan->targetlist)
	{
		TargetEntry *entry = lfirst_node(TargetEntry, cell);

		if (IsA(var, Var) && IsA(entry->expr, Var) &&
			same_column((Expr *) var, entry->expr))
			return (Expr *) makeVarFromTargetEntry(INNER_VAR, entry);
	}
	return NULL;
}

/* A nested loop over an index has its equalities in the inner scan's index quals. */
static void
add_parameter_clauses(RfNode *join)
{
	const Plan *scan = innerPlan(join->plan);
	const List *clauses = NIL;
	ListCell *cell;

	/* Memoize returns its input's columns as they are. */
	if (IsA(scan, Memoize))
		scan = outerPlan(scan);
	if (IsA(scan, IndexScan))
		clauses = ((const IndexScan *) scan)->indexqualorig;
	else if (IsA(scan, IndexOnlyScan))
		clauses = ((const IndexOnlyScan *) scan)->indexqual;
	else if (IsA(scan, BitmapHeapScan))
		clauses = ((const BitmapHeapScan *) scan)->bitmapqualorig;

	foreach(cell, clauses)
	{
		OpExpr *clause = lfirst(cell);

		for (int i = 0; i < 2 && is_binary((Node *) clause); i++)
		{
			Expr *inner = returned_column(scan, list_nth(clause->args, i));
			Expr *outer =
				passed_column((NestLoop *) join->plan, list_nth(clause->args, 1 - i));
			RfEquality *equality;

			if (inner == NULL || outer == NULL)
				continue;
			equality = i == 0 ? make_equality(clause, inner, outer, RF_INNER) :
								make_equality(clause, outer, inner, RF_OUTER);
			if (equality != NULL)
				join->equalities = lappend(join->equalities, equality);
		}
	}
}

List *
rf_join_equalities(RfNode *join)
{
	const Plan *plan = join->plan;

	if (join->equalities != NIL)
		return join->equalities;

	if (IsA(plan, HashJoin))
		add_join_clauses(join, ((const HashJoin *) plan)->hashclauses, true);
	else if (IsA(plan, MergeJoin))
		add_join_clauses(join, ((const MergeJoin *) plan)->mergeclauses, false);
	add_join_clauses(join, ((const Join *) plan)->joinqual, false);
	if (IsA(plan, NestLoop))
		add_parameter_clauses(join);
	return join->equalities;
}

/*
 * unmatched.c
 *	  Outer joins whose own conditions reject the rows that have no partner.
 *
 * The planner makes such a join an inner one only if the condition is strict, which
 * "coalesce(u.country, '') = 'NZ'" is not.  A row of the other input is still of no use
 * unless it has a partner that meets the condition.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "planner/analysis/effort.h"
#include "planner/analysis/keys.h"
#include "planner/analysis/safety.h"
#include "planner/analysis/unmatched.h"

static Node *
nullify_mutator(Node *node, void *context)
{
	if (node != NULL && IsA(node, Var))
		return (Node *) makeNullConst(exprType(node), exprTypmod(node),
									  exprCollation(node));
	return expression_tree_mutator(node, nullify_mutator, context);
}

/*
 * For a hashed left join, a condition of its inner input's output that every row which it
 * returns has met with a partner.  NULL if there is none, or for any other join.
 */
Expr *
rf_condition_on_partners(RfPlanner *planner, const RfNode *join)
{
	const Join *plan = (const Join *) join->plan;
	List *clauses = NIL;
	const Const *unmatched;
	ListCell *cell;

	if (!IsA(plan, HashJoin) || plan->jointype != JOIN_LEFT || plan->plan.qual == NIL ||
		rf_expr_has_side_effects(planner,
								 (Node *) list_make2(plan->joinqual, plan->plan.qual)))
		return NULL;

	foreach(cell, plan->plan.qual)
	{
		Expr *clause = lfirst(cell);

		if (rf_afford_key(join, clause) && !rf_expr_can_fail((Node *) clause) &&
			!contain_mutable_functions((Node *) clause) &&
			rf_expr_enter_input(&clause, INNER_VAR))
			clauses = lappend(clauses, clause);
	}
	if (clauses == NIL)
		return NULL;

	unmatched = (const Const *) eval_const_expressions(
		NULL, nullify_mutator((Node *) make_ands_explicit(clauses), NULL));
	if (!IsA(unmatched, Const) ||
		(!unmatched->constisnull && DatumGetBool(unmatched->constvalue)))
		return NULL;
	return make_ands_explicit(clauses);
}

/*
 * ingredients.c
 *	  How each aggregate is finished from totals.
 *
 * A sum of sums is the sum, and so with minimums and maximums.  A count is the sum of
 * counts, and an average the quotient that its own final function would compute.  So all
 * that the Agg runs are ordinary aggregates, and no transition state is made by us.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "planner/aggregation/ingredients.h"

/* The functions that a plan may come to call, though its query does not name them. */
static const Oid substitutes[] = {F_SUM_INT4,	 F_SUM_INT8,	  F_SUM_NUMERIC,
								  F_SUM_FLOAT8,	 F_AVG_FLOAT8,	  F_FLOAT8_AVG,
								  F_NUMERIC_DIV, F_NUMERIC_INT8,  F_FLOAT8_INT8,
								  F_INT4_INT2,	 F_FLOAT8_FLOAT4, F_FLOAT8PL};

static bool
is_named(const Aggref *aggregate, const char *name)
{
	return aggregate->aggfnoid < FirstGenbkiObjectId &&
		   strcmp(get_func_name(aggregate->aggfnoid), name) == 0;
}

static bool
is_minimum(const Aggref *aggregate)
{
	return aggregate->aggfnoid == F_BOOL_AND || aggregate->aggfnoid == F_EVERY ||
		   is_named(aggregate, "min");
}

static bool
is_maximum(const Aggref *aggregate)
{
	return aggregate->aggfnoid == F_BOOL_OR || is_named(aggregate, "max");
}

/* Otherwise the aggregate fails as soon as it has two values to compare. */
static bool
can_compare(const Aggref *aggregate)
{
	Oid type = linitial_oid(aggregate->aggargtypes);

	return OidIsValid(lookup_type_cache(type, TYPECACHE_CMP_PROC)->cmp_proc) &&
		   (OidIsValid(aggregate->inputcollid) || !type_is_collatable(type));
}

/* Is its outcome the same if of several rows that are alike, it is given only one? */
bool
rf_ignores_repeats(const Aggref *aggregate)
{
	return aggregate->aggdistinct != NIL ||
		   ((is_minimum(aggregate) || is_maximum(aggregate)) && can_compare(aggregate));
}

static Expr *
call(Oid function, Oid type, List *args)
{
	return (Expr *) makeFuncExpr(function, type, args, InvalidOid, InvalidOid,
								 list_length(args) == 1 && function != F_FLOAT8_AVG ?
									 COERCE_IMPLICIT_CAST :
									 COERCE_EXPLICIT_CALL);
}

/* CASE WHEN condition THEN result ELSE otherwise END; the last may be left out. */
Expr *
rf_make_case(Expr *condition, Expr *result, Expr *otherwise)
{
	CaseExpr *choice = makeNode(CaseExpr);
	CaseWhen *arm = makeNode(CaseWhen);

	arm->expr = condition;
	arm->result = result;
	arm->location = choice->location = -1;
	choice->casetype = exprType((Node *) result);
	choice->casecollid = exprCollation((Node *) result);
	choice->args = list_make1(arm);
	choice->defresult = otherwise != NULL ? otherwise :
											(Expr *) makeNullConst(choice->casetype, -1,
																   choice->casecollid);
	return (Expr *) choice;
}

/* All these aggregates skip NULLs, so a FILTER can be made a part of the argument. */
static Expr *
filtered(const Aggref *aggregate, Expr *argument)
{
	if (aggregate->aggfilter == NULL)
		return argument;
	return rf_make_case(aggregate->aggfilter,
						argument != NULL ? argument : (Expr *) makeBoolConst(true, false),
						NULL);
}

static Oid
sum_of(Oid type)
{
	return type == INT4OID	  ? F_SUM_INT4 :
		   type == INT8OID	  ? F_SUM_INT8 :
		   type == NUMERICOID ? F_SUM_NUMERIC :
		   type == FLOAT8OID  ? F_SUM_FLOAT8 :
		   type == FLOAT4OID  ? F_SUM_FLOAT4 :
								InvalidOid;
}

/* Fills in at most RF_MOST_INGREDIENTS and returns their number, or 0 if we know none. */
int
rf_list_ingredients(const Aggref *aggregate, RfIngredient *ingredients)
{
	Expr *argument =
		aggregate->args != NIL ? linitial_node(TargetEntry, aggregate->args)->expr : NULL;
	Oid type = exprType((Node *) argument);
	bool is_average = is_named(aggregate, "avg");

	if (aggregate->aggdistinct != NIL || aggregate->aggorder != NIL)
		return 0;
	if (is_named(aggregate, "count"))
	{
		ingredients[0] =
			(RfIngredient){RF_COUNT, filtered(aggregate, argument), F_SUM_INT4};
		return 1;
	}
	if (is_minimum(aggregate) || is_maximum(aggregate))
	{
		ingredients[0] =
			(RfIngredient){is_minimum(aggregate) ? RF_MIN : RF_MAX,
						   filtered(aggregate, argument), aggregate->aggfnoid};
		return rf_type_is_signed(type) || type == BOOLOID || OidIsValid(sum_of(type));
	}

	if (type == INT2OID)
		argument = call(F_INT4_INT2, type = INT4OID, list_make1(argument));
	else if (type == FLOAT4OID && is_average)
		argument = call(F_FLOAT8_FLOAT4, type = FLOAT8OID, list_make1(argument));
	if ((!is_average && !is_named(aggregate, "sum")) || !OidIsValid(sum_of(type)))
		return 0;
	argument = filtered(aggregate, argument);
	ingredients[0] = (RfIngredient){RF_SUM, argument, sum_of(type)};
	ingredients[1] = (RfIngredient){RF_COUNT, argument, F_SUM_INT4};

	/* An average of floats also sums their squares, and fails if those overflow. */
	ingredients[2] = (RfIngredient){RF_SUM, argument, F_AVG_FLOAT8};
	return !is_average ? 1 : type == FLOAT8OID ? 3 : 2;
}

/*
 * Calls the final function, which unlike a division never fails.  Its state's sum begins
 * with zero, and so is never minus zero.
 */
static Expr *
average_of_floats(Expr *sum, Expr *count, Expr *average_of_sums)
{
	Const *zero = makeConst(FLOAT8OID, -1, InvalidOid, sizeof(float8), Float8GetDatum(0),
							false, FLOAT8PASSBYVAL);
	ArrayExpr *state = makeNode(ArrayExpr);
	NullTest *has_rows = makeNode(NullTest);

	state->array_typeid = FLOAT8ARRAYOID;
	state->element_typeid = FLOAT8OID;
	state->elements =
		list_make3(call(F_FLOAT8_INT8, FLOAT8OID, list_make1(count)),
				   call(F_FLOAT8PL, FLOAT8OID, list_make2(sum, zero)), zero);
	state->location = has_rows->location = -1;
	has_rows->arg = average_of_sums;
	has_rows->nulltesttype = IS_NOT_NULL;
	return rf_make_case((Expr *) has_rows,
						call(F_FLOAT8_AVG, FLOAT8OID, list_make1(state)), NULL);
}

static Expr *
as_numeric(Expr *expr)
{
	return exprType((Node *) expr) == NUMERICOID ?
			   expr :
			   call(F_NUMERIC_INT8, NUMERICOID, list_make1(expr));
}

/* An aggregate's result, given that of each ingredient's function. */
Expr *
rf_finish_aggregate(const Aggref *aggregate, const List *combined)
{
	CoalesceExpr *count;

	if (list_length(combined) == 3)
		return average_of_floats(linitial(combined), lsecond(combined), lthird(combined));
	if (list_length(combined) == 2)
		return call(
			F_NUMERIC_DIV, NUMERICOID,
			list_make2(as_numeric(linitial(combined)), as_numeric(lsecond(combined))));
	if (!is_named(aggregate, "count"))
		return linitial(combined);

	count = makeNode(CoalesceExpr);
	count->coalescetype = INT8OID;
	count->args = list_make2(linitial(combined),
							 makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
									   Int64GetDatum(0), false, FLOAT8PASSBYVAL));
	count->location = -1;
	return (Expr *) count;
}

/* A call of a built-in aggregate, which has yet to be numbered.  NULL stands for "*". */
Aggref *
rf_make_aggregate(Oid function, Expr *argument)
{
	Aggref *aggregate = makeNode(Aggref);
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(function));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", function);
	aggregate->aggtranstype = ((Form_pg_aggregate) GETSTRUCT(tuple))->aggtranstype;
	ReleaseSysCache(tuple);

	aggregate->aggfnoid = function;
	aggregate->aggtype = get_func_rettype(function);
	aggregate->aggkind = AGGKIND_NORMAL;
	aggregate->aggsplit = AGGSPLIT_SIMPLE;
	aggregate->aggstar = argument == NULL;
	aggregate->aggno = aggregate->aggtransno = aggregate->location = -1;
	if (argument != NULL)
	{
		aggregate->args = list_make1(makeTargetEntry(argument, 1, NULL, false));
		aggregate->aggargtypes = list_make1_oid(exprType((Node *) argument));
	}
	return aggregate;
}

/* Has nobody changed who may call the functions that we would put in a plan? */
bool
rf_may_substitute(void)
{
	bool has_default_rights = true;

	for (Size i = 0; i < lengthof(substitutes) && has_default_rights; i++)
	{
		HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(substitutes[i]));

		if (!HeapTupleIsValid(tuple))
			elog(ERROR, "cache lookup failed for function %u", substitutes[i]);
		has_default_rights = heap_attisnull(tuple, Anum_pg_proc_proacl, NULL);
		ReleaseSysCache(tuple);
	}
	return has_default_rights;
}

/* Has a cached plan made anew if someone does. */
void
rf_depend_on_substitutes(PlannedStmt *stmt)
{
	for (Size i = 0; i < lengthof(substitutes); i++)
	{
		PlanInvalItem *item = makeNode(PlanInvalItem);

		item->cacheId = PROCOID;
		item->hashValue =
			GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(substitutes[i]));
		stmt->invalItems = lappend(stmt->invalItems, item);
	}
}

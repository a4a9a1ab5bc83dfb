/*
 * recipe.c
 *	  Choosing how each step of an expression is computed.
 *
 * The common arithmetic, comparisons and conditionals are done on vectors, where a row
 * that would fail is put in doubt instead.  Any other step is left to PostgreSQL's
 * evaluator, with all that is below it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/typcache.h"

#include "compute/call.h"
#include "compute/recipe.h"
#include "spec/spec.h"

static RfRecipe
by_call(Expr *expr)
{
	return (RfRecipe){RF_RECIPE_CALL, .args = rf_distinct_columns(expr)};
}

static RfRecipe
arithmetic(RfRecipeKind kind, RfOperation operation, const List *args)
{
	return (RfRecipe){kind, operation, getBaseType(exprType(linitial(args))),
					  .args = list_copy(args), .reads_decimals = true};
}

/* Zero minus a decimal has its scale. */
static RfRecipe
negation(RfRecipeKind kind, Expr *arg)
{
	Oid type = exprType((Node *) arg);
	Const *zero = kind == RF_RECIPE_DECIMAL ?
					  makeConst(type, -1, InvalidOid, -1,
								NumericGetDatum(int64_to_numeric(0)), false, false) :
					  makeConst(type, -1, InvalidOid, get_typlen(type), 0, false, true);

	return arithmetic(kind, RF_SUBTRACT, list_make2(zero, arg));
}

/* The outcomes for which an operator is true, if it compares values that we can order. */
static int
comparison_outcomes(const OpExpr *call)
{
	static const int by_strategy[] = {[BTLessStrategyNumber] = RF_LESS,
									  [BTLessEqualStrategyNumber] = RF_LESS | RF_EQUAL,
									  [BTEqualStrategyNumber] = RF_EQUAL,
									  [BTGreaterEqualStrategyNumber] =
										  RF_EQUAL | RF_GREATER,
									  [BTGreaterStrategyNumber] = RF_GREATER};
	Oid left;
	Oid right;
	Oid family;
	int strategy;

	if (call->opno >= FirstGenbkiObjectId)
		return 0;
	op_input_types(call->opno, &left, &right);
	if (!(rf_type_is_integer(left) && rf_type_is_integer(right)) &&
		!(left == right &&
		  (rf_type_is_signed(left) || left == NUMERICOID || left == FLOAT8OID)))
		return 0;

	family = lookup_type_cache(left, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
	strategy = get_op_opfamily_strategy(call->opno, family);
	if (strategy == InvalidStrategy &&
		get_op_opfamily_strategy(get_negator(call->opno), family) ==
			BTEqualStrategyNumber)
		return RF_LESS | RF_GREATER;
	return by_strategy[strategy];
}

static RfRecipe
for_function(Expr *expr, Oid function, const List *args)
{
	RfRecipe recipe;

	switch (function)
	{
		case F_FLOAT8PL:
			return arithmetic(RF_RECIPE_FLOAT, RF_ADD, args);
		case F_FLOAT8MI:
			return arithmetic(RF_RECIPE_FLOAT, RF_SUBTRACT, args);
		case F_FLOAT8MUL:
			return arithmetic(RF_RECIPE_FLOAT, RF_MULTIPLY, args);
		case F_FLOAT8DIV:
			return arithmetic(RF_RECIPE_FLOAT, RF_DIVIDE, args);
		case F_FLOAT8_FLOAT4:
		case F_FLOAT8_INT2:
		case F_FLOAT8_INT4:
		case F_FLOAT8_INT8:
			return arithmetic(RF_RECIPE_FLOAT, RF_CAST, args);
		case F_INT2UM:
		case F_INT4UM:
		case F_INT8UM:
			return negation(RF_RECIPE_INTEGER, linitial(args));
		default:
			break;
	}

	if (rf_integer_operation(function) != RF_NO_OPERATION &&
		rf_type_is_integer(exprType((Node *) expr)))
	{
		recipe = arithmetic(RF_RECIPE_INTEGER, rf_integer_operation(function), args);
		recipe.type = exprType((Node *) expr);
		return recipe;
	}
	if (!IsA(expr, OpExpr) || list_length(args) != 2)
		return by_call(expr);
	recipe = arithmetic(RF_RECIPE_COMPARISON, RF_NO_OPERATION, args);
	recipe.outcomes = comparison_outcomes((OpExpr *) expr);
	return recipe.outcomes != 0 ? recipe : by_call(expr);
}

static RfRecipe
for_case(const CaseExpr *choice)
{
	RfRecipe recipe = {RF_RECIPE_CASE};
	ListCell *cell;

	foreach(cell, choice->args)
	{
		recipe.args = lappend(recipe.args, lfirst_node(CaseWhen, cell)->expr);
		recipe.args = lappend(recipe.args, lfirst_node(CaseWhen, cell)->result);
	}
	recipe.args = lappend(recipe.args, choice->defresult);
	return recipe;
}

static RfRecipe
for_null_test(NullTest *test)
{
	NullTest *opposite;

	if (test->nulltesttype == IS_NULL)
		return (RfRecipe){RF_RECIPE_IS_NULL, .args = list_make1(test->arg)};
	opposite = copyObject(test);
	opposite->nulltesttype = IS_NULL;
	return (RfRecipe){RF_RECIPE_NOT, .args = list_make1(opposite)};
}

static RfRecipe
for_datum(Expr *expr)
{
	Oid function;
	const List *args;

	if (IsA(expr, Const))
		return (RfRecipe){RF_RECIPE_CONSTANT};
	if (IsA(expr, Var))
		return (RfRecipe){rf_dimension_of((Var *) expr) < 0 ? RF_RECIPE_FACT_COLUMN :
															  RF_RECIPE_DIMENSION_COLUMN};
	if (IsA(expr, BoolExpr))
		return (RfRecipe){is_andclause(expr) ? RF_RECIPE_AND :
						  is_orclause(expr)	 ? RF_RECIPE_OR :
											   RF_RECIPE_NOT,
						  .args = ((BoolExpr *) expr)->args};
	if (IsA(expr, NullTest) && !((NullTest *) expr)->argisrow)
		return for_null_test((NullTest *) expr);
	if (IsA(expr, CaseExpr) && ((CaseExpr *) expr)->arg == NULL)
		return for_case((CaseExpr *) expr);
	if (IsA(expr, CoalesceExpr))
		return (RfRecipe){RF_RECIPE_COALESCE, .args = ((CoalesceExpr *) expr)->args};
	return rf_read_call(expr, &function, &args) ? for_function(expr, function, args) :
												  by_call(expr);
}

static RfRecipe
for_decimal(Expr *expr)
{
	Oid function = InvalidOid;
	const List *args = NIL;
	RfRecipe recipe;

	(void) rf_read_call(expr, &function, &args);
	switch (function)
	{
		case F_NUMERIC_ADD:
			return arithmetic(RF_RECIPE_DECIMAL, RF_ADD, args);
		case F_NUMERIC_SUB:
			return arithmetic(RF_RECIPE_DECIMAL, RF_SUBTRACT, args);
		case F_NUMERIC_MUL:
			return arithmetic(RF_RECIPE_DECIMAL, RF_MULTIPLY, args);
		case F_NUMERIC_UMINUS:
			return negation(RF_RECIPE_DECIMAL, linitial(args));
		case F_NUMERIC_INT2:
		case F_NUMERIC_INT4:
		case F_NUMERIC_INT8:
			return arithmetic(RF_RECIPE_DECIMAL, RF_CAST, args);
		default:
			break;
	}

	recipe = for_datum(expr);
	recipe.reads_decimals = true;
	if (recipe.kind == RF_RECIPE_CASE || recipe.kind == RF_RECIPE_COALESCE)
		return recipe;
	return (RfRecipe){RF_RECIPE_READ_DECIMAL, .args = list_make1(expr)};
}

/*
 * The recipe for the top step of an expression over a star, which is no RelabelType.  A
 * numeric result may be wanted as a decimal, and not as a Datum.
 */
RfRecipe
rf_choose_recipe(Expr *expr, bool as_decimal)
{
	return as_decimal ? for_decimal(expr) : for_datum(expr);
}

/* In which form does a recipe want one of its arguments? */
bool
rf_is_read_as_decimal(const RfRecipe *recipe, const Expr *arg)
{
	return recipe->reads_decimals &&
		   getBaseType(exprType((const Node *) arg)) == NUMERICOID;
}

/* Is some value of a numeric expression made by arithmetic on decimals? */
bool
rf_is_calculated(Expr *expr)
{
	RfRecipe recipe;
	ListCell *cell;

	if (IsA(expr, RelabelType))
		return rf_is_calculated(((RelabelType *) expr)->arg);
	recipe = for_decimal(expr);
	foreach(cell, recipe.args)
		if (rf_is_read_as_decimal(&recipe, lfirst(cell)) &&
			rf_is_calculated(lfirst(cell)))
			return true;
	return recipe.kind == RF_RECIPE_DECIMAL;
}

/* The parts of an expression that are left to PostgreSQL's evaluator. */
List *
rf_called_parts(Expr *expr, bool as_decimal)
{
	RfRecipe recipe;
	List *parts = NIL;
	ListCell *cell;

	if (IsA(expr, RelabelType))
		return rf_called_parts(((RelabelType *) expr)->arg, as_decimal);
	recipe = rf_choose_recipe(expr, as_decimal);
	if (recipe.kind == RF_RECIPE_CALL)
		return list_make1(expr);
	foreach(cell, recipe.args)
		parts = list_concat(
			parts,
			rf_called_parts(lfirst(cell), rf_is_read_as_decimal(&recipe, lfirst(cell))));
	return parts;
}

/*
 * recipe.h
 *	  Choosing how each step of an expression is computed.
 */
#ifndef RF_RECIPE_H
#define RF_RECIPE_H

#include "batch/operations.h"

typedef enum RfRecipeKind
{
	RF_RECIPE_CONSTANT,
	RF_RECIPE_FACT_COLUMN,
	RF_RECIPE_DIMENSION_COLUMN,
	RF_RECIPE_CALL,
	RF_RECIPE_INTEGER,
	RF_RECIPE_FLOAT,
	RF_RECIPE_DECIMAL,
	RF_RECIPE_READ_DECIMAL, /* from a numeric */
	RF_RECIPE_COMPARISON,
	RF_RECIPE_AND,
	RF_RECIPE_OR,
	RF_RECIPE_NOT,
	RF_RECIPE_IS_NULL,
	RF_RECIPE_CASE, /* of conditions and results in turn, and then the default */
	RF_RECIPE_COALESCE
} RfRecipeKind;

/* The outcomes of a comparison */
#define RF_LESS 1
#define RF_EQUAL 2
#define RF_GREATER 4

typedef struct RfRecipe
{
	RfRecipeKind kind;
	RfOperation operation; /* of arithmetic */
	Oid type;	  /* of an integer result; otherwise the first argument's base type */
	int outcomes; /* for which a comparison is true */
	List *args;
	bool reads_decimals; /* for those of its arguments that are numeric */
} RfRecipe;

extern RfRecipe rf_choose_recipe(Expr *expr, bool as_decimal);
extern bool rf_is_read_as_decimal(const RfRecipe *recipe, const Expr *arg);
extern bool rf_is_calculated(Expr *expr);
extern List *rf_called_parts(Expr *expr, bool as_decimal);

#endif /* RF_RECIPE_H */

/*
 * ingredients.h
 *	  How each aggregate is finished from totals.
 */
#ifndef RF_INGREDIENTS_H
#define RF_INGREDIENTS_H

#include "nodes/plannodes.h"

#include "spec/spec.h"

/* One total that an aggregate is made from. */
typedef struct RfIngredient
{
	RfMeasureKind kind;
	Expr *input;  /* NULL for count(*) */
	Oid function; /* the aggregate that goes on from the total */
} RfIngredient;

#define RF_MOST_INGREDIENTS 3

extern bool rf_ignores_repeats(const Aggref *aggregate);
extern int rf_list_ingredients(const Aggref *aggregate, RfIngredient *ingredients);
extern Expr *rf_finish_aggregate(const Aggref *aggregate, const List *combined);
extern Aggref *rf_make_aggregate(Oid function, Expr *argument);
extern Expr *rf_make_case(Expr *condition, Expr *result, Expr *otherwise);
extern bool rf_may_substitute(void);
extern void rf_depend_on_substitutes(PlannedStmt *stmt);

#endif /* RF_INGREDIENTS_H */

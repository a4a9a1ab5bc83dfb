/*
 * restrictions.h
 *	  The clauses of a scan that list the values of a key, or bound them.
 */
#ifndef RF_RESTRICTIONS_H
#define RF_RESTRICTIONS_H

#include "planner/analysis/model.h"

typedef struct RfRestriction
{
	RfKey key; /* of the scanned table */
	RfArgumentSpec argument;
	bool needs_settings; /* the values, or how the key compares with them */
} RfRestriction;

extern List *rf_read_restrictions(RfPlanner *planner, Expr *qual);

#endif /* RF_RESTRICTIONS_H */

/*
 * equality.h
 *	  Which rows a join returns, and what is equal in them.
 */
#ifndef RF_EQUALITY_H
#define RF_EQUALITY_H

#include "planner/analysis/model.h"

extern Expr *rf_returned_column(const Plan *scan, Expr *expr, int varno);
extern List *rf_join_equalities(RfNode *join);
extern bool rf_key_transfer(RfKey *key, RfNode *join, RfSide from);

#endif /* RF_EQUALITY_H */

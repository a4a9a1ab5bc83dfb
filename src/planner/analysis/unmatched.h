/*
 * unmatched.h
 *	  Outer joins whose own conditions reject the rows that have no partner.
 */
#ifndef RF_UNMATCHED_H
#define RF_UNMATCHED_H

#include "planner/analysis/model.h"

extern Expr *rf_condition_on_partners(RfPlanner *planner, const RfNode *join);

#endif /* RF_UNMATCHED_H */

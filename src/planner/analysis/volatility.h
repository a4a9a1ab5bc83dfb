/*
 * volatility.h
 *	  Finding the volatile functions that a plan calls without naming them.
 */
#ifndef RF_VOLATILITY_H
#define RF_VOLATILITY_H

#include "planner/analysis/model.h"

extern bool rf_step_is_volatile(RfPlanner *planner, Node *node);
extern bool rf_comparison_is_volatile(const Plan *plan);

#endif /* RF_VOLATILITY_H */

/*
 * rewrite.h
 *	  Putting the chosen filters into the plan.
 */
#ifndef RF_REWRITE_H
#define RF_REWRITE_H

#include "planner/analysis/model.h"

extern void rf_rewrite_plan(RfPlanner *planner);

#endif /* RF_REWRITE_H */

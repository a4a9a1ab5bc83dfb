/*
 * depth.h
 *	  Keeping clear of max_stack_depth.
 */
#ifndef RF_DEPTH_H
#define RF_DEPTH_H

#include "planner/analysis/model.h"

extern int rf_depth_limit(void);
extern bool rf_subplans_fit(const RfPlanner *planner, int limit);

#endif /* RF_DEPTH_H */

/*
 * decisions.h
 *	  The record of what was decided about each join, for runtime_filter_why().
 */
#ifndef RF_DECISIONS_H
#define RF_DECISIONS_H

#include "planner/analysis/model.h"

#define RF_OUT_OF_EFFORT "the statement's filters would take too much effort to plan"

extern void rf_decide(RfPlanner *planner, RfDecision decision);

#endif /* RF_DECISIONS_H */

/*
 * aggregates.h
 *	  Choosing the aggregates whose rows are joined and grouped in batches.
 */
#ifndef RF_AGGREGATES_H
#define RF_AGGREGATES_H

#include "planner/analysis/model.h"

extern void rf_place_aggregates(RfPlanner *planner);

#endif /* RF_AGGREGATES_H */

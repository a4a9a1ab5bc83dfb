/*
 * estimate.h
 *	  Estimating how many rows a filter will pass.
 */
#ifndef RF_ESTIMATE_H
#define RF_ESTIMATE_H

#include "planner/analysis/model.h"

extern double rf_surviving_rows(const RfNode *node);
extern double rf_estimate_share(RfPlanner *planner, const List *sites);

#endif /* RF_ESTIMATE_H */

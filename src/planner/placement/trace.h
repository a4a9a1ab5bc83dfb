/*
 * trace.h
 *	  Following a join's keys down the input that it filters.
 */
#ifndef RF_TRACE_H
#define RF_TRACE_H

#include "planner/analysis/model.h"

extern List *rf_trace(RfPlanner *planner, RfKeySource *source, const RfKeys *keys);
extern List *rf_trace_cte(const RfSite *site, RfNode *cte);

#endif /* RF_TRACE_H */

/*
 * timing.h
 *	  Whether a filter may be built before PostgreSQL would have read its keys.
 */
#ifndef RF_TIMING_H
#define RF_TIMING_H

#include "planner/analysis/model.h"

extern bool rf_may_read_early(const RfNode *node, Cost exit);
extern List *rf_choose_timing(RfKeySource *source, List *sites);

#endif /* RF_TIMING_H */

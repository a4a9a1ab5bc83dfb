/*
 * combine.h
 *	  Making an Agg combine the totals of a star.
 */
#ifndef RF_COMBINE_H
#define RF_COMBINE_H

#include "planner/aggregation/star.h"

typedef struct RfCombiner RfCombiner;

extern List *rf_list_aggregates(const Plan *agg, List **other_columns);
extern RfCombiner *rf_combiner_create(RfNode *agg, RfStar *star);
extern bool rf_combiner_add(RfCombiner *combiner, Aggref *aggregate);
extern Bitmapset *rf_combiner_columns(const RfCombiner *combiner);
extern void rf_combiner_rewrite(RfCombiner *combiner);

#endif /* RF_COMBINE_H */

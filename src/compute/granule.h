/*
 * granule.h
 *	  Finding that an expression depends only on the day, hour or minute of a time.
 */
#ifndef RF_GRANULE_H
#define RF_GRANULE_H

#include "compute/dictionary.h"

typedef struct RfGranules RfGranules;

extern RfGranules *rf_recognize_granules(Expr *expr);
extern bool rf_granules_assign(RfGranules *granules, RfValues times,
							   const RfEntries *entries, int32 *numbers);
extern int rf_granules_last(const RfGranules *granules);

#endif /* RF_GRANULE_H */

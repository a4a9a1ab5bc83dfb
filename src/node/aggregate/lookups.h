/*
 * lookups.h
 *	  Finding partners through the inner input of a nested loop.
 */
#ifndef RF_LOOKUPS_H
#define RF_LOOKUPS_H

#include "compute/work.h"
#include "node/build/on_demand_trigger.h"

typedef struct RfLookups RfLookups;

extern RfLookups *rf_lookups_create(NestLoopState *loop, RfTrigger *trigger,
									RfPartners *partners, RfWork *work, const List *keys);
extern bool rf_lookups_find(RfLookups *lookups, RfWork *work, const RfValues *keys,
							bool first_will_do, int *ambiguous);

#endif /* RF_LOOKUPS_H */

/*
 * origin.h
 *	  Where the values of a column come from.
 */
#ifndef RF_ORIGIN_H
#define RF_ORIGIN_H

#include "planner/analysis/model.h"

typedef struct RfOrigin
{
	RfNode *node;
	RfKey key;
	bool reachable; /* runs in the join's own process, whenever the join does */
} RfOrigin;

extern List *rf_find_origins(RfNode *node, const RfKey *key);

#endif /* RF_ORIGIN_H */

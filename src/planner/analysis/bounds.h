/*
 * bounds.h
 *	  The keys of a join's input that its other input bounds.
 */
#ifndef RF_JOIN_BOUNDS_H
#define RF_JOIN_BOUNDS_H

#include "planner/analysis/model.h"

typedef struct RfBoundedKey
{
	RfKey key;	   /* of the one input, with an encoding that keeps its order */
	RfKeys bounds; /* of the other; the type of each is that of its values */
	RfBoundSpec specs[RF_MAX_COLUMNS];
	bool needs_settings; /* the bounds, or how they compare, depend on those */
} RfBoundedKey;

extern List *rf_bounded_keys(RfPlanner *planner, const RfNode *join, RfSide side);

#endif /* RF_JOIN_BOUNDS_H */

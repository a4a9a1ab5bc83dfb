/*
 * dimension.h
 *	  Doing the work of one join for a batch.
 */
#ifndef RF_DIMENSION_H
#define RF_DIMENSION_H

#include "node/aggregate/hashed.h"
#include "node/aggregate/lookups.h"
#include "spec/spec.h"

typedef struct RfDimension
{
	const RfDimensionSpec *spec;
	JoinState *join;
	RfTrigger *trigger; /* if the join is a loop that may get a filter on demand */

	RfHashed *hashed; /* for as long as a hash join has its table */

	/* For as long as an RfWork lasts */
	RfLookups *lookups; /* for a nested loop */
	RfPartners *partners;
	List *keys; /* these are of terms */
	List *join_quals;
	List *other_quals;
} RfDimension;

extern bool rf_dimension_begin(RfDimension *dimension, RfWork *work, int number);
extern bool rf_dimension_join(RfDimension *dimension, RfWork *work, int *ambiguous);

#endif /* RF_DIMENSION_H */

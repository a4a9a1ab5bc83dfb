/*
 * dimension.h
 *	  Doing the work of one hash join for a batch.
 */
#ifndef RF_DIMENSION_H
#define RF_DIMENSION_H

#include "compute/key_vector.h"
#include "spec/spec.h"

typedef struct RfDimension
{
	const RfDimensionSpec *spec;
	HashJoinState *join;

	/* For as long as the join has its table */
	RfKeyVector *vector;
	MinimalTuple *tuples; /* by row, if the join returns those that have no partner */

	/* For as long as an RfWork lasts; lists of terms */
	List *keys;
	List *join_quals;
	List *other_quals;
} RfDimension;

extern bool rf_dimension_build(RfDimension *dimension, ExprContext *econtext);
extern void rf_dimension_make_terms(RfDimension *dimension, RfWork *work);
extern int rf_dimension_join(RfDimension *dimension, RfWork *work);

#endif /* RF_DIMENSION_H */

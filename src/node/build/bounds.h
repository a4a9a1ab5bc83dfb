/*
 * bounds.h
 *	  Reading from a row the range of keys that it can join.
 */
#ifndef RF_BOUNDS_H
#define RF_BOUNDS_H

#include "nodes/execnodes.h"

#include "spec/spec.h"

typedef struct RfBoundReader RfBoundReader;

extern RfBoundReader *rf_bound_reader_create(const RfBuildSpec *spec,
											 ExprContext *econtext);
extern RfCodeRange rf_codes_that_compare(const RfKeyType *key, StrategyNumber strategy,
										 Oid type, Datum value);
extern RfCodeRange rf_read_bounds(const RfBoundReader *reader, TupleTableSlot *slot);

#endif /* RF_BOUNDS_H */

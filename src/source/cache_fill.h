/*
 * cache_fill.h
 *	  Reading ranges of a heap into the column cache.
 */
#ifndef RF_CACHE_FILL_H
#define RF_CACHE_FILL_H

#include "cache/policy.h"
#include "source/heap_reader.h"

typedef struct RfFiller RfFiller;

extern RfFiller *rf_filler_create(RfPolicy *policy, RfHeapReader *reader, TupleDesc desc);
extern bool rf_fill_range(RfFiller *filler);
extern void rf_filler_destroy(RfFiller *filler);

#endif /* RF_CACHE_FILL_H */

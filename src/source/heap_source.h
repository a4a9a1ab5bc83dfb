/*
 * heap_source.h
 *	  Batches from the pages of a heap.
 */
#ifndef RF_HEAP_SOURCE_H
#define RF_HEAP_SOURCE_H

#include "source/heap_deform.h"
#include "source/heap_reader.h"
#include "source/request.h"

typedef struct RfHeapSource
{
	RfBatchSource base;
	RfSourceRequest request;
	RfHeapReader reader;
	RfDeformer *deformer;
	bool has_started;
	double cached_share;   /* of the blocks; lookups are weighed against those too */
	BlockNumber lookup_at; /* by the blocks claimed; InvalidBlockNumber for never */
	HeapTupleData tuple;   /* that the slot points to */
} RfHeapSource;

extern const RfSourceMethods rf_heap_methods;

extern void rf_heap_source_look_up(RfHeapSource *heap);
extern void rf_heap_source_init(RfHeapSource *heap, const RfSourceRequest *request);
extern RfBatchSource *rf_heap_source_create(const RfSourceRequest *request);

#endif /* RF_HEAP_SOURCE_H */

/*
 * heap_source.h
 *	  Batches from the pages of a heap.
 */
#ifndef RF_HEAP_SOURCE_H
#define RF_HEAP_SOURCE_H

#include "source/request.h"

extern RfBatchSource *rf_heap_source_create(const RfSourceRequest *request);

#endif /* RF_HEAP_SOURCE_H */

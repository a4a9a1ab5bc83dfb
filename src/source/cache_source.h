/*
 * cache_source.h
 *	  Batches from the column cache, and from the heap where that has none.
 */
#ifndef RF_CACHE_SOURCE_H
#define RF_CACHE_SOURCE_H

#include "batch/batch.h"
#include "source/request.h"

extern bool rf_cache_may_serve(const RfSourceRequest *request);
extern RfBatchSource *rf_cache_source_create(const RfSourceRequest *request);

#endif /* RF_CACHE_SOURCE_H */

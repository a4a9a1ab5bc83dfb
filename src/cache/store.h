/*
 * store.h
 *	  Putting things in the column cache.
 */
#ifndef RF_STORE_H
#define RF_STORE_H

#include "cache/packer.h"
#include "cache/view.h"

extern bool rf_store_table(RfCacheView *view, uint64 columns, BlockNumber nblocks,
						   bool is_forced);
extern bool rf_begin_range(RfCacheView *view, bool is_forced);
extern void rf_store_range(RfCacheView *view);
extern bool rf_store_part(RfCacheView *view, int i, RfPacker *packer, bool with_values,
						  bool is_forced);

#endif /* RF_STORE_H */

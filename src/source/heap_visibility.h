/*
 * heap_visibility.h
 *	  Listing the tuples of a heap page that a snapshot sees.
 */
#ifndef RF_HEAP_VISIBILITY_H
#define RF_HEAP_VISIBILITY_H

#include "access/relscan.h"

#include "cache/validity.h"
#include "source/heap_page.h"

extern void rf_list_visible_tuples(RfHeapPage *page, TableScanDesc scan);
extern bool rf_list_settled_tuples(RfHeapPage *page, TableScanDesc scan, Buffer *map,
								   RfPageState *state);
extern void rf_list_visible_chains(RfHeapPage *page, TableScanDesc scan,
								   const OffsetNumber *roots, int nroots);

#endif /* RF_HEAP_VISIBILITY_H */

/*
 * heap_visibility.h
 *	  Listing the tuples of a heap page that a snapshot sees.
 */
#ifndef RF_HEAP_VISIBILITY_H
#define RF_HEAP_VISIBILITY_H

#include "access/relscan.h"

#include "source/heap_page.h"

extern void rf_list_visible_tuples(RfHeapPage *page, TableScanDesc scan);
extern void rf_list_visible_chains(RfHeapPage *page, TableScanDesc scan,
								   const OffsetNumber *roots, int nroots);

#endif /* RF_HEAP_VISIBILITY_H */

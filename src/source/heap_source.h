/*
 * heap_source.h
 *	  A sequential scan that filters a page at a time.
 */
#ifndef RF_HEAP_SOURCE_H
#define RF_HEAP_SOURCE_H

#include "source/heap_reader.h"

typedef struct RfHeapScan
{
	ScanState *node;
	RfHeapReader reader;
	RfTally *tally;
	List *page_quals;  /* of RfProbe */
	RfProbeSet probes; /* those, and the filters that are tested in the page */
	bool has_filters;  /* among them */

	/* All of the node's filters, and when to weigh their indexes */
	RfProbe *filters;
	int nfilters;
	BlockNumber lookup_at; /* by the blocks claimed; InvalidBlockNumber for never */

	HeapTupleData tuple;
	int next_row;
	RfPageRows rows; /* that survive on the current page */
} RfHeapScan;

extern RfHeapScan *rf_heap_begin(ScanState *node, ParallelTableScanDesc parallel,
								 RfProbe *filters, int nfilters, RfTally *tally);
extern void rf_heap_rescan(RfHeapScan *heap);
extern void rf_heap_end(RfHeapScan *heap);
extern void rf_heap_start(RfHeapScan *heap, bool adaptive, int nprocesses);
extern void rf_heap_add_filter(RfHeapScan *heap, RfProbe *probe);
extern void rf_heap_use_indexes(RfHeapScan *heap, bool may_stop_at_first_row);
extern bool rf_heap_next_page(RfHeapScan *heap);

/* Stores the next surviving tuple, or returns false. */
static inline bool
rf_heap_next(RfHeapScan *heap, TupleTableSlot *slot)
{
	OffsetNumber offset;
	ItemId item;

	if (heap->next_row == heap->rows.count && !rf_heap_next_page(heap))
		return false;

	offset = heap->rows.offsets[heap->next_row++];
	item = PageGetItemId(heap->rows.page, offset);
	heap->tuple.t_data = (HeapTupleHeader) PageGetItem(heap->rows.page, item);
	heap->tuple.t_len = ItemIdGetLength(item);
	ItemPointerSetOffsetNumber(&heap->tuple.t_self, offset);
	ExecStoreBufferHeapTuple(&heap->tuple, slot, heap->reader.scan->rs_cbuf);
	return true;
}

#endif /* RF_HEAP_SOURCE_H */

/*
 * heap_scan.h
 *	  What we read from the descriptor of a heap's scan.
 */
#ifndef RF_HEAP_SCAN_H
#define RF_HEAP_SCAN_H

#include "access/heapam.h"
#include "access/tableam.h"

/* What core has decided on beginning a pass over a heap. */
typedef struct RfHeapRoute
{
	BlockNumber nblocks;
	BlockNumber first_block; /* unless the scan is parallel */
	BufferAccessStrategy strategy;
	ParallelBlockTableScanWorker worker; /* if it is */
} RfHeapRoute;

/*
 * The route of a sequential scan that has just been begun or rescanned.
 *
 * Assumes: that these fields are set by then, and that the scan does not mind never being
 * read.  It is not written to, but the worker's state is the caller's to pass to
 * table_block_parallelscan_nextpage(), as the scan itself would.
 */
static inline RfHeapRoute
rf_heap_route(TableScanDesc scan)
{
	const HeapScanDescData *heap = (const HeapScanDescData *) scan;

	if (scan->rs_rd->rd_tableam != GetHeapamTableAmRoutine() || heap->rs_inited ||
		(scan->rs_parallel != NULL && heap->rs_parallelworkerdata == NULL))
		elog(ERROR, "unexpected state of the scan of \"%s\"",
			 RelationGetRelationName(scan->rs_rd));
	return (RfHeapRoute){heap->rs_nblocks, heap->rs_startblock, heap->rs_strategy,
						 heap->rs_parallelworkerdata};
}

#endif /* RF_HEAP_SCAN_H */

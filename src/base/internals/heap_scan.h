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

/*
 * How many of a parallel scan's blocks have been handed out; it may be more than all.
 * They are counted from the block that this returns in *first_block.
 *
 * Assumes: that table_block_parallelscan_nextpage() takes blocks by adding to this
 * counter, and in no other way, so that a process may take its own between those.  The
 * start must have been set by table_block_parallelscan_startblock_init().
 */
static inline pg_atomic_uint64 *
rf_parallel_scan_counter(ParallelBlockTableScanDesc shared, BlockNumber *first_block)
{
	*first_block = shared->phs_startblock;
	if (*first_block == InvalidBlockNumber)
		elog(ERROR, "unexpected state of a parallel scan");
	return &shared->phs_nallocated;
}

#endif /* RF_HEAP_SCAN_H */

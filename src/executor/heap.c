/*
 * heap.c
 *	  A sequential scan that filters a page at a time.
 *
 * The heap access method pins each page and lists its visible tuples, which takes care of
 * visibility, serializable checks, read-ahead and the sharing of blocks between workers.
 * We narrow a copy of that list, one filter after the other, and only the tuples that
 * survive are ever put in a slot.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "miscadmin.h"
#include "utils/rel.h"

#include "compat.h"
#include "executor/heap.h"
#include "executor/ranges.h"

#ifdef __GNUC__
#define prefetch(address) __builtin_prefetch(address)
#else
#define prefetch(address) ((void) 0)
#endif

#define CACHE_LINE 64

RfHeapScan *
rf_heap_begin(ScanState *node, ParallelTableScanDesc parallel, RfProbeSet *probes,
			  RfTally *tally)
{
	Relation table = node->ss_currentRelation;
	RfHeapScan *heap = palloc(sizeof(RfHeapScan));

	heap->node = node;
	heap->scan =
		(HeapScanDesc) (parallel != NULL ?
							table_beginscan_parallel(table, parallel) :
							table_beginscan(table, node->ps.state->es_snapshot, 0, NULL));
	heap->probes = probes;
	heap->tally = tally;
	heap->ranges = rf_find_ranges(node->ps.plan->qual, RelationGetDescr(table));
	heap->blocks = NULL;
	heap->last_block = -1;
	heap->pages_read = 0;
	heap->tuple.t_tableOid = RelationGetRelid(table);
	heap->next_row = heap->rows.count = 0;
	return heap;
}

void
rf_heap_rescan(RfHeapScan *heap)
{
	table_rescan(&heap->scan->rs_base, NULL);
	heap->last_block = -1;
	heap->pages_read = 0;
	heap->next_row = heap->rows.count = 0;
}

void
rf_heap_end(RfHeapScan *heap)
{
	table_endscan(&heap->scan->rs_base);
}

/* Readies a probe whose key is made of plain columns. */
void
rf_heap_prepare_probe(RfHeapScan *heap, RfProbe *probe)
{
	const RfUseSpec *use = probe->use;

	probe->page_columns = palloc(sizeof(RfPageColumn) * use->ncolumns);
	for (int i = 0; i < use->ncolumns; i++)
		rf_page_column_init(
			&probe->page_columns[i], RelationGetDescr(heap->node->ss_currentRelation),
			castNode(Var, use->columns[i].expr)->varattno, &use->columns[i].key);
}

/* Takes the current page's visible tuples, of which some are counted as read already. */
static void
take_visible_tuples(RfHeapScan *heap, int counted)
{
	HeapScanDesc scan = heap->scan;
	Relation table = scan->rs_base.rs_rd;

	heap->rows.count = (int) scan->rs_ntuples;
	memcpy(heap->rows.offsets, scan->rs_vistuples,
		   sizeof(OffsetNumber) * heap->rows.count);
	if (pgstat_should_count_relation(table))
		rf_tuples_returned(table) += heap->rows.count - counted;
}

static bool
read_following_page(RfHeapScan *heap)
{
	HeapScanDesc scan = heap->scan;
	HeapTuple first = heap_getnext(&scan->rs_base, ForwardScanDirection);

	if (first == NULL)
		return false;

	if (scan->rs_base.rs_flags & SO_ALLOW_PAGEMODE)
	{
		/* The next call moves on to the next page. */
		take_visible_tuples(heap, 1);
		scan->rs_cindex = scan->rs_ntuples - 1;
	}
	else
	{
		heap->rows.offsets[0] = ItemPointerGetOffsetNumber(&first->t_self);
		heap->rows.count = 1;
	}
	return true;
}

/*
 * The processes of a parallel scan claim blocks as ever, so it does no harm if they
 * disagree on which ones can be skipped.
 */
static BlockNumber
claim_chosen_block(RfHeapScan *heap)
{
	HeapScanDesc scan = heap->scan;
	Relation table = scan->rs_base.rs_rd;
	ParallelBlockTableScanDesc shared =
		(ParallelBlockTableScanDesc) scan->rs_base.rs_parallel;

	if (heap->last_block < 0)
		table_block_parallelscan_startblock_init(table, scan->rs_parallelworkerdata,
												 shared);
	heap->last_block = 0;

	for (;;)
	{
		BlockNumber block =
			table_block_parallelscan_nextpage(table, scan->rs_parallelworkerdata, shared);

		if (block == InvalidBlockNumber || bms_is_member((int) block, heap->blocks))
			return block;
		heap->tally->blocks_skipped++;
		CHECK_FOR_INTERRUPTS();
	}
}

static BlockNumber
next_chosen_block(RfHeapScan *heap)
{
	int block = bms_next_member(heap->blocks, heap->last_block);

	heap->tally->blocks_skipped += block - heap->last_block - 1;
	heap->last_block = block;
	return (BlockNumber) block;
}

/* An index has shown that no other block has a row with one of the keys. */
static bool
read_chosen_page(RfHeapScan *heap)
{
	HeapScanDesc scan = heap->scan;
	BlockNumber block = scan->rs_base.rs_parallel != NULL ? claim_chosen_block(heap) :
															next_chosen_block(heap);

	CHECK_FOR_INTERRUPTS();

	if (block >= scan->rs_nblocks)
		return false;
	rf_heap_read_page(scan, block);
	take_visible_tuples(heap, 0);
	return true;
}

/* Waiting for tuples to come from memory is the larger part of a filtered scan. */
static void
prefetch_tuples(const RfPageRows *rows)
{
	for (int i = 0; i < rows->count; i++)
		prefetch((char *) rf_page_tuple(rows->page, rows->offsets[i]) +
				 offsetof(HeapTupleHeaderData, t_hoff));
}

static void
select_rows(RfPageRows *rows, const RfPageColumn *columns, int ncolumns,
			const RfFilter *filter)
{
	rf_page_read_key(rows, columns, ncolumns);
	rows->count = rf_filter_select(filter, rows->codes, rows->offsets, rows->count);
}

/* A row that fails a filter has a key that the join's other input lacks. */
static void
apply_probes(RfHeapScan *heap)
{
	RfProbeSet *set = heap->probes;
	RfPageRows *rows = &heap->rows;
	int visible = rows->count;
	bool tested = false;

	for (int i = 0; i < set->count && rows->count > 0; i++)
	{
		RfProbe *probe = set->probes[i];
		int before = rows->count;

		if (rf_probe_is_paused(probe, before))
			continue;
		select_rows(rows, probe->page_columns, probe->use->ncolumns, probe->filter);
		rf_probe_count(set, probe, before, before - rows->count);
		tested = true;
	}
	if (set->needs_sorting)
		rf_probe_set_sort(set);

	heap->tally->rows_tested += tested ? visible : 0;
	heap->tally->rows_removed += visible - rows->count;
	InstrCountFiltered2(heap->node, visible - rows->count);
}

static void
apply_ranges(RfHeapScan *heap)
{
	int before = heap->rows.count;
	ListCell *cell;

	foreach(cell, heap->ranges)
	{
		const RfRange *range = lfirst(cell);

		select_rows(&heap->rows, &range->column, 1, &range->filter);
	}
	InstrCountFiltered1(heap->node, before - heap->rows.count);
}

/* Moves on to a page with survivors.  Once it has returned false, rescan or stop. */
bool
rf_heap_next_page(RfHeapScan *heap)
{
	ExprContext *econtext = heap->node->ps.ps_ExprContext;

	heap->next_row = 0;
	do
	{
		MemoryContext old;

		heap->rows.count = 0;
		if (!(heap->blocks != NULL ? read_chosen_page(heap) : read_following_page(heap)))
			return false;
		heap->pages_read++;
		heap->rows.page = BufferGetPage(heap->scan->rs_cbuf);
		prefetch_tuples(&heap->rows);

		ResetExprContext(econtext);
		old = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
		apply_probes(heap);
		apply_ranges(heap);
		MemoryContextSwitchTo(old);
	} while (heap->rows.count == 0);

	ItemPointerSetBlockNumber(&heap->tuple.t_self, heap->scan->rs_cblock);
	return true;
}

/*
 * heap_source.c
 *	  A sequential scan that filters a page at a time.
 *
 * We narrow a copy of each page's list of visible tuples, one filter after the other, and
 * only the tuples that survive are ever put in a slot.
 */
#include "postgres.h"

#include "runtime/quals.h"
#include "source/heap_source.h"

/* How long a scan looks for a first row before it turns to its indexes */
#define PATIENCE_COST 200000 /* in nanoseconds */
#define PATIENCE_SHARE 0.01	 /* and of its blocks */

RfHeapScan *
rf_heap_begin(ScanState *node, ParallelTableScanDesc parallel, RfProbe *filters,
			  int nfilters, RfTally *tally)
{
	Relation table = node->ss_currentRelation;
	RfHeapScan *heap = palloc0(sizeof(RfHeapScan));

	heap->node = node;
	rf_heap_reader_begin(&heap->reader, table, node->ps.state->es_snapshot, parallel,
						 tally);
	heap->tally = tally;
	heap->page_quals = rf_find_page_quals(node->ps.plan->qual, RelationGetDescr(table));
	heap->probes.probes =
		palloc(sizeof(RfProbe *) * (nfilters + list_length(heap->page_quals)));
	heap->probes.reads_pages = true;
	heap->filters = filters;
	heap->nfilters = nfilters;
	heap->tuple.t_tableOid = RelationGetRelid(table);
	return heap;
}

void
rf_heap_rescan(RfHeapScan *heap)
{
	rf_heap_reader_rescan(&heap->reader);
	heap->next_row = heap->rows.count = 0;
}

void
rf_heap_end(RfHeapScan *heap)
{
	rf_heap_reader_end(&heap->reader);
}

/*
 * Readies a pass over the table that tests no filter yet.  The probes must have been
 * given their filters, since a choice of blocks is kept only if those are the same as
 * before.
 */
void
rf_heap_start(RfHeapScan *heap, bool adaptive, int nprocesses)
{
	ListCell *cell;

	heap->probes.adaptive = adaptive;
	heap->probes.count = 0;
	heap->has_filters = false;
	foreach(cell, heap->page_quals)
		rf_probe_set_add(&heap->probes, lfirst(cell));

	rf_restart_choice(&heap->reader.choice, heap->reader.scan, heap->filters,
					  heap->nfilters, nprocesses);
	heap->lookup_at = InvalidBlockNumber;
	heap->reader.awaits_choice = false;
}

/* From the next page on, tests a filter whose key is made of plain columns. */
void
rf_heap_add_filter(RfHeapScan *heap, RfProbe *probe)
{
	const RfUseSpec *use = probe->use;

	if (probe->page_columns == NULL)
	{
		probe->page_columns = palloc(sizeof(RfPageColumn) * use->ncolumns);
		for (int i = 0; i < use->ncolumns; i++)
			rf_page_column_init(
				&probe->page_columns[i], RelationGetDescr(heap->node->ss_currentRelation),
				castNode(Var, use->columns[i].expr)->varattno, &use->columns[i].key);
	}
	rf_probe_set_add(&heap->probes, probe);
	for (int i = 0; i < use->ncolumns; i++)
		probe->page_columns[i].skips_toasted = probe->may_pause;
	heap->has_filters = true;
}

/*
 * Has the indexes of the filters that have arrived weighed before the next page is read.
 * A scan whose first row may be all that is wanted reads on for a moment instead, as that
 * is likely to find one if the lookups would find many.
 */
void
rf_heap_use_indexes(RfHeapScan *heap, bool may_stop_at_first_row)
{
	const RfSearch *search = &heap->reader.choice.search;

	if (!rf_can_narrow_choice(heap->filters, heap->nfilters))
		return;
	heap->lookup_at = 0;
	if (may_stop_at_first_row)
		heap->lookup_at = (BlockNumber) Min(search->nblocks * PATIENCE_SHARE,
											PATIENCE_COST / search->block_cost);
	heap->reader.awaits_choice = true;
}

/*
 * Lookups are weighed against a whole scan, so they are left once half of that is done.
 */
static void
look_up_keys(RfHeapScan *heap)
{
	RfHeapReader *reader = &heap->reader;
	const RfSearch *search = &reader->choice.search;

	if ((double) reader->claimed * search->nprocesses <= search->nblocks / 2)
		rf_narrow_choice(&reader->choice, heap->filters, heap->nfilters);
	heap->lookup_at = InvalidBlockNumber;
	reader->awaits_choice = false;
}

static void
select_rows(RfHeapScan *heap)
{
	ExprContext *econtext = heap->node->ps.ps_ExprContext;
	int64 removed = -heap->tally->rows_removed;
	int visible = heap->rows.count;
	MemoryContext old;

	ResetExprContext(econtext);
	old = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	rf_probe_set_select(&heap->probes, &heap->rows, heap->tally);
	MemoryContextSwitchTo(old);

	removed += heap->tally->rows_removed;
	InstrCountFiltered2(heap->node, removed);
	InstrCountFiltered1(heap->node, visible - heap->rows.count - removed);
}

/* Moves on to a page with survivors.  Once it has returned false, rescan or stop. */
bool
rf_heap_next_page(RfHeapScan *heap)
{
	HeapScanDesc scan = heap->reader.scan;

	heap->next_row = 0;
	do
	{
		heap->rows.count = 0;
		if (unlikely(heap->reader.claimed >= heap->lookup_at))
			look_up_keys(heap);
		if (!rf_heap_reader_next(&heap->reader))
			return false;
		rf_page_turn(&heap->rows, BufferGetPage(scan->rs_cbuf), scan->rs_vistuples,
					 (int) scan->rs_ntuples);
		select_rows(heap);
	} while (heap->rows.count == 0);

	ItemPointerSetBlockNumber(&heap->tuple.t_self, scan->rs_cblock);
	return true;
}

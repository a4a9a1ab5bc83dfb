/*
 * heap.c
 *	  A sequential scan that filters a page at a time.
 *
 * We narrow a copy of each page's list of visible tuples, one filter after the other, and
 * only the tuples that survive are ever put in a slot.
 */
#include "postgres.h"

#include "executor/heap.h"
#include "executor/ranges.h"

RfHeapScan *
rf_heap_begin(ScanState *node, ParallelTableScanDesc parallel, RfProbeSet *probes,
			  RfTally *tally)
{
	Relation table = node->ss_currentRelation;
	RfHeapScan *heap = palloc0(sizeof(RfHeapScan));

	heap->node = node;
	rf_pager_begin(&heap->pager, table, node->ps.state->es_snapshot, parallel, tally);
	heap->probes = probes;
	heap->tally = tally;
	heap->ranges = rf_find_ranges(node->ps.plan->qual, RelationGetDescr(table));
	heap->tuple.t_tableOid = RelationGetRelid(table);
	return heap;
}

void
rf_heap_rescan(RfHeapScan *heap)
{
	rf_pager_rescan(&heap->pager);
	heap->next_row = heap->rows.count = 0;
}

void
rf_heap_end(RfHeapScan *heap)
{
	rf_pager_end(&heap->pager);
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
	HeapScanDesc scan = heap->pager.scan;

	heap->next_row = 0;
	do
	{
		MemoryContext old;

		heap->rows.count = 0;
		if (!rf_pager_next(&heap->pager))
			return false;
		heap->rows.count = (int) scan->rs_ntuples;
		memcpy(heap->rows.offsets, scan->rs_vistuples,
			   sizeof(OffsetNumber) * heap->rows.count);
		rf_page_turn(&heap->rows, BufferGetPage(scan->rs_cbuf));

		ResetExprContext(econtext);
		old = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
		apply_probes(heap);
		apply_ranges(heap);
		MemoryContextSwitchTo(old);
	} while (heap->rows.count == 0);

	ItemPointerSetBlockNumber(&heap->tuple.t_self, scan->rs_cblock);
	return true;
}

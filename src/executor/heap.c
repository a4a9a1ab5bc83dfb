/*
 * heap.c
 *	  A sequential scan that filters a page at a time.
 *
 * We narrow a copy of each page's list of visible tuples, one filter after the other, and
 * only the tuples that survive are ever put in a slot.
 */
#include "postgres.h"

#include "executor/heap.h"
#include "executor/quals.h"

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
	heap->page_quals = rf_find_page_quals(node->ps.plan->qual, RelationGetDescr(table));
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
		rf_page_select(rows, probe->page_columns, probe->use->ncolumns, probe->filter);
		rf_probe_count(set, probe, before, before - rows->count);
		tested = true;
	}
	if (set->needs_sorting)
		rf_probe_set_sort(set);

	heap->tally->rows_tested += tested ? visible : 0;
	heap->tally->rows_removed += visible - rows->count;
	InstrCountFiltered2(heap->node, visible - rows->count);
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
		int removed;

		heap->rows.count = 0;
		if (!rf_pager_next(&heap->pager))
			return false;
		rf_page_turn(&heap->rows, BufferGetPage(scan->rs_cbuf), scan->rs_vistuples,
					 (int) scan->rs_ntuples);

		ResetExprContext(econtext);
		old = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
		apply_probes(heap);
		removed = rf_apply_page_quals(heap->page_quals, &heap->rows);
		InstrCountFiltered1(heap->node, removed);
		MemoryContextSwitchTo(old);
	} while (heap->rows.count == 0);

	ItemPointerSetBlockNumber(&heap->tuple.t_self, scan->rs_cblock);
	return true;
}

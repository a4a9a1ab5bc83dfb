/*
 * screen.c
 *	  Testing quals a page at a time in the sequential scan that feeds a build.
 *
 * Once the fact table is filtered, picking a few rows out of a dimension is much of what
 * a query has left to do.  That scan stays core's own, but for its qual's evalfunc: given
 * a page's first tuple, we strike those that are sure to fail off the list of the rest.
 */
#include "postgres.h"

#include "access/tableam.h"

#include "base/compat.h"
#include "node/build/screen.h"
#include "runtime/probe.h"
#include "runtime/quals.h"

/* A table with fewer pages does not repay the preparations. */
#define FEWEST_PAGES 4

typedef struct Screen
{
	ExprState state; /* first, as it stands in for the scan's qual */
	ExprState *qual;
	ScanState *node;
	RfProbeSet quals;
	RfPageRows rows;
} Screen;

static void
screen_page(Screen *screen, HeapScanDesc scan)
{
	RfPageRows *rows = &screen->rows;
	int given = (int) scan->rs_ntuples - 1;
	RfTally unused = {0};
	int removed;

	rf_page_turn(rows, BufferGetPage(scan->rs_cbuf), scan->rs_vistuples + 1, given);
	rf_probe_set_select(&screen->quals, rows, &unused);
	removed = given - rows->count;
	memcpy(scan->rs_vistuples + 1, rows->offsets, sizeof(OffsetNumber) * rows->count);
	scan->rs_ntuples -= removed;

	InstrCountFiltered1(screen->node, removed);
	rf_count_tuples_returned(scan->rs_base.rs_rd, removed);
}

static Datum
evaluate(ExprState *state, ExprContext *econtext, bool *isnull)
{
	Screen *screen = (Screen *) state;
	HeapScanDesc scan = (HeapScanDesc) screen->node->ss_currentScanDesc;

	if (scan->rs_cindex == 0 && (scan->rs_base.rs_flags & SO_ALLOW_PAGEMODE))
		screen_page(screen, scan);
	return ExecEvalExpr(screen->qual, econtext, isnull);
}

/*
 * Returns false unless it is such a scan, which must only ever run forwards.  Only its
 * first nquals are used, so that the others meet the rows that they always did.
 */
bool
rf_screen_scan(PlanState *node, int nquals)
{
	Relation table;
	List *page_quals;
	Screen *screen;
	ListCell *cell;

	if (!IsA(node, SeqScanState))
		return false;
	table = ((ScanState *) node)->ss_currentRelation;
	if (table->rd_tableam != GetHeapamTableAmRoutine() ||
		table->rd_rel->relpages < FEWEST_PAGES)
		return false;
	page_quals = rf_find_page_quals(list_truncate(list_copy(node->plan->qual), nquals),
									RelationGetDescr(table));
	if (page_quals == NIL)
		return false;

	screen = palloc0(sizeof(Screen));
	screen->state = *node->qual;
	screen->state.evalfunc = evaluate;
	screen->qual = node->qual;
	screen->node = (ScanState *) node;
	screen->quals =
		(RfProbeSet){.probes = palloc(sizeof(RfProbe *) * list_length(page_quals)),
					 .adaptive = true,
					 .reads_pages = true};
	foreach(cell, page_quals)
		rf_probe_set_add(&screen->quals, lfirst(cell));
	node->qual = &screen->state;
	return true;
}

/*
 * heap_visibility.c
 *	  Listing the tuples of a heap page that a snapshot sees.
 *
 * These functions prune the page and check for serializable conflicts, as PostgreSQL's
 * sequential and bitmap scans do.  The snapshot is an MVCC one, so the answer holds for
 * as long as the page is pinned.
 */
#include "postgres.h"

#include "base/compat.h"
#include "source/heap_visibility.h"

/* Has no branch on the data, as pruning leaves line pointers unused anywhere. */
static void
list_all(RfHeapPage *page, Page contents)
{
	OffsetNumber last = PageGetMaxOffsetNumber(contents);
	RfPacer pacer = rf_begin_pacing(page, last);
	int count = 0;

	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemIdData item = *PageGetItemId(contents, offset);

		rf_keep_pace(&pacer);
		page->offsets[count] = offset;
		page->positions[count] = ItemIdGetOffset(&item);
		count += ItemIdIsNormal(&item);
	}
	page->ntuples = count;
}

static void
keep_visible(RfHeapPage *page, Page contents, TableScanDesc scan, bool all_visible,
			 bool is_serializable)
{
	HeapTupleData tuple = {.t_tableOid = RelationGetRelid(scan->rs_rd)};
	RfPacer pacer = rf_begin_pacing(page, page->ntuples);
	int count = 0;

	for (int i = 0; i < page->ntuples; i++)
	{
		ItemId item = PageGetItemId(contents, page->offsets[i]);
		bool is_visible;

		rf_keep_pace(&pacer);
		tuple.t_data = (HeapTupleHeader) PageGetItem(contents, item);
		tuple.t_len = ItemIdGetLength(item);
		ItemPointerSet(&tuple.t_self, page->block, page->offsets[i]);
		is_visible = all_visible || HeapTupleSatisfiesVisibility(
										&tuple, scan->rs_snapshot, page->buffer);
		if (is_serializable)
			HeapCheckForSerializableConflictOut(is_visible, scan->rs_rd, &tuple,
												page->buffer, scan->rs_snapshot);
		page->offsets[count] = page->offsets[i];
		page->positions[count] = page->positions[i];
		count += is_visible;
	}
	page->ntuples = count;
}

static void
list_visible(RfHeapPage *page, TableScanDesc scan)
{
	Page contents = BufferGetPage(page->buffer);
	Snapshot snapshot = scan->rs_snapshot;
	bool is_serializable = CheckForSerializableConflictOutNeeded(scan->rs_rd, snapshot);
	bool all_visible;

	Assert(IsMVCCSnapshot(snapshot));
	TestForOldSnapshot(snapshot, scan->rs_rd, contents);
	if (unlikely(PageGetMaxOffsetNumber(contents) > MaxHeapTuplesPerPage))
		elog(ERROR, "block %u of \"%s\" has too many line pointers", page->block,
			 RelationGetRelationName(scan->rs_rd));

	/* On a standby, the flag may be set before our snapshot sees the tuples. */
	all_visible = PageIsAllVisible(contents) && !snapshot->takenDuringRecovery;
	list_all(page, contents);
	if (!all_visible || is_serializable)
		keep_visible(page, contents, scan, all_visible, is_serializable);
}

/* Lists all the visible tuples of a page that is pinned and not locked. */
void
rf_list_visible_tuples(RfHeapPage *page, TableScanDesc scan)
{
	heap_page_prune_opt(scan->rs_rd, page->buffer);
	LockBuffer(page->buffer, BUFFER_LOCK_SHARE);
	list_visible(page, scan);
	LockBuffer(page->buffer, BUFFER_LOCK_UNLOCK);
}

/*
 * The same for the column cache.  Also gives the state in which the page has those
 * tuples, and returns whether it is settled.  "map" is as for rf_read_map().
 */
bool
rf_list_settled_tuples(RfHeapPage *page, TableScanDesc scan, Buffer *map,
					   RfPageState *state)
{
	bool is_settled;

	/* Pruning moves the LSN, and so may setting a hint. */
	heap_page_prune_opt(scan->rs_rd, page->buffer);
	LockBuffer(page->buffer, BUFFER_LOCK_SHARE);
	list_visible(page, scan);
	*state = rf_read_page_state(scan->rs_rd, page->buffer, map);
	is_settled =
		state->is_all_visible || rf_page_is_settled(page->buffer, scan->rs_snapshot);
	LockBuffer(page->buffer, BUFFER_LOCK_UNLOCK);
	return is_settled;
}

/* Lists only the visible members of the HOT chains that an index has led to. */
void
rf_list_visible_chains(RfHeapPage *page, TableScanDesc scan, const OffsetNumber *roots,
					   int nroots)
{
	page->ntuples = 0;
	heap_page_prune_opt(scan->rs_rd, page->buffer);
	LockBuffer(page->buffer, BUFFER_LOCK_SHARE);
	for (int i = 0; i < nroots; i++)
	{
		HeapTupleData tuple;
		ItemPointerData tid;

		ItemPointerSet(&tid, page->block, roots[i]);
		if (!heap_hot_search_buffer(&tid, scan->rs_rd, page->buffer, scan->rs_snapshot,
									&tuple, NULL, true))
			continue;
		page->offsets[page->ntuples] = ItemPointerGetOffsetNumber(&tid);
		page->positions[page->ntuples++] = (const char *) tuple.t_data - page->bytes;
	}
	LockBuffer(page->buffer, BUFFER_LOCK_UNLOCK);
}

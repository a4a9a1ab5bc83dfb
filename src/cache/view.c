/*
 * view.c
 *	  One scan's view of a table in the column cache, a range at a time.
 *
 * Opening a range pins it and the values of the view's columns, and makes the fast check.
 * The scan then makes the slow check for whichever other blocks it has a use for.  What
 * it has found is left for later scans when the range is closed.
 */
#include "postgres.h"

#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "base/cpu.h"
#include "cache/directory.h"
#include "cache/view.h"

/*
 * A value that has no ordering of its own is bounded as the integer that a filter sees.
 */
static RfOrdering
bounds_ordering(const FormData_pg_attribute *attribute)
{
	Oid type = attribute->atttypid < FirstGenbkiObjectId ?
				   attribute->atttypid :
				   getBaseType(attribute->atttypid);
	RfOrdering ordering = rf_ordering_for(type, type);

	return ordering == RF_ORDER_NONE && attribute->attbyval ? RF_ORDER_INTEGER : ordering;
}

/*
 * A view of these columns, fewer than RF_CACHE_COLUMNS, for a scan that has met no
 * obstacle.  It belongs to the current resource owner until it is destroyed.
 */
RfCacheView *
rf_view_create(Relation table, FullTransactionId horizon, const List *columns)
{
	int count = 1 + list_length(columns);
	RfCacheView *view =
		palloc0(offsetof(RfCacheView, columns) + sizeof(RfViewColumn) * count);

	Assert(count <= RF_CACHE_COLUMNS);
	view->table = table;
	view->identity = rf_identify_table(table);
	view->horizon = horizon;
	view->number = RF_NO_RANGE;
	view->nplain = 1;
	view->ncolumns = count;
	view->columns[0].number = RF_OFFSET_COLUMN;
	view->columns[0].ordering = RF_ORDER_INTEGER;
	for (int i = 1; i < count; i++)
	{
		AttrNumber number = (AttrNumber) list_nth_int(columns, i - 1);

		view->columns[i].number = number;
		if (rf_is_codes_column(number))
			continue;
		Assert(view->nplain == i);
		view->nplain++;
		view->columns[i].ordering =
			bounds_ordering(TupleDescAttr(RelationGetDescr(table), number - 1));
	}
	view->pins = rf_pins_create(count + 1);
	return view;
}

/*
 * Marks the view's columns as used, adds their hits to the statistics, and learns which
 * of them are listed.  Returns whether the table is in the cache at all.
 */
bool
rf_view_visit(RfCacheView *view)
{
	RfCachedTable *table;
	TimestampTz now;

	view->listed = 0;
	if (!rf_directory_lock(LW_SHARED))
		return false;
	table = rf_directory_find(&view->identity);
	now = table != NULL ? GetCurrentTimestamp() : 0;
	for (int i = 0; table != NULL && i < view->ncolumns; i++)
	{
		int place = rf_column_place(table, view->columns[i].number);

		if (place < 0)
			continue;
		view->listed |= rf_bit(i);
		pg_atomic_write_u64(&table->columns[place].last_used, now);
		pg_atomic_fetch_add_u64(&table->columns[place].hits, view->columns[i].hits);
		view->columns[i].hits = 0;
	}
	rf_cache_unlock();
	return table != NULL;
}

static void
pin_range(RfCacheView *view, const RfCachedTable *table)
{
	/* Each of these is likely to miss the processor's cache, so all start at once. */
	for (int i = 0; i < view->ncolumns; i++)
	{
		RfViewColumn *column = &view->columns[i];
		int place = rf_column_place(table, column->number);

		column->part = place >= 0 ? view->range->parts[place] : (RfPart){0};
		if (column->part.data != RF_NO_CHUNK)
			rf_prefetch(rf_chunk_address(column->part.data));
	}
	for (Size at = 0; at < sizeof(view->range->starts); at += RF_CACHE_LINE)
		rf_prefetch((const char *) view->range->starts + at);
	view->state = view->range->state;

	rf_chunk_retain(table->ranges[view->number]);
	rf_pins_put(view->pins, view->ncolumns, table->ranges[view->number]);
	for (int i = 0; i < view->ncolumns; i++)
	{
		RfViewColumn *column = &view->columns[i];
		const char *data = NULL;

		if (column->part.data != RF_NO_CHUNK)
		{
			rf_chunk_retain(column->part.data);
			rf_pins_put(view->pins, i, column->part.data);
			data = rf_chunk_address(column->part.data);
		}
		column->packed = rf_packed_open(&column->part.packing, data);
	}
}

/* Closes any open range, and opens another, which need not be cached. */
void
rf_view_open(RfCacheView *view, uint32 number)
{
	const RfCachedTable *table;
	RfMapState map;

	rf_view_close(view);
	view->number = number;
	if (!rf_directory_lock(LW_SHARED))
		return;
	table = rf_directory_find(&view->identity);
	if (table != NULL && (view->range = rf_table_range(table, number)) != NULL)
		pin_range(view, table);
	rf_cache_unlock();
	if (view->range == NULL)
		return;

	map = rf_read_map(view->table, number, &view->map_buffer);
	view->map_lsn = map.lsn;
	if (map.lsn == view->state.map_lsn)
		view->valid = view->state.held & view->state.all_visible & map.all_visible;
	view->unchecked = view->state.held & ~view->valid;
}

/* Makes the slow check of the held block at this place, whose page is in this state. */
void
rf_view_check(RfCacheView *view, int place, RfPageState page)
{
	RfBlockSet block = rf_bit(place);

	Assert(view->state.held & block);
	view->unchecked &= ~block;
	if (page.version != view->range->versions[place])
		view->stale |= block;
	else if (page.is_all_visible)
	{
		view->valid |= block;
		view->all_visible |= block;
	}
	else if (FullTransactionIdFollowsOrEquals(view->horizon, view->state.horizon))
		view->valid |= block;
}

static void
record_findings(const RfCacheView *view)
{
	RfCachedTable *table = rf_directory_find(&view->identity);
	RfRangeState *state = &view->range->state;

	if (table == NULL || rf_table_range(table, view->number) != view->range)
		return;
	for (int place = 0; place < table->ncolumns; place++)
		table->columns[place].blocks_stale +=
			pg_popcount64(view->stale & state->held & view->range->parts[place].covered);
	state->held &= ~view->stale;
	state->debt = (int) Min((int64) state->debt + view->debt, PG_INT32_MAX);

	/* A new LSN vouches only for the pages that were read after it. */
	if (view->map_lsn != state->map_lsn && view->all_visible != 0)
	{
		state->map_lsn = view->map_lsn;
		state->all_visible = 0;
	}
	state->all_visible |= view->all_visible;
}

/* Closes the open range, if there is one.  Its values may then be gone at any time. */
void
rf_view_close(RfCacheView *view)
{
	if ((view->stale != 0 || view->all_visible != 0 || view->debt > 0) &&
		view->range != NULL && rf_directory_lock(LW_EXCLUSIVE))
	{
		record_findings(view);
		rf_cache_unlock();
	}
	rf_pins_release_all(view->pins);
	for (int i = 0; view->range != NULL && i < view->ncolumns; i++)
		view->columns[i].part.is_filled = view->columns[i].part.has_values = false;
	view->number = RF_NO_RANGE;
	view->range = NULL;
	view->state = (RfRangeState){0};
	view->valid = view->unchecked = view->all_visible = view->stale = 0;
	view->debt = 0;
}

/* The same at the end of a pass, after which no buffer stays pinned. */
void
rf_view_rest(RfCacheView *view)
{
	rf_view_close(view);
	if (BufferIsValid(view->map_buffer))
		ReleaseBuffer(view->map_buffer);
	view->map_buffer = InvalidBuffer;
}

/* Ends the scan's use of the cache. */
void
rf_view_destroy(RfCacheView *view)
{
	rf_view_rest(view);
	if (view->columns[0].hits > 0)
		(void) rf_view_visit(view);
	rf_pins_destroy(view->pins);
	pfree(view);
}

/*
 * store.c
 *	  Putting things in the column cache.
 *
 * A chunk is written without the lock, while only its writer's view has it, and is then
 * linked in at one stroke.  So a fill that is cut short leaves nothing half done.  If the
 * entry has changed meanwhile, the chunk serves that view alone.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "cache/directory.h"
#include "cache/eviction.h"
#include "cache/store.h"

/* An entry has room for its table to grow by this share. */
#define GROWTH_SHARE 4

/* Sets a new entry up, and moves into it all that a smaller one has. */
static void
move_table(RfCachedTable *table, uint32 nranges, const RfTableIdentity *identity)
{
	RfCachedTable *old = rf_directory_find(identity);

	memset(table, 0, offsetof(RfCachedTable, ranges) + sizeof(RfChunk) * nranges);
	table->identity = *identity;
	if (old != NULL)
	{
		for (uint32 number = nranges; number < old->nranges; number++)
			rf_drop_range(old, number);
		memcpy(table, old,
			   offsetof(RfCachedTable, ranges) +
				   sizeof(RfChunk) * Min(old->nranges, nranges));
		old->nranges = 0;
	}
	table->nranges = nranges;
}

static void
list_column(RfCachedTable *table, AttrNumber number)
{
	RfCachedColumn *column = &table->columns[table->ncolumns];

	if (rf_column_place(table, number) >= 0 ||
		table->ncolumns == table->identity.most_columns)
		return;
	table->ncolumns++;
	column->number = number;
	pg_atomic_init_u64(&column->last_used, 0);
	pg_atomic_init_u64(&column->hits, 0);
}

/* Returns false if the table has no entry with so many ranges. */
static bool
list_columns(const RfCacheView *view, uint64 columns, uint32 nranges)
{
	RfCachedTable *table = rf_directory_find(&view->identity);

	if (table == NULL || table->nranges < nranges)
		return false;
	for (int i = 0; i < view->ncolumns; i++)
		if (i == 0 || (columns & rf_bit(i)))
			list_column(table, view->columns[i].number);
	return true;
}

/*
 * Sees to it that a table of this size has an entry, which lists as many of these of the
 * view's columns as it can.  Returns false if there is no room.
 */
bool
rf_store_table(RfCacheView *view, uint64 columns, BlockNumber nblocks, bool is_forced)
{
	uint32 nranges = nblocks / RF_RANGE_BLOCKS + 1;
	uint32 capacity = nranges + nranges / GROWTH_SHARE;
	RfChunk chunk;
	bool is_listed;

	if (!rf_directory_lock(LW_EXCLUSIVE))
		return false;
	is_listed = list_columns(view, columns, nranges);

	/* What is there under an old identity makes room first. */
	if (rf_directory_find(&view->identity) == NULL)
		rf_directory_remove(view->identity.database, view->identity.table);
	rf_cache_unlock();
	if (is_listed)
		return rf_view_visit(view);

	chunk =
		rf_reserve_chunk((RfClaim){&view->identity, is_forced},
						 offsetof(RfCachedTable, ranges) + sizeof(RfChunk) * capacity);
	if (chunk == RF_NO_CHUNK)
		return false;
	if (!rf_directory_lock(LW_EXCLUSIVE))
	{
		rf_chunk_release(chunk);
		return false;
	}
	move_table(rf_chunk_address(chunk), capacity, &view->identity);
	rf_directory_put(chunk);
	(void) list_columns(view, columns, nranges);
	rf_cache_unlock();
	return rf_view_visit(view);
}

/*
 * Evicts the open range, and gives the view an empty one of its own instead.  The caller
 * sets its rows and view->state.  Returns false, leaving it none, if there is no room.
 */
bool
rf_begin_range(RfCacheView *view, bool is_forced)
{
	Size size = offsetof(RfRange, parts) + sizeof(RfPart) * view->identity.most_columns;
	uint32 number = view->number;
	bool was_cached = view->range != NULL;
	RfChunk chunk;
	RfCachedTable *table;

	rf_view_close(view);
	if (was_cached && rf_directory_lock(LW_EXCLUSIVE))
	{
		if ((table = rf_directory_find(&view->identity)) != NULL)
			rf_drop_range(table, number);
		rf_cache_unlock();
	}

	view->number = number;
	chunk = rf_reserve_chunk((RfClaim){&view->identity, is_forced}, size);
	if (chunk == RF_NO_CHUNK)
		return false;
	rf_pins_put(view->pins, view->ncolumns, chunk);
	view->range = memset(rf_chunk_address(chunk), 0, size);

	/* This comes before any of the pages is read. */
	view->map_lsn = rf_read_map(view->table, number, &view->map_buffer).lsn;
	view->state = (RfRangeState){.map_lsn = view->map_lsn, .horizon = view->horizon};
	return true;
}

/* Links in the range that has been begun. */
void
rf_store_range(RfCacheView *view)
{
	RfChunk chunk = rf_pins_get(view->pins, view->ncolumns);
	RfCachedTable *table;

	view->range->state = view->state;
	view->valid = view->state.held;
	if (!rf_directory_lock(LW_EXCLUSIVE))
		return;
	table = rf_directory_find(&view->identity);
	if (table != NULL && view->number < table->nranges &&
		table->ranges[view->number] == RF_NO_CHUNK)
	{
		rf_chunk_retain(chunk);
		table->ranges[view->number] = chunk;
	}
	rf_cache_unlock();
}

static void
link_part(const RfCacheView *view, const RfViewColumn *column)
{
	RfCachedTable *table = rf_directory_find(&view->identity);
	RfRange *range = table != NULL ? rf_table_range(table, view->number) : NULL;
	int place;

	if (range == NULL || range != view->range ||
		(place = rf_column_place(table, column->number)) < 0 ||
		range->parts[place].has_values)
		return;
	range->parts[place] = column->part;
	if (column->part.data == RF_NO_CHUNK)
		return;
	rf_chunk_retain(column->part.data);
	table->columns[place].bytes += rf_chunk_size(column->part.data);
}

/*
 * Makes what a packer has collected the open range's part for the view's column i, which
 * has no values yet.  Returns false if those are wanted, and there is no room for them.
 */
bool
rf_store_part(RfCacheView *view, int i, RfPacker *packer, bool with_values,
			  bool is_forced)
{
	RfViewColumn *column = &view->columns[i];
	RfPart *part = &column->part;
	Size size;
	char *data = NULL;

	Assert(!part->has_values);
	size = rf_packer_finish(packer, view->range->starts[RF_RANGE_BLOCKS], part);
	if (with_values && size > 0)
		part->data = rf_reserve_chunk((RfClaim){&view->identity, is_forced, true}, size);
	if (part->data != RF_NO_CHUNK)
	{
		rf_pins_put(view->pins, i, part->data);
		data = rf_chunk_address(part->data);
		rf_packer_write(packer, &part->packing, data);
	}
	part->has_values = size == 0 || data != NULL;
	column->packed = rf_packed_open(&part->packing, data);

	if (rf_directory_lock(LW_EXCLUSIVE))
	{
		link_part(view, column);
		rf_cache_unlock();
	}
	return part->has_values || !with_values;
}

/*
 * census.c
 *	  Counting what the column cache holds.
 */
#include "postgres.h"

#include "cache/census.h"
#include "cache/directory.h"

static RfColumnCensus *
count_column(RfCachedTable *table, int place)
{
	RfCachedColumn *column = &table->columns[place];
	RfColumnCensus *census = palloc(sizeof(RfColumnCensus));

	*census = (RfColumnCensus){.key = {table->identity.database, table->identity.table},
							   .column = place > 0 ? column->number : InvalidAttrNumber,

							   .hits = (int64) pg_atomic_read_u64(&column->hits),
							   .blocks_stale = column->blocks_stale};
	for (uint32 number = 0; number < table->nranges; number++)
	{
		const RfRange *range = rf_table_range(table, number);
		int count;

		if (range == NULL)
			continue;
		count = pg_popcount64(range->state.held & range->parts[place].covered);
		census->blocks_bounded += count;
		census->blocks_cached += range->parts[place].has_values ? count : 0;
	}
	return census;
}

/* What all of a table's columns share. */
static Size
common_bytes(const RfCachedTable *table)
{
	Size bytes = table->columns[0].bytes;

	for (uint32 number = 0; number < table->nranges; number++)
		if (table->ranges[number] != RF_NO_CHUNK)
			bytes += rf_chunk_size(table->ranges[number]);
	return bytes;
}

/* A key's codes count as its bytes. */
static List *
count_table(RfCachedTable *table)
{
	Size common = common_bytes(table);
	List *columns = NIL;
	ListCell *cell;

	for (int place = table->ncolumns > 1 ? 1 : 0; place < table->ncolumns; place++)
		if (!rf_is_codes_column(table->columns[place].number))
			columns = lappend(columns, count_column(table, place));
	foreach(cell, columns)
	{
		RfColumnCensus *census = lfirst(cell);

		census->bytes = (int64) (common / list_length(columns));
		for (int place = 1; place < table->ncolumns; place++)
			if (rf_coded_column(table->columns[place].number) == census->column)
				census->bytes += (int64) table->columns[place].bytes;
	}
	return columns;
}

/* Returns an RfColumnCensus for each listed column, after evicting the outdated. */
List *
rf_take_census(void)
{
	List *columns = NIL;
	RfCachedTable *table;

	rf_enforce_cache_size();
	(void) rf_forget_outdated_tables();
	if (!rf_directory_lock(LW_SHARED))
		return NIL;
	rf_foreach_cached_table(table)
		columns = list_concat(columns, count_table(table));
	rf_cache_unlock();
	return columns;
}

/*
 * prewarm.c
 *	  Filling the column cache for a whole table, with no scan.
 */
#include "postgres.h"

#include "source/cache_route.h"
#include "source/prewarm.h"

/* Returns the blocks of the open range for which all the view's columns are cached. */
static RfBlockSet
prewarm_range(RfCacheRoute *route, uint32 number)
{
	RfCacheView *view = route->policy.view;
	int length = (int) Min(route->reader->route.nblocks - number * RF_RANGE_BLOCKS,
						   RF_RANGE_BLOCKS);

	/* Whatever has changed is renewed at once. */
	rf_view_open(view, number);
	if (rf_route_validate(route, rf_bits(0, length)) != rf_bits(0, length))
		view->state.debt = PG_INT32_MAX;
	(void) rf_fill_range(route->filler);
	return view->state.held & rf_view_covered(view, 0, view->ncolumns);
}

/*
 * Fills these columns, fewer than RF_CACHE_COLUMNS, of a table that presents no obstacle.
 * Returns the number of blocks for which all are cached now, and clears *is_complete if
 * there was no room for some.
 */
int64
rf_prewarm_table(Relation table, Snapshot snapshot, const List *columns,
				 bool *is_complete)
{
	RfCacheView *view = rf_view_create(table, rf_snapshot_horizon(snapshot), columns);
	RfTally tally = {0};
	RfHeapReader reader;
	RfCacheRoute route = {
		.reader = &reader,
		.policy = {.view = view, .ntested = view->ncolumns, .is_forced = true}};
	int64 count = 0;

	rf_heap_reader_begin(&reader, table, snapshot, NULL, 1, &tally);
	(void) rf_view_visit(view);
	rf_policy_admit(&route.policy);
	route.filler = rf_filler_create(&route.policy, &reader, RelationGetDescr(table));

	for (uint64 number = 0; number * RF_RANGE_BLOCKS < reader.route.nblocks; number++)
	{
		CHECK_FOR_INTERRUPTS();
		count += pg_popcount64(prewarm_range(&route, (uint32) number));
	}
	*is_complete &=
		route.policy.wants_values && route.policy.admitted == rf_bits(0, view->ncolumns);

	rf_filler_destroy(route.filler);
	rf_view_destroy(view);
	rf_heap_reader_end(&reader);
	return count;
}

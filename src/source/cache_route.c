/*
 * cache_route.c
 *	  Deciding, a zone at a time, where a scan gets each block's rows.
 *
 * Bounds and values say nothing of a block until it has been found valid; see validity.c.
 * A block for which neither would save anything is not checked, but read.
 */
#include "postgres.h"

#include "source/cache_route.h"

/* If an index leaves fewer of a range's blocks, it has mostly named their rows too. */
#define FEWEST_CHOSEN RF_ZONE_BLOCKS

/* Begins a pass.  A range that is open stays so, as the snapshot is the same. */
void
rf_route_restart(RfCacheRoute *route)
{
	route->claim = route->zone = (RfStretch){0};
	route->was_filled = false;
}

static void
open_range(RfCacheRoute *route, uint32 number, RfBlockSet chosen)
{
	const RfHeapReader *reader = route->reader;
	bool is_first = reader->claimed <= RF_RANGE_BLOCKS;

	rf_view_open(route->policy.view, number);

	/*
	 * Whoever has claimed a range's first block fills it, unless that would hold up a
	 * first row that may be all that is wanted.
	 */
	route->was_filled =
		route->filler != NULL && route->claim.first % RF_RANGE_BLOCKS == 0 &&
		chosen == PG_UINT64_MAX &&
		(route->policy.is_forced ||
		 !(reader->awaits_choice || (is_first && route->request->may_stop_early))) &&
		rf_fill_range(route->filler);
}

/* Do the bounds show that no row of these blocks, which are held, can pass? */
static bool
is_ruled_out(const RfCacheRoute *route, RfBlockSet blocks)
{
	const RfCacheView *view = route->policy.view;
	int zone_number = (int) (route->zone.first % RF_RANGE_BLOCKS) / RF_ZONE_BLOCKS;
	RfZoneColumn columns[RF_CACHE_COLUMNS];
	RfZone zone = {0, columns};

	for (int i = 1; i < route->policy.ntested; i++)
	{
		const RfViewColumn *column = &view->columns[i];

		if (column->part.is_filled && column->ordering != RF_ORDER_NONE &&
			(column->part.covered & blocks) == blocks)
			columns[zone.ncolumns++] = (RfZoneColumn){column->number, column->ordering,
													  &column->part.bounds[zone_number]};
	}
	return zone.ncolumns > 0 && route->source->rules_out(route->source->owner, &zone);
}

/* Returns those of these blocks that are valid, after the slow check if they need it. */
RfBlockSet
rf_route_validate(RfCacheRoute *route, RfBlockSet blocks)
{
	RfCacheView *view = route->policy.view;
	int place;

	rf_foreach_bit(place, blocks & view->unchecked)
	{
		Buffer buffer =
			rf_heap_reader_peek(route->reader, view->number * RF_RANGE_BLOCKS + place);

		LockBuffer(buffer, BUFFER_LOCK_SHARE);
		rf_view_check(view, place,
					  rf_read_page_state(view->table, buffer, &view->map_buffer));
		UnlockReleaseBuffer(buffer);
	}
	return blocks & view->valid;
}

/*
 * Anyone can read the counts of tuples and blocks.  So where rows are hidden, those must
 * not depend on which rows pass a step: no zone is skipped, and no row fetched.
 */
static void
divide_zone(RfCacheRoute *route, RfBlockSet blocks)
{
	RfCacheView *view = route->policy.view;
	bool hides_rows = route->request->hides_rows;
	int ntested = route->policy.ntested;
	RfBlockSet held = blocks & view->state.held;

	if (held != 0 && !hides_rows && is_ruled_out(route, held))
		route->skipped |= rf_route_validate(route, held);
	else
	{
		RfBlockSet tested = held & rf_view_covered(view, 0, ntested);
		RfBlockSet complete = route->request->needs_tuples ?
								  0 :
								  tested & rf_view_covered(view, ntested, view->nplain);

		/* With only the offsets to go by, every row would be fetched. */
		bool may_fetch = ntested > 1 && !route->avoids_fetches && !hides_rows;
		RfBlockSet valid = rf_route_validate(route, may_fetch ? tested : complete);

		route->complete = valid & complete;
		route->partial = valid & ~complete;
	}
	if (route->filler != NULL && !route->was_filled)
		view->debt += pg_popcount64((blocks & ~held) | (blocks & view->stale));
}

/*
 * Moves on to the next zone, or to this process's share of it.  Returns false at the end
 * of the pass, however often it is called then.  The reader must be between two
 * stretches.
 */
bool
rf_route_next_zone(RfCacheRoute *route)
{
	RfStretch *claim = &route->claim;
	RfBlockSet chosen;
	RfBlockSet blocks;
	uint32 number;
	int place;
	int length;

	if (claim->first == claim->end &&
		!rf_heap_reader_claim(route->reader, RF_RANGE_BLOCKS, claim))
		return false;
	CHECK_FOR_INTERRUPTS();
	number = claim->first / RF_RANGE_BLOCKS;
	place = (int) (claim->first % RF_RANGE_BLOCKS);
	chosen = rf_chosen_blocks(&route->reader->choice, number * RF_RANGE_BLOCKS);
	route->skipped = route->complete = route->partial = 0;

	/* The reader passes over the blocks that are not chosen. */
	if (pg_popcount64(chosen) < FEWEST_CHOSEN)
	{
		route->zone = *claim;
		claim->first = claim->end;
		return true;
	}

	if (route->policy.view->number != number)
		open_range(route, number, chosen);
	length =
		(int) Min(claim->end - claim->first, RF_ZONE_BLOCKS - place % RF_ZONE_BLOCKS);
	route->zone = (RfStretch){claim->first, claim->first + length};
	claim->first = route->zone.end;
	blocks = rf_bits(place, place + length);
	if (route->policy.view->range != NULL)
		divide_zone(route, blocks & chosen);
	return true;
}

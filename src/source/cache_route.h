/*
 * cache_route.h
 *	  Deciding, a zone at a time, where a scan gets each block's rows.
 */
#ifndef RF_CACHE_ROUTE_H
#define RF_CACHE_ROUTE_H

#include "batch/batch.h"
#include "source/cache_fill.h"
#include "source/request.h"

typedef struct RfCacheRoute
{
	/* Set by the source */
	const RfBatchSource *source; /* for its test of zones */
	const RfSourceRequest *request;
	RfHeapReader *reader;
	RfPolicy policy;
	RfFiller *filler;	 /* NULL if this pass fills nothing */
	bool avoids_fetches; /* a block with returned columns that are not cached is read */

	RfStretch claim; /* what this process has claimed, from the next zone on */
	bool was_filled; /* the open range, in this pass */

	/* The current zone; blocks that are in none of the sets are read from the heap */
	RfStretch zone; /* what is left of it */
	RfBlockSet skipped;
	RfBlockSet complete; /* all the columns are cached */
	RfBlockSet partial;	 /* those that are tested */
} RfCacheRoute;

extern void rf_route_restart(RfCacheRoute *route);
extern RfBlockSet rf_route_validate(RfCacheRoute *route, RfBlockSet blocks);
extern bool rf_route_next_zone(RfCacheRoute *route);

#endif /* RF_CACHE_ROUTE_H */

/*
 * coverage.c
 *	  Estimating how much of a scan the column cache would serve.
 *
 * The cache learns that blocks have changed only when a scan comes to them, so a count of
 * its own could be far off.  A few ranges get the fast check instead.
 */
#include "postgres.h"

#include "access/xact.h"
#include "storage/bufmgr.h"

#include "base/settings.h"
#include "cache/coverage.h"
#include "cache/view.h"

#define SAMPLED_RANGES 8

static double
sample(RfCacheView *view, BlockNumber nblocks)
{
	uint32 nranges = ((uint64) nblocks + RF_RANGE_BLOCKS - 1) / RF_RANGE_BLOCKS;
	uint32 nsamples = Min(nranges, SAMPLED_RANGES);
	int sampled = 0;
	int covered = 0;

	for (uint32 i = 1; i <= nsamples; i++)
	{
		/* The last range is among them, as that is where a table grows. */
		rf_view_open(view, (uint64) nranges * i / nsamples - 1);
		sampled += (int) Min(nblocks - view->number * RF_RANGE_BLOCKS, RF_RANGE_BLOCKS);
		covered += pg_popcount64(view->valid & rf_view_covered(view, 0, view->ncolumns));
	}
	return (double) covered / Max(sampled, 1);
}

/*
 * The share of a locked table's blocks for which the cache has all of these columns, and
 * needs no heap page to know it.
 */
double
rf_cached_share(Relation table, const List *columns)
{
	RfCacheView *view;
	double share = 0;

	if (!rf_may_use_cache() || rf_table_obstacle(table) != NULL ||
		IsolationIsSerializable() || list_length(columns) >= RF_CACHE_COLUMNS)
		return 0;
	view = rf_view_create(table, InvalidFullTransactionId, columns);
	if (rf_view_visit(view))
		share = sample(view, RelationGetNumberOfBlocks(table));
	rf_view_destroy(view);
	return share;
}

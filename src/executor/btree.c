/*
 * btree.c
 *	  Finding a filter's keys through b-trees.
 *
 * Several dimensions' indexes are intersected row by row, which is known as the star
 * transformation.  Statistics say which indexes are worth reading for the keys that the
 * filters really have.  They may be wrong, so each lookup has a budget, past which it is
 * abandoned.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_statistic.h"
#include "miscadmin.h"
#include "utils/syscache.h"

#include "compat.h"
#include "executor/lookup.h"

/* Rough nanoseconds */
#define DESCENT_COST 1000
#define ENTRY_COST 20
#define NEW_BLOCK_COST 100 /* for the bitmap */

/* Lookups must promise to bring the scan's cost down to this share. */
#define WORTHWHILE_SHARE 0.8

/* The share of the scan's cost that any lookup may spend. */
#define GAMBLE_SHARE 0.04

/* Entries that are read to see how they lie, if that costs at most this share. */
#define SAMPLE_ENTRIES 128
#define SAMPLE_SHARE 0.01

typedef struct Candidate
{
	const RfLookup *lookup;
	double share; /* of the rows that it is expected to find */
	double blocks;
	double jumps; /* from one of those blocks to the next */
	double cost;
} Candidate;

/* The blocks that so many of the rows are in, if they lie anywhere. */
static double
scattered_blocks(const RfSearch *search, double share)
{
	return search->nblocks * -expm1(-share * search->nrows / search->nblocks);
}

/*
 * The blocks per row, for the first key.  Statistics do not show that rows with one key
 * come in clumps, as the lines of an order do.
 */
static double
sample_scatter(const RfSearch *search, const RfLookup *lookup)
{
	BlockNumber last_block = InvalidBlockNumber;
	int entries = 0;
	int blocks = 0;
	IndexScanDesc scan;
	ScanKeyData key;
	ItemPointer tid;

	if (DESCENT_COST + SAMPLE_ENTRIES * ENTRY_COST >
			search->blocks_left * search->block_cost * SAMPLE_SHARE ||
		lookup->list->nrows == 0 ||
		!rf_lookup_scan_key(lookup, BTEqualStrategyNumber, &key))
		return 1;

	key.sk_argument = lookup->list->values[lookup->column];
	scan = index_beginscan(search->table, lookup->index, search->snapshot, NULL, 1, 0);
	index_rescan(scan, &key, 1, NULL, 0);
	for (; entries < SAMPLE_ENTRIES &&
		   (tid = index_getnext_tid(scan, ForwardScanDirection)) != NULL;
		 entries++)
	{
		blocks += ItemPointerGetBlockNumber(tid) != last_block;
		last_block = ItemPointerGetBlockNumber(tid);
	}
	index_endscan(scan);
	return (blocks + 1.0) / (entries + 1);
}

/* Without statistics this hopes for the best, and leaves the rest to the budget. */
static Candidate *
estimate(const RfSearch *search, const RfLookup *lookup)
{
	Candidate *candidate = palloc0(sizeof(Candidate));
	HeapTuple tuple = SearchSysCache3(
		STATRELATTINH, ObjectIdGetDatum(RelationGetRelid(search->table)),
		Int16GetDatum(lookup->index->rd_index->indkey.values[0]), BoolGetDatum(false));
	double distinct = search->nrows;
	double ordered = 0;
	AttStatsSlot slot;

	if (HeapTupleIsValid(tuple))
	{
		distinct = ((Form_pg_statistic) GETSTRUCT(tuple))->stadistinct;
		distinct = distinct > 0 ? distinct : -distinct * search->nrows;
		if (get_attstatsslot(&slot, tuple, STATISTIC_KIND_CORRELATION, InvalidOid,
							 ATTSTATSSLOT_NUMBERS))
			ordered = slot.numbers[0] * slot.numbers[0];
		ReleaseSysCache(tuple);
	}

	candidate->lookup = lookup;
	candidate->share = Min(lookup->list->nrows / Max(distinct, 1), 1);
	candidate->jumps =
		(1 - ordered) *
		scattered_blocks(search, candidate->share * sample_scatter(search, lookup));
	candidate->blocks = ordered * candidate->share * search->nblocks + candidate->jumps;
	candidate->cost = (double) lookup->list->nrows * DESCENT_COST +
					  candidate->share * search->nrows * ENTRY_COST +
					  candidate->blocks * NEW_BLOCK_COST;
	return candidate;
}

static int
compare_costs(const ListCell *a, const ListCell *b)
{
	double first = ((const Candidate *) lfirst(a))->cost;
	double second = ((const Candidate *) lfirst(b))->cost;

	return (first > second) - (first < second);
}

/* How many of the candidates, from the cheapest on, it is best to read. */
static int
choose_count(const RfSearch *search, const List *candidates)
{
	double best = search->blocks_left * search->block_cost * WORTHWHILE_SHARE;
	double blocks = search->blocks_left;
	double share = search->blocks_left / search->nblocks;
	double jumps = search->blocks_left;
	double cost = 0;
	int count = 0;
	ListCell *cell;

	foreach(cell, candidates)
	{
		const Candidate *candidate = lfirst(cell);
		double total;

		cost += candidate->cost;
		share *= candidate->share;
		blocks = Min(Min(blocks, candidate->blocks), scattered_blocks(search, share));
		jumps = Min(Min(jumps, candidate->jumps), blocks);
		total = cost + blocks * search->block_cost + jumps * search->jump_cost;
		if (total < best)
		{
			best = total;
			count = foreach_current_index(cell) + 1;
		}
	}
	return count;
}

/* Every index points to the root of a HOT chain, so their findings can be intersected. */
static void
look_up(RfSearch *search, const Candidate *candidate, double budget)
{
	const RfLookup *lookup = candidate->lookup;
	BlockNumber last_block = InvalidBlockNumber;
	TIDBitmap *found;
	IndexScanDesc scan;
	ScanKeyData key;
	Datum *values;
	int nvalues;

	budget -= (double) lookup->list->nrows * DESCENT_COST;
	if (budget < 0 || !rf_lookup_scan_key(lookup, BTEqualStrategyNumber, &key))
		return;

	values = rf_keylist_column(lookup->list, lookup->column, &nvalues);
	found = rf_lookup_bitmap();
	scan = index_beginscan(search->table, lookup->index, search->snapshot, NULL, 1, 0);
	for (int i = 0; i < nvalues && budget >= 0; i++)
	{
		ItemPointer tid;

		key.sk_argument = values[i];
		index_rescan(scan, &key, 1, NULL, 0);
		while (budget >= 0 &&
			   (tid = index_getnext_tid(scan, ForwardScanDirection)) != NULL)
		{
			CHECK_FOR_INTERRUPTS();
			tbm_add_tuples(found, tid, 1, false);
			budget -= ENTRY_COST;
			if (ItemPointerGetBlockNumber(tid) != last_block)
				budget -= NEW_BLOCK_COST;
			last_block = ItemPointerGetBlockNumber(tid);
		}
	}
	index_endscan(scan);

	if (budget >= 0)
		rf_search_narrow(search, lookup, found, candidate->blocks);
	else
		tbm_free(found);
}

/* Has a candidate the same key column?  A second index on it would find the same rows. */
static bool
is_covered(const List *candidates, const RfLookup *lookup)
{
	ListCell *cell;

	foreach(cell, candidates)
	{
		const RfLookup *other = ((const Candidate *) lfirst(cell))->lookup;

		if (other->probe == lookup->probe && other->column == lookup->column)
			return true;
	}
	return false;
}

void
rf_search_btree(RfSearch *search, const List *lookups)
{
	double gamble = search->blocks_left * search->block_cost * GAMBLE_SHARE;
	List *candidates = NIL;
	ListCell *cell;

	foreach(cell, lookups)
	{
		const RfLookup *lookup = lfirst(cell);

		if (lookup->list->complete && !is_covered(candidates, lookup))
			candidates = lappend(candidates, estimate(search, lookup));
	}

	list_sort(candidates, compare_costs);
	foreach(cell, list_truncate(candidates, choose_count(search, candidates)))
	{
		const Candidate *candidate = lfirst(cell);

		look_up(search, candidate, 2 * candidate->cost + gamble);
	}
}

/*
 * btree.c
 *	  Finding a filter's keys through b-trees, and through hash indexes in the same way.
 *
 * Several dimensions' indexes are intersected row by row, which is known as the star
 * transformation.  Statistics do not show how many rows these very keys have, nor that
 * they come in clumps.  So each index is read a little, and then further in growing
 * steps, for as long as what it has found promises to pay for the rest.
 */
#include "postgres.h"

#include <math.h>

#include "access/hash.h"
#include "catalog/pg_am.h"

#include "base/costs.h"
#include "skip/btree.h"

/* Lookups must promise to bring the scan's cost down to this share. */
#define WORTHWHILE_SHARE 0.8

/* The share of the scan's cost that may go on a first look at an index. */
#define SAMPLE_SHARE 0.01

/* One pass over the entries that an index has for a filter's keys, or for its ranges. */
typedef struct Walk
{
	const RfLookup *lookup;
	const Datum *keys;
	int nkeys;
	int width; /* the values of each: 1, or 2 for a range */
	ScanKeyData scan_keys[2];
	IndexScanDesc scan;

	int keys_done;
	bool in_key; /* some entries of the next key have been read */
	BlockNumber last_block;
	TIDBitmap *found;
	RfExtent seen; /* in which a block counts again for each key */

	/* What the whole is expected to find, and the cost of getting there from here */
	RfExtent expected;
	double cost_left;
} Walk;

static double
spent(const Walk *walk)
{
	return rf_index_cost(walk->keys_done + walk->in_key, walk->seen.rows,
						 walk->seen.blocks);
}

static bool
is_finished(const Walk *walk)
{
	return walk->keys_done == walk->nkeys;
}

/* Counts each block once, supposing that a key's jumps land anywhere. */
static RfExtent
merge_blocks(const RfSearch *search, RfExtent seen, int nkeys)
{
	double hit_by_key = Min(seen.jumps / nkeys / search->nblocks, 1);
	double landings = search->nblocks * (1 - pow(1 - hit_by_key, nkeys));
	double blocks = Min(seen.blocks - seen.jumps + landings, search->nblocks);

	return (RfExtent){.rows = Min(seen.rows, search->nrows),
					  .blocks = blocks,
					  .jumps = Min(landings, blocks)};
}

/* A key that is under way is taken to be half done. */
static void
extrapolate(const RfSearch *search, Walk *walk)
{
	double factor = walk->nkeys / (walk->keys_done + 0.5 * walk->in_key);
	RfExtent all = {walk->seen.rows * factor, walk->seen.blocks * factor,
					walk->seen.jumps * factor};

	Assert(walk->keys_done > 0 || walk->in_key);
	walk->expected = merge_blocks(search, all, walk->nkeys);
	walk->cost_left = rf_index_cost(walk->nkeys, all.rows, all.blocks) - spent(walk);
}

static void
add_entry(Walk *walk, ItemPointer tid)
{
	BlockNumber block = ItemPointerGetBlockNumber(tid);

	tbm_add_tuples(walk->found, tid, 1, false);
	walk->seen.rows++;
	walk->seen.blocks += block != walk->last_block;
	walk->seen.jumps += block != walk->last_block && block != walk->last_block + 1;
	walk->last_block = block;
}

/* Reads on until the walk is finished, or has cost this much more. */
static void
advance(const RfSearch *search, Walk *walk, double budget)
{
	budget += spent(walk) + RF_DESCENT_COST;
	while (!is_finished(walk) && spent(walk) <= budget)
	{
		ItemPointer tid;

		CHECK_FOR_INTERRUPTS();
		if (!walk->in_key)
		{
			for (int i = 0; i < walk->width; i++)
				walk->scan_keys[i].sk_argument =
					walk->keys[walk->keys_done * walk->width + i];
			index_rescan(walk->scan, walk->scan_keys, walk->width, NULL, 0);
		}
		tid = index_getnext_tid(walk->scan, ForwardScanDirection);
		walk->in_key = tid != NULL;
		if (tid != NULL)
			add_entry(walk, tid);
		else
			walk->keys_done++;
	}
	extrapolate(search, walk);
}

/* Returns NULL if the index cannot be asked, or the keys are too many to bother. */
static Walk *
begin_walk(const RfSearch *search, const RfLookup *lookup)
{
	StrategyNumber equal = lookup->index->rd_rel->relam == HASH_AM_OID ?
							   HTEqualStrategyNumber :
							   BTEqualStrategyNumber;
	Walk *walk = palloc0(sizeof(Walk));

	walk->width = lookup->list->has_ranges ? 2 : 1;
	walk->nkeys = lookup->list->nrows / walk->width;
	walk->keys = lookup->list->values;
	if (walk->nkeys == 0 ||
		(double) walk->nkeys * RF_DESCENT_COST > rf_extent_cost(search, search->left))
		return NULL;

	if (lookup->list->complete && rf_lookup_scan_key(lookup, equal, walk->scan_keys))
		walk->keys =
			rf_registry_column(lookup->probe->entry, lookup->column, &walk->nkeys);
	else if (walk->width == 1 || !rf_lookup_range_keys(lookup, walk->scan_keys))
		return NULL;

	walk->lookup = lookup;
	walk->last_block = MaxBlockNumber;
	walk->found = rf_lookup_bitmap();
	walk->scan = index_beginscan(search->table, lookup->index, search->snapshot, NULL,
								 walk->width, 0);
	return walk;
}

/*
 * Every index points to the root of a HOT chain, so the findings of one that has been
 * read to the end can be intersected with the others'.
 */
static void
end_walk(RfSearch *search, Walk *walk)
{
	index_endscan(walk->scan);
	if (!is_finished(walk))
	{
		tbm_free(walk->found);
		return;
	}
	walk->lookup->probe->index = RelationGetRelid(walk->lookup->index);
	rf_search_narrow(search, walk->found, walk->expected);
}

/*
 * Takes a first look.  If PostgreSQL's own plan would have made these lookups, the first
 * few keys are no reason to scan the table instead: we go on until the rows already found
 * would have cost that plan as much as the scan.
 */
static void
sample(const RfSearch *search, Walk *walk)
{
	double scan_cost = rf_extent_cost(search, search->left);

	do
		advance(search, walk, scan_cost * SAMPLE_SHARE);
	while (walk->lookup->probe->use->replaces_loop && !is_finished(walk) &&
		   spent(walk) + walk->seen.blocks * (RF_BLOCK_COST + RF_JUMP_COST) +
				   walk->seen.rows * RF_FETCH_COST <
			   scan_cost);
}

static int
compare_costs(const ListCell *a, const ListCell *b)
{
	double first = ((const Walk *) lfirst(a))->cost_left;
	double second = ((const Walk *) lfirst(b))->cost_left;

	return (first > second) - (first < second);
}

/*
 * The walk to go on with, or NULL.  It is the cheapest of a set that promises to pay, in
 * which each makes what is left of the table cheaper to read.
 */
static Walk *
next_walk(const RfSearch *search, List *walks)
{
	double goal = rf_extent_cost(search, search->left) * WORTHWHILE_SHARE;
	ListCell *first;
	ListCell *cell;

	list_sort(walks, compare_costs);
	foreach(first, walks)
	{
		RfExtent left = search->left;
		double cost = 0;

		for_each_from(cell, walks, foreach_current_index(first))
		{
			const Walk *walk = lfirst(cell);

			if (walk->expected.rows > search->nrows * WORTHWHILE_SHARE)
				break;
			cost += walk->cost_left;
			left = rf_extent_intersect(search, left, walk->expected);
			if (cost + rf_extent_cost(search, left) < goal)
				return lfirst(first);
		}
	}
	return NULL;
}

/* Narrows the search by those of these b-tree and hash indexes that pay. */
void
rf_search_btree(RfSearch *search, const List *lookups)
{
	List *walks = NIL;
	Walk *walk;
	ListCell *cell;

	foreach(cell, lookups)
	{
		if ((walk = begin_walk(search, lfirst(cell))) == NULL)
			continue;
		sample(search, walk);
		if (is_finished(walk))
			end_walk(search, walk);
		else
			walks = lappend(walks, walk);
	}

	while ((walk = next_walk(search, walks)) != NULL)
	{
		advance(search, walk, spent(walk));
		if (!is_finished(walk))
			continue;
		end_walk(search, walk);
		walks = list_delete_ptr(walks, walk);
	}

	foreach(cell, walks)
		end_walk(search, lfirst(cell));
}

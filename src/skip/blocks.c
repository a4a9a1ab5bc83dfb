/*
 * blocks.c
 *	  Choosing the blocks and rows of a table that can hold a filter's keys.
 *
 * The planner names the indexes that may be used, and they are weighed at run time, when
 * the keys are known.  They only rule rows out: the others are filtered as in any scan.
 * The table scan has begun by then, and has taken its predicate lock.
 */
#include "postgres.h"

#include <limits.h>

#include "catalog/pg_am.h"
#include "utils/memutils.h"

#include "base/costs.h"
#include "skip/blocks.h"
#include "skip/brin.h"
#include "skip/btree.h"

/* For a table that has never been counted */
#define GUESSED_ROWS_PER_BLOCK 50

/* Reading fewer blocks costs less than opening an index. */
#define FEWEST_BLOCKS 8

/*
 * What it costs to filter a row without an index.  A scan that has replaced lookups must
 * be cheaper than those even at its worst.
 */
static double
row_cost(const RfProbe *probes, int nprobes)
{
	double test_cost = RF_TEST_COST;
	int key_cost = INT_MAX;

	for (int i = 0; i < nprobes; i++)
	{
		if (probes[i].use->arguments == NIL || i == 0)
			key_cost = Min(key_cost, probes[i].use->key_cost);
		if (probes[i].use->replaces_loop)
			test_cost = RF_COLD_TEST_COST;
	}
	return test_cost + key_cost;
}

static void
begin_search(RfSearch *search, TableScanDesc scan, BlockNumber nblocks,
			 double filtering_cost, double cached_share, int nprocesses)
{
	Form_pg_class class = scan->rs_rd->rd_rel;
	double density = class->reltuples > 0 && class->relpages > 0 ?
						 class->reltuples / (double) class->relpages :
						 GUESSED_ROWS_PER_BLOCK;
	double block_cost =
		(1 - cached_share) * (rf_block_cost(nblocks) + filtering_cost * density) +
		cached_share * RF_CACHED_TEST_COST * density;

	*search = (RfSearch){.table = scan->rs_rd,
						 .snapshot = scan->rs_snapshot,
						 .nblocks = nblocks,
						 .nrows = nblocks * density,
						 .nprocesses = nprocesses,
						 .row_cost = filtering_cost,
						 .block_cost = block_cost / nprocesses,
						 .left = {.rows = nblocks * density, .blocks = nblocks}};
}

/*
 * To be called whenever the scan starts.  The last choice is kept for as long as the
 * filters that it was made from.  The column cache has this share of the blocks.
 */
void
rf_restart_choice(RfBlockChoice *choice, TableScanDesc scan, BlockNumber nblocks,
				  RfProbe *probes, int nprobes, double cached_share, int nprocesses)
{
	bool holds = choice->search.table != NULL && choice->search.nblocks == nblocks;

	for (RfProbe *probe = probes; probe < probes + nprobes; probe++)
		holds &= probe->looked_up == 0 ||
				 (probe->filter != NULL && probe->looked_up == probe->entry->generation);
	if (holds)
		return;

	for (RfProbe *probe = probes; probe < probes + nprobes; probe++)
		probe->looked_up = 0;
	if (choice->context != NULL)
		MemoryContextReset(choice->context);
	choice->blocks = NULL;
	choice->iterator = NULL;
	begin_search(&choice->search, scan, nblocks, row_cost(probes, nprobes), cached_share,
				 nprocesses);
}

static bool
can_look_up(const RfProbe *probe)
{
	return probe->use->indexes != NIL && rf_probe_may_use_keys(probe);
}

/* Is there a filter whose indexes have not been weighed yet? */
bool
rf_can_narrow_choice(const RfProbe *probes, int nprobes)
{
	for (int i = 0; i < nprobes; i++)
		if (can_look_up(&probes[i]) && probes[i].looked_up == 0)
			return true;
	return false;
}

/* Adds an RfLookup for each index of a probe that can be opened. */
static List *
open_lookups(List *lookups, const RfSearch *search, RfProbe *probe)
{
	const RfKeyList *list = rf_registry_keys(probe->entry);
	ListCell *cell;

	foreach(cell, list != NULL ? probe->use->indexes : NIL)
	{
		const RfIndexSpec *spec = lfirst(cell);
		Relation index = rf_lookup_open_index(search, spec->index);
		RfLookup *lookup;

		if (index == NULL)
			continue;
		lookup = palloc(sizeof(RfLookup));
		*lookup = (RfLookup){probe, list, spec->column, index, spec->index_column};
		lookups = lappend(lookups, lookup);
	}
	return lookups;
}

static void
search_indexes(RfSearch *search, const List *lookups)
{
	List *brin = NIL;
	List *others = NIL;
	ListCell *cell;

	foreach(cell, lookups)
		if (((RfLookup *) lfirst(cell))->index->rd_rel->relam == BRIN_AM_OID)
			brin = lappend(brin, lfirst(cell));
		else
			others = lappend(others, lfirst(cell));

	rf_search_brin(search, brin);
	rf_search_btree(search, others);

	foreach(cell, lookups)
		index_close(((RfLookup *) lfirst(cell))->index, AccessShareLock);
}

/*
 * Looks up each of a probe's alternatives, and narrows the search to all that they find.
 * Each has to pay within its share of the scan's cost.
 */
static void
search_alternatives(RfSearch *search, RfProbe *first)
{
	TIDBitmap *found = rf_lookup_bitmap();
	RfExtent extent = {0};
	int count = 0;

	for (const RfProbe *probe = first; probe != NULL; probe = probe->alternative)
		count++;
	for (RfProbe *probe = first; probe != NULL; probe = probe->alternative)
	{
		RfSearch own = *search;

		if (probe->filter->kind == RF_FILTER_EMPTY)
			continue;
		own.found = NULL;
		own.left = (RfExtent){.rows = search->nrows, .blocks = search->nblocks};
		own.block_cost =
			rf_extent_cost(search, search->left) / Max(search->nblocks, 1) / count;
		search_indexes(&own, open_lookups(NIL, &own, probe));
		if (own.found == NULL)
		{
			for (probe = first; probe != NULL; probe = probe->alternative)
				probe->index = InvalidOid;
			tbm_free(found);
			return;
		}
		tbm_union(found, own.found);
		tbm_free(own.found);
		extent = (RfExtent){Min(extent.rows + own.left.rows, search->nrows),
							Min(extent.blocks + own.left.blocks, search->nblocks),
							extent.jumps + own.left.jumps};
	}
	rf_search_narrow(search, found, extent);
}

/* One more member, beyond the last block, sizes the set and keeps it from being NULL. */
static Bitmapset *
list_blocks(TIDBitmap *found, BlockNumber nblocks)
{
	TBMPrivateIterator *iterator = tbm_begin_private_iterate(found);
	Bitmapset *blocks = bms_make_singleton((int) nblocks);

	for (BlockNumber block; (block = rf_tbm_next_block(iterator, NULL, NULL)) < nblocks;)
		blocks = bms_add_member(blocks, (int) block);
	tbm_end_private_iterate(iterator);
	return blocks;
}

static void
end_iteration(RfBlockChoice *choice)
{
	if (choice->iterator != NULL)
		tbm_end_private_iterate(choice->iterator);
	choice->iterator = NULL;
}

/*
 * Looks up the filters that have arrived since the last call, where that pays.  One that
 * did not pay by itself is weighed again, since it may together with the new ones.
 */
void
rf_narrow_choice(RfBlockChoice *choice, RfProbe *probes, int nprobes)
{
	RfSearch *search = &choice->search;
	List *lookups = NIL;
	MemoryContext old;

	Assert(search->table != NULL);
	if (choice->context == NULL)
		choice->context = AllocSetContextCreate(
			CurrentMemoryContext, "runtime filter blocks", ALLOCSET_DEFAULT_SIZES);
	old = MemoryContextSwitchTo(choice->context);

	end_iteration(choice);
	for (RfProbe *probe = probes; probe < probes + nprobes; probe++)
	{
		if (!can_look_up(probe) || (probe->looked_up != 0 && search->found != NULL))
			continue;
		probe->looked_up = probe->entry->generation;
		if (search->nblocks < FEWEST_BLOCKS || search->nblocks >= INT_MAX)
			continue;
		if (probe->alternative != NULL)
			search_alternatives(search, probe);
		else
			lookups = open_lookups(lookups, search, probe);
	}

	search_indexes(search, lookups);
	if (search->found != NULL)
	{
		bms_free(choice->blocks);
		choice->blocks = list_blocks(search->found, (BlockNumber) search->nblocks);
	}
	MemoryContextSwitchTo(old);
}

/*
 * One bit for each of the 64 blocks from a multiple of that on, which says whether it is
 * chosen.  Those beyond the table's end are.
 */
uint64
rf_chosen_blocks(const RfBlockChoice *choice, BlockNumber first)
{
	double left = choice->search.nblocks - first;
	uint64 chosen = left < 64 ? PG_UINT64_MAX << (int) left : 0;

	if (choice->blocks == NULL)
		return PG_UINT64_MAX;
	for (int bit = 0; bit < Min(left, 64); bit += BITS_PER_BITMAPWORD)
		chosen |= (uint64) choice->blocks->words[(first + bit) / BITS_PER_BITMAPWORD]
				  << bit;
	return chosen;
}

/*
 * The roots of those HOT chains in a block that an index has led to.  Returns how many
 * they are, or 0 if the whole block should be read.  Blocks are best asked for in order.
 */
int
rf_chosen_rows(RfBlockChoice *choice, BlockNumber block, const OffsetNumber **offsets)
{
	const RfSearch *search = &choice->search;

	if (choice->blocks == NULL)
		return 0;

	if (choice->iterator == NULL || block < choice->asked_block)
	{
		MemoryContext old = MemoryContextSwitchTo(choice->context);

		end_iteration(choice);
		choice->iterator = tbm_begin_private_iterate(search->found);
		MemoryContextSwitchTo(old);
		choice->next_block =
			rf_tbm_next_block(choice->iterator, choice->offsets, &choice->noffsets);
	}
	while (choice->next_block < block)
		choice->next_block =
			rf_tbm_next_block(choice->iterator, choice->offsets, &choice->noffsets);
	choice->asked_block = block;

	*offsets = choice->offsets;
	if (choice->next_block != block ||
		choice->noffsets * RF_FETCH_COST >
			search->nrows / search->nblocks * search->row_cost + RF_FETCH_COST)
		return 0;
	return choice->noffsets;
}

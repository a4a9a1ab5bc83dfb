/*
 * blocks.c
 *	  Choosing the blocks of a table that can hold a filter's keys.
 *
 * Indexes are found and weighed at run time, when the keys are known, so a cached plan
 * depends on none of them.  They only rule out blocks: the others are read and filtered
 * as in any scan.  The table scan has begun by then, and has taken its predicate lock.
 */
#include "postgres.h"

#include <limits.h>

#include "access/transam.h"
#include "catalog/pg_am.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "executor/blocks.h"
#include "executor/lookup.h"

/* Rough nanoseconds in a filtered scan of cached blocks */
#define BLOCK_COST 200
#define ROW_COST 5
#define JUMP_COST 1000

/* For a table that has never been counted */
#define GUESSED_ROWS_PER_BLOCK 50

/* Reading fewer blocks costs less than opening an index. */
#define FEWEST_BLOCKS 8

/* Prepares "index column <strategy> key"; returns false if the index has no such test. */
bool
rf_lookup_scan_key(const RfLookup *lookup, StrategyNumber strategy, ScanKey key)
{
	Relation index = lookup->index;
	int k = lookup->index_column;
	Oid type = lookup->list->columns[lookup->column].key.type;
	Oid opno = get_opfamily_member(index->rd_opfamily[k], index->rd_opcintype[k], type,
								   (int16) strategy);

	if (OidIsValid(opno))
		ScanKeyEntryInitialize(key, 0, (AttrNumber) (k + 1), strategy, type,
							   index->rd_indcollation[k], get_opcode(opno), 0);
	return OidIsValid(opno);
}

TIDBitmap *
rf_lookup_bitmap(void)
{
	return tbm_create(work_mem * (Size) 1024, NULL);
}

/* Takes what a lookup has found, which lies in about so many blocks. */
void
rf_search_narrow(RfSearch *search, const RfLookup *lookup, TIDBitmap *found,
				 double nblocks)
{
	lookup->probe->index = RelationGetRelid(lookup->index);
	search->blocks_left = Min(search->blocks_left, nblocks);
	if (search->found == NULL)
	{
		search->found = found;
		return;
	}
	tbm_intersect(search->found, found);
	tbm_free(found);
}

/* Does it list every row that we can see?  These are the planner's conditions. */
static bool
index_is_usable(Relation index)
{
	return index->rd_index->indisvalid && RelationGetIndexPredicate(index) == NIL &&
		   (!index->rd_index->indcheckxmin ||
			TransactionIdPrecedes(HeapTupleHeaderGetXmin(index->rd_indextuple->t_data),
								  TransactionXmin));
}

static List *
add_lookups(List *lookups, Relation index, int ncolumns, RfProbe *probe)
{
	const RfUseSpec *use = probe->use;
	const RfKeyList *list = rf_registry_keys(probe->entry);

	for (int k = 0; k < ncolumns && list != NULL; k++)
		for (int i = 0; i < use->ncolumns; i++)
			if (castNode(Var, use->columns[i].expr)->varattno ==
					index->rd_index->indkey.values[k] &&
				rf_key_fits_opfamily(&use->columns[i].key, index->rd_opfamily[k],
									 index->rd_indcollation[k]))
			{
				RfLookup *lookup = palloc(sizeof(RfLookup));

				*lookup = (RfLookup){probe, list, i, index, k};
				lookups = lappend(lookups, lookup);
			}
	return lookups;
}

static void
search_indexes(RfSearch *search, const List *probes)
{
	List *opened = NIL;
	List *brin = NIL;
	List *btree = NIL;
	ListCell *cell;
	ListCell *probe;

	foreach(cell, RelationGetIndexList(search->table))
	{
		Relation index;

		/* A sequential scan would not wait for REINDEX, so neither do we. */
		if (!ConditionalLockRelationOid(lfirst_oid(cell), AccessShareLock))
			continue;
		index = index_open(lfirst_oid(cell), NoLock);
		opened = lappend(opened, index);
		if (!index_is_usable(index))
			continue;

		foreach(probe, probes)
			if (index->rd_rel->relam == BRIN_AM_OID)
				brin =
					add_lookups(brin, index, index->rd_index->indnkeyatts, lfirst(probe));
			else if (index->rd_rel->relam == BTREE_AM_OID)
				btree = add_lookups(btree, index, 1, lfirst(probe));
	}

	rf_search_brin(search, brin);
	rf_search_btree(search, btree);

	foreach(cell, opened)
		index_close(lfirst(cell), NoLock);
}

/* One more member, beyond the last block, sizes the set and keeps it from being NULL. */
static Bitmapset *
list_blocks(TIDBitmap *found, BlockNumber nblocks)
{
	TBMPrivateIterator *iterator = tbm_begin_private_iterate(found);
	Bitmapset *blocks = bms_make_singleton((int) nblocks);

	for (BlockNumber block; (block = rf_tbm_next_block(iterator)) < nblocks;)
		blocks = bms_add_member(blocks, (int) block);
	tbm_end_private_iterate(iterator);
	return blocks;
}

static Bitmapset *
find_blocks(HeapScanDesc scan, const List *probes, int nprocesses)
{
	Form_pg_class class = scan->rs_base.rs_rd->rd_rel;
	double density = class->reltuples > 0 && class->relpages > 0 ?
						 class->reltuples / (double) class->relpages :
						 GUESSED_ROWS_PER_BLOCK;

	/* The processes share the scan, but each has to make the lookups for itself. */
	RfSearch search = {.table = scan->rs_base.rs_rd,
					   .snapshot = scan->rs_base.rs_snapshot,
					   .nblocks = scan->rs_nblocks,
					   .nrows = scan->rs_nblocks * density,
					   .block_cost = (BLOCK_COST + ROW_COST * density) / nprocesses,
					   .jump_cost = (double) JUMP_COST / nprocesses,
					   .blocks_left = scan->rs_nblocks};
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "runtime filter lookups", ALLOCSET_DEFAULT_SIZES);
	MemoryContext old = MemoryContextSwitchTo(scratch);
	Bitmapset *blocks;

	search_indexes(&search, probes);
	MemoryContextSwitchTo(old);
	blocks = search.found != NULL ? list_blocks(search.found, scan->rs_nblocks) : NULL;
	MemoryContextDelete(scratch);
	return blocks;
}

static bool
can_skip_blocks(const RfProbe *probe)
{
	return probe->use->skip_blocks && rf_probe_may_use_keys(probe);
}

/* The blocks to read, or NULL to read them all. */
const Bitmapset *
rf_choose_blocks(RfBlockChoice *choice, HeapScanDesc scan, RfProbe *probes, int nprobes,
				 int nprocesses)
{
	uint64 generations = rf_probe_generations(probes, nprobes);
	bool wanted = false;
	List *usable = NIL;
	MemoryContext old;

	for (int i = 0; i < nprobes; i++)
		wanted |= can_skip_blocks(&probes[i]);
	if (!wanted || scan->rs_nblocks < FEWEST_BLOCKS || scan->rs_nblocks >= INT_MAX)
		return NULL;
	if (generations == choice->generations && scan->rs_nblocks == choice->nblocks)
		return choice->blocks;

	if (choice->context == NULL)
		choice->context = AllocSetContextCreate(
			CurrentMemoryContext, "runtime filter blocks", ALLOCSET_SMALL_SIZES);
	MemoryContextReset(choice->context);
	old = MemoryContextSwitchTo(choice->context);

	for (int i = 0; i < nprobes; i++)
		if (can_skip_blocks(&probes[i]))
			usable = lappend(usable, &probes[i]);
	choice->blocks = find_blocks(scan, usable, nprocesses);
	choice->generations = generations;
	choice->nblocks = scan->rs_nblocks;

	MemoryContextSwitchTo(old);
	return choice->blocks;
}

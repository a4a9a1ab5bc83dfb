/*
 * lookup.c
 *	  What lookups in all kinds of index have in common.
 */
#include "postgres.h"

#include <math.h>

#include "access/xact.h"
#include "catalog/catalog.h"
#include "storage/lmgr.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "base/costs.h"
#include "base/internals/index_scan.h"
#include "skip/lookup.h"

/* Was this version of a catalog row made before the snapshot was taken? */
bool
rf_row_precedes_snapshot(HeapTuple row, Snapshot snapshot)
{
	TransactionId xmin = HeapTupleHeaderGetXmin(row->t_data);

	if (TransactionIdIsCurrentTransactionId(xmin))
		return HeapTupleHeaderGetCmin(row->t_data) < snapshot->curcid;
	return !XidInMVCCSnapshot(xmin, snapshot);
}

/*
 * Does the index exist, and list every row of the table that the snapshot sees?
 *
 * The planner's conditions are tested again, because the plan may be older or newer than
 * the snapshot.  They are not enough on a standby: an index is built from the rows that
 * snapshots on the primary can see.  So it must also be older than the snapshot, which
 * goes for its storage too, as REINDEX changes only pg_class.
 */
static bool
index_covers_snapshot(const RfSearch *search, Oid index)
{
	HeapTuple index_row = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));
	HeapTuple class_row = SearchSysCache1(RELOID, ObjectIdGetDatum(index));
	bool covers = HeapTupleIsValid(index_row) && HeapTupleIsValid(class_row);

	if (covers)
	{
		Form_pg_index form = (Form_pg_index) GETSTRUCT(index_row);

		covers = form->indrelid == RelationGetRelid(search->table) && form->indisvalid &&
				 (!form->indcheckxmin ||
				  TransactionIdPrecedes(HeapTupleHeaderGetXmin(index_row->t_data),
										TransactionXmin)) &&
				 rf_row_precedes_snapshot(index_row, search->snapshot) &&
				 rf_row_precedes_snapshot(class_row, search->snapshot);
	}
	if (HeapTupleIsValid(index_row))
		ReleaseSysCache(index_row);
	if (HeapTupleIsValid(class_row))
		ReleaseSysCache(class_row);
	return covers;
}

/*
 * Opens an index that the planner has approved, or returns NULL if it is gone, busy or in
 * any doubt.  The caller releases the AccessShareLock as soon as its lookups are done: a
 * sequential scan would hold up no DROP INDEX CONCURRENTLY, nor its replay on a standby.
 */
Relation
rf_lookup_open_index(const RfSearch *search, Oid index)
{
	/* Nor would it wait for REINDEX. */
	if ((IgnoreSystemIndexes && IsSystemRelation(search->table)) ||
		!ConditionalLockRelationOid(index, AccessShareLock))
		return NULL;
	if (index_covers_snapshot(search, index))
		return index_open(index, NoLock);
	UnlockRelationOid(index, AccessShareLock);
	return NULL;
}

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

/* The same for two keys, "at least" and "at most", in the order of the list's values. */
bool
rf_lookup_range_keys(const RfLookup *lookup, ScanKey keys)
{
	return rf_keylist_is_ordered_as(
			   &lookup->list->columns[lookup->column],
			   lookup->index->rd_opfamily[lookup->index_column],
			   lookup->index->rd_indcollation[lookup->index_column]) &&
		   rf_lookup_scan_key(lookup, BTGreaterEqualStrategyNumber, &keys[0]) &&
		   rf_lookup_scan_key(lookup, BTLessEqualStrategyNumber, &keys[1]);
}

/* The key list of a probe that sits above an index scan, if that may be given it. */
const RfKeyList *
rf_keys_for_index_scan(const RfProbe *probe)
{
	/* Such a transaction would take other predicate locks than planned. */
	if (probe->filter == NULL || probe->use->most_index_keys == 0 ||
		IsolationIsSerializable())
		return NULL;
	return rf_registry_keys(probe->entry);
}

/* The lookup of such a list in the scan's own index; false if it has not opened that. */
bool
rf_describe_lookup(PlanState *scan, RfProbe *probe, const RfKeyList *list,
				   RfLookup *lookup)
{
	RfIndexRange range = {0};

	(void) rf_describe_index_scan(scan, &range);
	*lookup =
		(RfLookup){probe, list, ((RfIndexSpec *) linitial(probe->use->indexes))->column,
				   range.index};
	return range.index != NULL;
}

/* An empty bitmap, which turns lossy rather than outgrow work_mem. */
TIDBitmap *
rf_lookup_bitmap(void)
{
	return tbm_create(work_mem * (Size) 1024, NULL);
}

/* What two parts of the table have in common, if they are independent. */
RfExtent
rf_extent_intersect(const RfSearch *search, RfExtent a, RfExtent b)
{
	RfExtent both = {.rows = a.rows * b.rows / search->nrows};
	double scattered = search->nblocks * -expm1(-both.rows / search->nblocks);

	both.blocks = Min(Min(a.blocks, b.blocks), scattered);
	both.jumps = Min(Max(a.jumps, b.jumps), both.blocks);
	return both;
}

/* What it costs this process to have a part of the table read and filtered. */
double
rf_extent_cost(const RfSearch *search, RfExtent extent)
{
	double whole_blocks = extent.blocks * search->block_cost;
	double listed_rows =
		extent.blocks * rf_block_cost(search->nblocks) + extent.rows * RF_FETCH_COST;

	return Min(whole_blocks, listed_rows / search->nprocesses) +
		   extent.jumps * (RF_JUMP_COST + RF_CHOICE_COST) / search->nprocesses;
}

/* Takes over what a lookup has found, which is about this much of the table. */
void
rf_search_narrow(RfSearch *search, TIDBitmap *found, RfExtent extent)
{
	search->left = rf_extent_intersect(search, search->left, extent);

	/* The old bitmap may have been iterated over, after which it cannot be changed. */
	if (search->found != NULL)
	{
		tbm_intersect(found, search->found);
		tbm_free(search->found);
	}
	search->found = found;
}

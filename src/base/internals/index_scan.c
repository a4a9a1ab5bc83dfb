/*
 * index_scan.c
 *	  Looking at, and narrowing, the range of one of core's index scans before it runs.
 *
 * Assumes: that the scan evaluates its run-time keys again before it uses them, and that
 * ignore_killed_tuples may be cleared in a scan of our own.  Only the number of
 * workers that are launched depends on the answers.
 *
 * Assumes too: that a scan with no descriptor makes one at its next fetch, for the keys
 * that its state has then, and one that is not parallel.  If it kept the old keys, it
 * would return rows that the filter above it removes, and in a parallel plan return them
 * twice.
 */
#include "postgres.h"

#include "access/relscan.h"
#include "catalog/pg_index.h"
#include "base/compat.h"
#include "base/internals/index_scan.h"
#include "executor/nodeIndexscan.h"
#include "storage/bufmgr.h"

#define MOST_EXTRA_KEYS 2

/* Returns false if the node is no index scan. */
bool
rf_describe_index_scan(PlanState *node, RfIndexRange *range)
{
	if (IsA(node, IndexScanState))
	{
		IndexScanState *scan = (IndexScanState *) node;

		*range = (RfIndexRange){.scan = &scan->ss,
								.index = scan->iss_RelationDesc,
								.keys = scan->iss_ScanKeys,
								.nkeys = scan->iss_NumScanKeys,
								.runtime_keys = scan->iss_RuntimeKeys,
								.nruntime_keys = scan->iss_NumRuntimeKeys,
								.runtime_context = scan->iss_RuntimeContext};
		return true;
	}
	if (IsA(node, IndexOnlyScanState))
	{
		IndexOnlyScanState *scan = (IndexOnlyScanState *) node;

		*range = (RfIndexRange){.scan = &scan->ss,
								.index = scan->ioss_RelationDesc,
								.keys = scan->ioss_ScanKeys,
								.nkeys = scan->ioss_NumScanKeys,
								.runtime_keys = scan->ioss_RuntimeKeys,
								.nruntime_keys = scan->ioss_NumRuntimeKeys,
								.runtime_context = scan->ioss_RuntimeContext};
		return true;
	}
	return false;
}

/* Does the index have an entry in the range, dead or alive?  Evaluates its bounds. */
bool
rf_index_range_has_entries(const RfIndexRange *range)
{
	IndexScanDesc scan =
		index_beginscan(range->scan->ss_currentRelation, range->index,
						range->scan->ps.state->es_snapshot, NULL, range->nkeys, 0);
	bool found;

	if (range->nruntime_keys > 0)
		ExecIndexEvalRuntimeKeys(range->runtime_context, range->runtime_keys,
								 range->nruntime_keys);

	/* Dead entries count, since there is no telling how many would have to be passed. */
	scan->ignore_killed_tuples = false;
	index_rescan(scan, range->keys, range->nkeys, NULL, 0);
	found = index_getnext_tid(scan, ForwardScanDirection) != NULL;
	index_endscan(scan);
	return found;
}

/* Does the scan return the lesser values of its index's first column first? */
bool
rf_index_scan_ascends(const PlanState *node, Relation index)
{
	ScanDirection direction = IsA(node, IndexScanState) ?
								  ((IndexScan *) node->plan)->indexorderdir :
								  ((IndexOnlyScan *) node->plan)->indexorderdir;

	return ScanDirectionIsBackward(direction) ==
		   ((index->rd_indoption[0] & INDOPTION_DESC) != 0);
}

static IndexScanDesc *
descriptor_of(PlanState *node)
{
	return IsA(node, IndexScanState) ? &((IndexScanState *) node)->iss_ScanDesc :
									   &castNode(IndexOnlyScanState, node)->ioss_ScanDesc;
}

static void
replace_keys(PlanState *node, ScanKey keys, int nkeys)
{
	IndexScanState *plain = (IndexScanState *) node;
	IndexOnlyScanState *only = (IndexOnlyScanState *) node;

	if (IsA(node, IndexScanState))
	{
		plain->iss_ScanKeys = keys;
		plain->iss_NumScanKeys = nkeys;
		return;
	}
	if (BufferIsValid(only->ioss_VMBuffer))
		ReleaseBuffer(only->ioss_VMBuffer);
	only->ioss_VMBuffer = InvalidBuffer;
	only->ioss_ScanKeys = keys;
	only->ioss_NumScanKeys = nkeys;
}

/* Moves a scan's own keys to where there is room before them. */
static ScanKey
make_room(const PlanState *node, const RfIndexRange *range)
{
	ScanKey keys =
		MemoryContextAlloc(node->state->es_query_cxt,
						   sizeof(ScanKeyData) * (MOST_EXTRA_KEYS + range->nkeys));

	keys += MOST_EXTRA_KEYS;
	for (int i = 0; i < range->nkeys; i++)
	{
		keys[i] = range->keys[i];
		for (int j = 0; j < range->nruntime_keys; j++)
			if (range->runtime_keys[j].scan_key == &range->keys[i])
				range->runtime_keys[j].scan_key = &keys[i];
	}
	return keys;
}

/*
 * Starts an index scan over with so many keys of ours ahead of its own, and returns those
 * to be filled in.  While it has any, a parallel scan is this process's alone.
 */
ScanKey
rf_set_extra_keys(PlanState *node, RfExtraKeys *extra, int count)
{
	RfIndexRange range = {0};
	IndexScanDesc *descriptor;

	Assert(count <= MOST_EXTRA_KEYS);
	if (count == 0 && extra->count == 0)
		return NULL;
	(void) rf_describe_index_scan(node, &range);
	if (extra->own_keys == NULL)
		extra->own_keys = make_room(node, &range);

	descriptor = descriptor_of(node);
	if (*descriptor != NULL && (*descriptor)->parallel_scan != NULL)
		extra->shared_scan = *descriptor;
	else if (*descriptor != NULL)
		index_endscan(*descriptor);
	*descriptor = count == 0 ? extra->shared_scan : NULL;
	if (count == 0)
		extra->shared_scan = NULL;

	replace_keys(node, extra->own_keys - count, range.nkeys - extra->count + count);
	extra->count = count;
	return extra->own_keys - count;
}

/* Starts it over with the values that those keys have now. */
void
rf_restart_index_scan(PlanState *node)
{
	RfIndexRange range = {0};

	(void) rf_describe_index_scan(node, &range);
	if (*descriptor_of(node) != NULL)
		index_rescan(*descriptor_of(node), range.keys, range.nkeys, NULL, 0);
}

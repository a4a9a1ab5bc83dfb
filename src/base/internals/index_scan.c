/*
 * index_scan.c
 *	  Looking at, and narrowing, the range of one of core's index scans before it runs.
 *
 * Assumes: that the scan evaluates its run-time keys again before it uses them, and that
 * ignore_killed_tuples may be cleared in a scan of our own.  Only the number of
 * workers that are launched depends on the answers.
 *
 * Assumes too: that a scan with no descriptor makes one at its next fetch, for the keys
 * that its state has then.  If it kept the old keys, it would return rows that the filter
 * above it removes.
 */
#include "postgres.h"

#include "access/relscan.h"
#include "base/compat.h"
#include "base/internals/index_scan.h"
#include "executor/nodeIndexscan.h"
#include "storage/bufmgr.h"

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

static void
replace_keys(PlanState *node, ScanKey keys, int nkeys)
{
	if (IsA(node, IndexScanState))
	{
		IndexScanState *scan = (IndexScanState *) node;

		if (scan->iss_ScanDesc != NULL)
			index_endscan(scan->iss_ScanDesc);
		scan->iss_ScanDesc = NULL;
		scan->iss_ScanKeys = keys;
		scan->iss_NumScanKeys = nkeys;
	}
	else
	{
		IndexOnlyScanState *scan = castNode(IndexOnlyScanState, node);

		if (scan->ioss_ScanDesc != NULL)
			index_endscan(scan->ioss_ScanDesc);
		if (BufferIsValid(scan->ioss_VMBuffer))
			ReleaseBuffer(scan->ioss_VMBuffer);
		scan->ioss_ScanDesc = NULL;
		scan->ioss_VMBuffer = InvalidBuffer;
		scan->ioss_ScanKeys = keys;
		scan->ioss_NumScanKeys = nkeys;
	}
}

/*
 * Starts an index scan over with one more key, ahead of its own, and returns that
 * to be filled in.  "last" is what an earlier call for the node has returned, or NULL.
 */
ScanKey
rf_prepend_index_key(PlanState *node, ScanKey last)
{
	RfIndexRange range = {0};
	ScanKey keys = last;

	(void) rf_describe_index_scan(node, &range);
	Assert(last == NULL || range.keys == last + 1);
	if (last == NULL)
	{
		keys = MemoryContextAlloc(node->state->es_query_cxt,
								  sizeof(ScanKeyData) * (range.nkeys + 1));
		for (int i = 0; i < range.nkeys; i++)
		{
			keys[i + 1] = range.keys[i];
			for (int j = 0; j < range.nruntime_keys; j++)
				if (range.runtime_keys[j].scan_key == &range.keys[i])
					range.runtime_keys[j].scan_key = &keys[i + 1];
		}
	}
	replace_keys(node, keys, range.nkeys + 1);
	return keys;
}

/* Takes that key away again, and starts the scan over. */
void
rf_remove_index_key(PlanState *node)
{
	RfIndexRange range = {0};

	(void) rf_describe_index_scan(node, &range);
	replace_keys(node, range.keys + 1, range.nkeys - 1);
}

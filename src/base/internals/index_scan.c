/*
 * index_scan.c
 *	  Looking at the range of one of core's index scans before it runs.
 *
 * Assumes: that the scan evaluates its run-time keys again before it uses them, and that
 * ignore_killed_tuples may be cleared in a scan of our own.  Only the number of
 * workers that are launched depends on the answers.
 */
#include "postgres.h"

#include "access/relscan.h"
#include "base/compat.h"
#include "base/internals/index_scan.h"
#include "executor/nodeIndexscan.h"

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

/*
 * foreign_scan.c
 *	  Filters on foreign scans.
 *
 * Append runs a ForeignScan asynchronously only if it is its very child, so no node of
 * ours can go above it.  Instead, the scan gets its own copy of its FDW's callbacks,
 * of which we take over those that start it.  A scan that is pruned then sends no query,
 * and any other can send the filters along with its query.
 */
#include "postgres.h"

#include "executor/execAsync.h"
#include "foreign/fdwapi.h"

#include "base/explain_count.h"
#include "base/internals/async_append.h"
#include "base/internals/fdw_plan.h"
#include "base/settings.h"
#include "fdw/foreign_scan.h"
#include "fdw/pushdown.h"
#include "skip/prune.h"

typedef struct RemoteScan
{
	FdwRoutine routine; /* first, so that node->fdwroutine leads here */
	const FdwRoutine *original;

	bool may_filter;
	bool may_prune;
	bool started;
	bool has_rows;
	uint64 generations; /* of the filters that it started with */

	AppendState *append; /* that runs it asynchronously, once it has been asked */
	bool is_rescanned;

	Oid table;
	int nprobes;
	RfProbe *probes;
	RfTally tally;
	RfPushdown *pushdown; /* NULL if no filter is to be sent */
} RemoteScan;

#define remote_of(node) ((RemoteScan *) (node)->fdwroutine)

/* Returns false if no row could join. */
static bool
start(ForeignScanState *node)
{
	RemoteScan *remote = remote_of(node);
	MemoryContext old;
	uint64 generations;
	List *stale;

	if (remote->started)
		return remote->has_rows;

	old = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);
	stale = rf_expect_stale_answers(remote->is_rescanned ? remote->append : NULL);
	remote->has_rows =
		rf_fetch_filters(remote->probes, remote->nprobes, remote->may_filter,
						 remote->may_prune, &remote->tally);
	generations = rf_probe_generations(remote->probes, remote->nprobes);
	if (remote->has_rows && generations != remote->generations)
	{
		if (remote->pushdown != NULL)
			rf_pushdown_update(remote->pushdown);
		remote->generations = generations;
	}
	rf_discard_stale_answers(remote->append, stale);
	remote->started = true;
	MemoryContextSwitchTo(old);
	return remote->has_rows;
}

static TupleTableSlot *
iterate(ForeignScanState *node)
{
	if (!start(node))
		return ExecClearTuple(node->ss.ss_ScanTupleSlot);
	return remote_of(node)->original->IterateForeignScan(node);
}

static void
request(AsyncRequest *request)
{
	ForeignScanState *node = (ForeignScanState *) request->requestee;

	if (IsA(request->requestor, AppendState))
		remote_of(node)->append = (AppendState *) request->requestor;
	if (start(node))
		remote_of(node)->original->ForeignAsyncRequest(request);
	else
		ExecAsyncRequestDone(request, NULL);
}

/* Unless it is told that some parameter has changed, the FDW may keep its rows. */
static void
rescan(ForeignScanState *node)
{
	RemoteScan *remote = remote_of(node);
	List *stale;

	if (remote->generations != rf_probe_generations(remote->probes, remote->nprobes))
		node->ss.ps.chgParam = bms_add_member(
			node->ss.ps.chgParam, remote->probes[0].use->param + RF_PARAM_IMAGE);
	remote->started = false;
	remote->is_rescanned = true;
	stale = rf_expect_stale_answers(remote->append);
	remote->original->ReScanForeignScan(node);
	rf_discard_stale_answers(remote->append, stale);
}

static void
end(ForeignScanState *node)
{
	RemoteScan *remote = remote_of(node);

	rf_report_probes(remote->table, remote->probes, remote->nprobes, &remote->tally);
	remote->original->EndForeignScan(node);
}

static void
explain(ForeignScanState *node, ExplainState *es)
{
	RemoteScan *remote = remote_of(node);
	List *numbers = NIL;

	if (remote->original->ExplainForeignScan != NULL)
		remote->original->ExplainForeignScan(node, es);

	for (int i = 0; i < remote->nprobes; i++)
		numbers = lappend(numbers, psprintf("%d", remote->probes[i].use->number));
	ExplainPropertyList("Runtime Filter Numbers", numbers, es);
	if (es->analyze && remote->pushdown != NULL)
		ExplainPropertyText("Runtime Filter Sent", rf_pushdown_describe(remote->pushdown),
							es);
	rf_explain_count("Times Pruned", remote->tally.partitions_pruned, es);
}

static RemoteScan *
take_over(ForeignScanState *node, int nprobes)
{
	RemoteScan *remote = palloc0(sizeof(RemoteScan));

	remote->original = node->fdwroutine;
	remote->routine = *node->fdwroutine;
	remote->routine.IterateForeignScan = iterate;
	remote->routine.ForeignAsyncRequest = request;
	remote->routine.ReScanForeignScan = rescan;
	remote->routine.EndForeignScan = end;
	remote->routine.ExplainForeignScan = explain;
	rf_fdw_replace_routine(node, &remote->routine);

	remote->may_filter = rf_may_filter_rows();
	remote->may_prune = rf_may_prune_partitions();
	remote->probes = palloc(sizeof(RfProbe) * nprobes);
	return remote;
}

static void
attach(ForeignScanState *node, const List *own)
{
	RemoteScan *remote = take_over(node, list_length(own));
	ListCell *cell;

	foreach(cell, own)
	{
		const RfRemoteSpec *spec = lfirst(cell);
		RfProbe *probe = &remote->probes[remote->nprobes++];

		remote->table = spec->table;
		rf_probe_init(probe, &spec->use, node->ss.ps.state);
		if (spec->param < 0 || !remote->may_filter || !rf_remote_pushdown)
			continue;
		if (remote->pushdown == NULL)
			remote->pushdown = rf_pushdown_create(node, remote->original);
		rf_pushdown_add(remote->pushdown, probe, spec);
	}
}

/* Gives each scan the RfRemoteSpecs that name it, once, however often it is listed. */
void
rf_remote_attach(const List *scans, const List *remotes)
{
	int last_id = 0;
	List **by_id;
	ListCell *cell;

	foreach(cell, remotes)
		last_id = Max(last_id, ((RfRemoteSpec *) lfirst(cell))->plan_node_id);
	by_id = palloc0(sizeof(List *) * (last_id + 1));
	foreach(cell, remotes)
	{
		RfRemoteSpec *spec = lfirst(cell);

		by_id[spec->plan_node_id] = lappend(by_id[spec->plan_node_id], spec);
	}

	foreach(cell, scans)
	{
		int id = ((PlanState *) lfirst(cell))->plan->plan_node_id;

		if (id > last_id || by_id[id] == NIL)
			continue;
		attach(lfirst(cell), by_id[id]);
		by_id[id] = NIL;
	}
}

/* The probes of a foreign scan, of which it may have none. */
const RfProbe *
rf_remote_probes(const ForeignScanState *node, int *nprobes)
{
	bool is_ours = node->fdwroutine->IterateForeignScan == iterate;

	*nprobes = is_ours ? remote_of(node)->nprobes : 0;
	return is_ours ? remote_of(node)->probes : NULL;
}

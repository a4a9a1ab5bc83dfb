/*
 * scan.c
 *	  The RuntimeFilterScan node.
 *
 * It takes the place of a sequential scan of a heap, or else sits above any other node.
 * At its first fetch it looks up its filters and decides how little it can read: nothing,
 * some blocks, or all.  A filter that is missing is ignored; if it is of a kind that
 * comes later, the scan asks for it again now and then, and decides anew when it has it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/rel.h"

#include "base/settings.h"
#include "node/build/on_demand_trigger.h"
#include "node/explain.h"
#include "node/scan/scan.h"
#include "node/scan/scan_parallel.h"
#include "node/scan/scan_state.h"
#include "node/wrapper.h"
#include "skip/prune.h"

/* With stay_close, a row is let through after this many have been removed... */
#define LONGEST_RUN 64

/* ...or after one in so many of all the rows that the scan has read. */
#define ROWS_PER_RUN_ROW 8

/* In fetches */
#define LONGEST_POLL_INTERVAL 128

/* So little of a table says little about the rest. */
#define MOST_WORK_LEFT 20

static bool
reads_table(const RfScanState *state)
{
	return state->css.ss.ss_currentRelation != NULL;
}

/* EXPLAIN ANALYZE must not tell how many hidden rows have a given key. */
static bool
counts_would_leak(const RfScanState *state)
{
	return state->spec.hides_rows && state->css.ss.ps.instrument != NULL && !superuser();
}

static bool
must_hold(const RfScanState *state, const RfUseSpec *use)
{
	const PlanState *join;

	if (use->awaited_join == 0 || !state->slot_probes.adaptive)
		return false;
	join = rf_find_node(state->joins, use->awaited_join);
	return join != NULL && !rf_hash_join_has_table(join);
}

/* Starts testing rows against a filter that has arrived, unless it has to be held. */
static void
enlist_probe(RfScanState *state, RfProbe *probe)
{
	const RfUseSpec *use = probe->use;

	if (!state->may_filter || !use->test_rows)
		return;
	probe->is_held = must_hold(state, use);
	if (probe->is_held)
		return;
	if (reads_table(state) && !use->after_quals && !counts_would_leak(state))
	{
		rf_heap_add_filter(state->heap, probe);
		return;
	}

	if (probe->slot_key.columns == NULL)
		rf_slot_key_init(&probe->slot_key, use->columns, use->ncolumns,
						 state->css.ss.ps.ps_ExprContext);
	rf_probe_set_add(&state->slot_probes, probe);
	state->stay_close |= use->stay_close;
}

static void
use_indexes(RfScanState *state)
{
	if (reads_table(state) && state->may_filter && !counts_would_leak(state))
		rf_heap_use_indexes(state->heap, state->spec.may_stop_at_first_row);
}

static bool
is_awaited(const RfProbe *probe)
{
	return probe->filter == NULL && probe->use->arrival != RF_ARRIVES_FIRST;
}

static RfDemand
demand_for(const RfScanState *state, const RfUseSpec *use)
{
	const RfHeapScan *heap = state->heap;
	double share_read;

	if (heap == NULL || state->spec.may_stop_early)
		return RF_SOME_DEMAND;
	share_read = Max(state->nprocesses, 1) * (heap->reader.claimed + 1.0) /
				 Max(heap->reader.scan->rs_nblocks, 1);
	return (RfDemand){.work_left = Min(1 / share_read - 1, MOST_WORK_LEFT),
					  .since = state->start,
					  .rows_rejected = use->after_quals ? 0 : heap->probes.rows_rejected};
}

/*
 * Takes up the filters that have been built since the scan started.  Returns false if one
 * of them leaves it nothing more to read.
 *
 * In a chain of hash joins each builds when a row reaches it, so one arrival makes the
 * next likely.  Otherwise the polls grow further apart.
 */
static pg_noinline bool
poll_filters(RfScanState *state)
{
	bool is_waiting = false;

	for (RfProbe *probe = state->probes; probe < state->probes + state->nprobes; probe++)
	{
		if (probe->is_held)
			enlist_probe(state, probe);
		is_waiting |= probe->is_held;
		if (!is_awaited(probe))
			continue;
		probe->filter = rf_registry_filter(probe->entry, demand_for(state, probe->use));
		if (probe->filter == NULL)
		{
			is_waiting = true;
			continue;
		}

		state->tally.scans = Max(state->tally.scans, 1);
		if (!rf_filter_leaves_rows(probe, state->may_filter, state->may_prune,
								   &state->tally))
		{
			state->phase = RF_SCAN_FINISHED;
			return false;
		}
		enlist_probe(state, probe);
		is_waiting |= probe->is_held;
		use_indexes(state);
		state->poll_interval = 0;
	}

	state->poll_interval = Min(state->poll_interval + 1, LONGEST_POLL_INTERVAL);
	state->until_poll = is_waiting ? state->poll_interval : 0;
	return true;
}

static void
open_table(RfScanState *state)
{
	if (state->heap == NULL)
		state->heap = rf_heap_begin(&state->css.ss, state->parallel_scan, state->probes,
									state->nprobes, &state->tally);
	else
		rf_heap_rescan(state->heap);
	rf_heap_start(state->heap, state->slot_probes.adaptive, Max(state->nprocesses, 1));
}

/* Returns false if there is nothing to read. */
static bool
start_scan(RfScanState *state)
{
	if (state->phase == RF_SCAN_FINISHED)
		return false;

	rf_scan_prepare(state);
	state->slot_probes.count = state->poll_interval = 0;
	state->rows_read = 0;
	state->start = rf_buffer_clock();
	state->phase = RF_SCAN_FINISHED;
	if (!rf_fetch_filters(state->probes, state->nprobes, state->may_filter,
						  state->may_prune, &state->tally))
		return false;

	if (reads_table(state))
		open_table(state);
	for (RfProbe *probe = state->probes; probe < state->probes + state->nprobes; probe++)
	{
		probe->is_held = false;
		if (probe->filter != NULL)
			enlist_probe(state, probe);
		if (probe->is_held ||
			(is_awaited(probe) && probe->use->arrival == RF_ARRIVES_AFTER_ROW))
			state->poll_interval = 1;
		else if (is_awaited(probe) && state->poll_interval == 0)
			state->poll_interval = LONGEST_POLL_INTERVAL;
	}
	use_indexes(state);
	state->until_poll = state->poll_interval;
	state->phase = RF_SCAN_RUNNING;
	return true;
}

/* Returns false if there is nothing to fetch. */
static inline bool
prepare_fetch(RfScanState *state)
{
	if (unlikely(state->phase != RF_SCAN_RUNNING))
		return start_scan(state);
	if (state->until_poll > 0 && --state->until_poll == 0)
		return poll_filters(state);
	return true;
}

/* May leave garbage in the node's ExprContext. */
static pg_attribute_always_inline bool
passes_probe(const RfProbe *probe, TupleTableSlot *slot)
{
	const RfSlotKey *key = &probe->slot_key;
	Datum values[RF_MAX_COLUMNS];
	int64 codes[RF_MAX_COLUMNS];

	if (key->last_integer > 0)
		return rf_slot_key_read_integers(key, slot, codes) &&
			   rf_filter_contains(probe->filter, codes[0]);

	/* Another join may well remove the row before its key is ever read. */
	if (probe->may_pause && rf_slot_key_is_toasted(key, slot))
		return true;

	if (!rf_slot_key_evaluate(key, slot, values, codes))
		return false;
	for (int i = 1; i < key->ncolumns; i++)
		codes[0] = rf_combine_codes(codes[0], codes[i]);
	return rf_filter_contains(probe->filter, codes[0]);
}

/* A row that fails a filter has a key that the join's other input lacks. */
static pg_attribute_always_inline bool
passes_slot_probes(RfScanState *state, TupleTableSlot *slot, bool is_overdue)
{
	RfProbeSet *set = &state->slot_probes;
	bool passes = true;
	bool tested = false;

	for (int i = 0; i < set->count && passes; i++)
	{
		RfProbe *probe = set->probes[i];

		if (rf_probe_is_paused(probe, 1) || (is_overdue && probe->use->stay_close))
			continue;

		passes = passes_probe(probe, slot);
		rf_probe_count(set, probe, 1, !passes);
		tested = true;
	}
	if (!tested)
		return true;

	if (unlikely(set->needs_sorting))
		rf_probe_set_sort(set);
	state->tally.rows_tested += state->heap == NULL || !state->heap->has_filters;
	state->tally.rows_removed += !passes;
	InstrCountFiltered2(state, !passes);
	return passes;
}

static TupleTableSlot *
exec_table(PlanState *node)
{
	RfScanState *state = (RfScanState *) node;
	TupleTableSlot *slot = state->css.ss.ss_ScanTupleSlot;
	ExprContext *econtext = node->ps_ExprContext;

	if (!prepare_fetch(state))
		return NULL;

	while (rf_heap_next(state->heap, slot))
	{
		CHECK_FOR_INTERRUPTS();
		ResetExprContext(econtext);
		econtext->ecxt_scantuple = slot;

		if (node->qual != NULL && !ExecQual(node->qual, econtext))
		{
			InstrCountFiltered1(node, 1);
			state->heap->probes.rows_rejected++;
		}
		else if (state->slot_probes.count == 0 || passes_slot_probes(state, slot, false))
			return node->ps_ProjInfo != NULL ? ExecProject(node->ps_ProjInfo) : slot;
	}

	state->phase = RF_SCAN_FINISHED;
	ExecClearTuple(slot);
	return NULL;
}

static TupleTableSlot *
fetch_unfiltered(ScanState *node)
{
	RfScanState *state = (RfScanState *) node;

	if (prepare_fetch(state) && rf_heap_next(state->heap, node->ss_ScanTupleSlot))
		return node->ss_ScanTupleSlot;

	state->phase = RF_SCAN_FINISHED;
	return ExecClearTuple(node->ss_ScanTupleSlot);
}

static bool
recheck_nothing(ScanState *node, TupleTableSlot *slot)
{
	return true;
}

/* ExecScan() knows how to substitute the row that EvalPlanQual is testing. */
static TupleTableSlot *
exec_recheck(PlanState *node)
{
	return ExecScan((ScanState *) node, fetch_unfiltered, recheck_nothing);
}

/*
 * A merge join stops when either input is past the other's last key.  It could not tell,
 * if all the later rows were removed, so it is shown one now and then.  The runs between
 * those start out short, as the join may want just a few rows from each of many
 * partitions.
 */
static bool
has_run_far(const RfScanState *state, uint64 removed)
{
	return removed >= LONGEST_RUN || (state->slot_probes.adaptive &&
									  removed >= state->rows_read / ROWS_PER_RUN_ROW);
}

static TupleTableSlot *
exec_wrapper(PlanState *node)
{
	RfScanState *state = (RfScanState *) node;

	if (!prepare_fetch(state))
		return NULL;

	for (uint64 removed = 0;; removed++)
	{
		TupleTableSlot *slot = ExecProcNode(outerPlanState(node));
		bool passes;

		if (TupIsNull(slot))
			return NULL;
		passes = passes_slot_probes(state, slot,
									state->stay_close && has_run_far(state, removed));
		state->rows_read++;
		if (!node->ps_ExprContext->ecxt_per_tuple_memory->isReset)
			ResetExprContext(node->ps_ExprContext);
		if (passes)
			return slot;
	}
}

/* Does what ExecInitCustomScan() did for a virtual slot over again. */
static void
switch_to_heap_slot(ScanState *node)
{
	node->ps.subPlan = NIL;
	ExecInitScanTupleSlot(node->ps.state, node,
						  RelationGetDescr(node->ss_currentRelation),
						  &TTSOpsBufferHeapTuple);
	ExecAssignScanProjectionInfo(node);
	node->ps.qual = ExecInitQual(node->ps.plan->qual, &node->ps);
}

static void
begin_scan(CustomScanState *node, EState *estate, int eflags)
{
	RfScanState *state = (RfScanState *) node;

	state->may_filter = rf_may_filter_rows();
	state->may_prune = rf_may_prune_partitions();
	state->slot_probes.adaptive = rf_adaptive;

	if (!reads_table(state))
	{
		rf_wrapper_begin(&node->ss.ps, eflags);
		node->ss.ps.ExecProcNode = exec_wrapper;
		return;
	}
	if (!RF_CAN_CHOOSE_SCAN_SLOT)
		switch_to_heap_slot(&node->ss);
	node->ss.ps.ExecProcNode = estate->es_epq_active != NULL ? exec_recheck : exec_table;
}

static void
rescan_scan(CustomScanState *node)
{
	RfScanState *state = (RfScanState *) node;

	state->phase = RF_SCAN_WAITING;
	if (reads_table(state))
		ExecScanReScan(&node->ss);
	else
		rf_wrapper_rescan(&node->ss.ps);
}

static void
end_scan(CustomScanState *node)
{
	RfScanState *state = (RfScanState *) node;

	rf_report_probes(state->spec.table, state->probes, state->nprobes, &state->tally);
	if (state->heap != NULL)
		rf_heap_end(state->heap);
	ExecEndNode(outerPlanState(node));
}

/* Only a node that supported these before it was wrapped is asked for them. */
static void
mark_position(CustomScanState *node)
{
	ExecMarkPos(outerPlanState(node));
}

static void
restore_position(CustomScanState *node)
{
	ExecRestrPos(outerPlanState(node));
}

static const CustomExecMethods exec_methods = {
	.CustomName = RF_SCAN_NAME,
	.BeginCustomScan = begin_scan,
	.EndCustomScan = end_scan,
	.ReScanCustomScan = rescan_scan,
	.MarkPosCustomScan = mark_position,
	.RestrPosCustomScan = restore_position,
	.EstimateDSMCustomScan = rf_scan_estimate_dsm,
	.InitializeDSMCustomScan = rf_scan_initialize_dsm,
	.ReInitializeDSMCustomScan = rf_scan_reinitialize_dsm,
	.InitializeWorkerCustomScan = rf_scan_initialize_worker,
	.ShutdownCustomScan = rf_scan_shutdown,
	.ExplainCustomScan = rf_explain_scan};

static Node *
create_scan(CustomScan *plan)
{
	CustomScanState *node = palloc0(sizeof(RfScanState));

	NodeSetTag(node, T_CustomScanState);
	node->methods = &exec_methods;
	if (plan->scan.scanrelid != 0)
		rf_choose_scan_slot(node, &TTSOpsBufferHeapTuple);
	return (Node *) node;
}

const CustomScanMethods rf_scan_methods = {RF_SCAN_NAME, create_scan};

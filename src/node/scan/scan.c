/*
 * scan.c
 *	  The RuntimeFilterScan node.
 *
 * It takes the place of a sequential scan of a heap, or else sits above any other node.
 * This file fetches its rows; scan_pass.c decides what it reads, and with which filters.
 *
 * A *vector scan* is one that has no filter from a builder, and is there to test its own
 * conditions or to read the column cache.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "miscadmin.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "base/internals/executor_state.h"
#include "base/settings.h"
#include "node/explain.h"
#include "node/scan/launcher.h"
#include "node/scan/scan.h"
#include "node/scan/scan_parallel.h"
#include "node/scan/scan_pass.h"
#include "node/wrapper.h"
#include "skip/prune.h"

/* With stay_close, a row is let through after this many have been removed... */
#define LONGEST_RUN 64

/* ...or after one in so many of all the rows that the scan has read. */
#define ROWS_PER_RUN_ROW 8

/* Returns false if there is nothing to fetch. */
static inline bool
prepare_fetch(RfScanState *state)
{
	if (unlikely(state->phase != RF_SCAN_RUNNING))
		return rf_start_pass(state);
	if (state->until_poll > 0 && --state->until_poll == 0)
		return rf_poll_filters(state);
	return true;
}

/* A row that fails a filter has a key that the join's other input lacks. */
static pg_attribute_always_inline bool
passes_slot_probes(RfScanState *state, TupleTableSlot *slot, bool is_overdue)
{
	RfStepList *list = &state->slot_steps;
	bool passes = true;
	bool tested = false;

	for (int i = 0; i < list->count && passes; i++)
	{
		RfProbe *probe = (RfProbe *) list->steps[i];

		if (rf_step_is_paused(&probe->step, 1) || (is_overdue && probe->use->stay_close))
			continue;
		passes = rf_probe_passes(probe, slot);
		rf_step_count(list, &probe->step, 1, !passes);
		probe->tally.rows_removed += !passes;
		tested = true;
	}
	if (!tested)
		return true;

	if (unlikely(list->needs_sorting))
		rf_steps_sort(list);
	state->tally.rows_tested +=
		state->table_scan == NULL || !state->table_scan->has_filters;
	state->tally.rows_removed += !passes;
	InstrCountFiltered2(state, !passes);
	return passes;
}

static inline TupleTableSlot *
project(RfScanState *state)
{
	ProjectionInfo *projection = state->css.ss.ps.ps_ProjInfo;

	return projection != NULL ? ExecProject(projection) : state->css.ss.ss_ScanTupleSlot;
}

static TupleTableSlot *
finish_table(RfScanState *state)
{
	state->phase = RF_SCAN_FINISHED;
	rf_note_table_done(state);
	ExecClearTuple(state->css.ss.ss_ScanTupleSlot);
	return NULL;
}

static pg_attribute_always_inline bool
stored_row_passes(RfScanState *state)
{
	return state->slot_steps.count == 0 ||
		   passes_slot_probes(state, state->css.ss.ss_ScanTupleSlot, false);
}

static TupleTableSlot *
exec_table(PlanState *node)
{
	RfScanState *state = (RfScanState *) node;

	if (prepare_fetch(state))
		while (rf_table_scan_next(state->table_scan))
			if (stored_row_passes(state))
				return project(state);
	return finish_table(state);
}

/* Narrows the selection to the rows that the scan would return. */
static void
sift(RfScanState *state)
{
	RfTableScan *scan = state->table_scan;
	RfBatchSource *source = scan->source;
	RfConditions *conditions = scan->conditions;
	bool tests_all = conditions->other_quals != NULL || state->slot_steps.count > 0;
	int count = 0;

	if (!tests_all && rf_conditions_are_all_settled(conditions, scan->batch_rows))
		count = source->nselected;
	for (int i = count; i < source->nselected; i++)
	{
		int row = source->selection[i];

		if ((!tests_all && rf_conditions_are_settled(conditions, row)) ||
			(rf_table_scan_test(scan, row) && stored_row_passes(state)))
			source->selection[count++] = (uint16) row;
	}
	source->nselected = count;
	conditions->has_passed_row |= count > 0;
}

/* Moves on to a batch of which the sink has left some rows, or returns false. */
static bool
feed_sink(RfScanState *state)
{
	RfBatchSource *source = state->table_scan->source;

	while (rf_table_scan_next_batch(state->table_scan))
	{
		state->is_sifted =
			state->sink->wants(state->sink, source, Max(state->nprocesses, 1)) &&
			source->methods->claim_vectors(source);
		if (state->is_sifted)
			sift(state);
		if (state->is_sifted && source->nselected > 0)
		{
			int offered = source->nselected;

			state->sink->absorb(state->sink, source);
			source->rows_absorbed += offered - source->nselected;
		}
		if (source->nselected > 0)
			return true;

		/* There may be no fetch to count until the end. */
		CHECK_FOR_INTERRUPTS();
		if (state->until_poll > 0 && !rf_poll_filters(state))
			return false;
	}
	return false;
}

static TupleTableSlot *
exec_feeding(PlanState *node)
{
	RfScanState *state = (RfScanState *) node;
	RfTableScan *scan;

	if (!prepare_fetch(state))
		return finish_table(state);
	scan = state->table_scan;
	while (scan->next < scan->source->nselected || feed_sink(state))
	{
		int row = scan->source->selection[scan->next++];

		if (state->is_sifted)
			rf_table_scan_store(scan, row);
		else if (rf_table_scan_test(scan, row) && stored_row_passes(state))
			++*state->sink->rows_missed;
		else
			continue;
		return project(state);
	}
	return finish_table(state);
}

/* Has a scan that has not begun offer its batches to a sink, if it has any. */
void
rf_scan_feed(PlanState *node, RfSink *sink)
{
	RfScanState *state = (RfScanState *) node;

	if (!rf_scan_reads_table(state) || !state->may_filter)
		return;
	state->sink = sink;
	ExecSetExecProcNode(node, exec_feeding);
}

static TupleTableSlot *
fetch_plain(ScanState *node)
{
	RfScanState *state = (RfScanState *) node;
	TupleTableSlot *slot = node->ss_ScanTupleSlot;

	if (prepare_fetch(state) &&
		table_scan_getnextslot(state->plain_scan, node->ps.state->es_direction, slot))
		return slot;
	return ExecClearTuple(slot);
}

static bool
recheck_nothing(ScanState *node, TupleTableSlot *slot)
{
	return true;
}

/*
 * A sequential scan like PostgreSQL's, but that it can still be pruned.  ExecScan()
 * evaluates every qual, and substitutes the row that EvalPlanQual is testing.
 */
static TupleTableSlot *
exec_plain(PlanState *node)
{
	return ExecScan((ScanState *) node, fetch_plain, recheck_nothing);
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
	return removed >= LONGEST_RUN ||
		   (state->is_adaptive && removed >= state->rows_read / ROWS_PER_RUN_ROW);
}

/* An index scan that is being led from range to range is not over at the end of one. */
static TupleTableSlot *
fetch_input(RfScanState *state)
{
	PlanState *input = outerPlanState(state);
	RfIndexWalk *walk = &state->index_keys.walk;
	TupleTableSlot *slot = ExecProcNode(input);

	while (TupIsNull(slot) && walk->keys != NULL && rf_walk_on(walk, input))
		slot = ExecProcNode(input);
	return slot;
}

static TupleTableSlot *
exec_wrapper(PlanState *node)
{
	RfScanState *state = (RfScanState *) node;

	if (!prepare_fetch(state))
		return NULL;

	for (uint64 removed = 0;; removed++)
	{
		TupleTableSlot *slot = fetch_input(state);
		bool passes;

		if (TupIsNull(slot))
			return NULL;
		passes = passes_slot_probes(state, slot,
									state->stay_close && has_run_far(state, removed));
		state->rows_read++;
		rf_reset_if_used(node->ps_ExprContext);
		if (passes)
			return slot;
		if (unlikely(state->index_keys.is_late))
			rf_catch_up_index_keys(&state->index_keys, outerPlanState(node),
								   state->probes, state->nprobes, slot);
	}
}

static void
begin_scan(CustomScanState *node, EState *estate, int eflags)
{
	RfScanState *state = (RfScanState *) node;

	state->may_filter = rf_is_vector_scan((CustomScan *) node->ss.ps.plan) ?
							rf_may_replace_scans() :
							rf_may_filter_rows();
	state->may_prune = rf_may_prune_partitions();
	state->is_adaptive = rf_adaptive;

	if (!rf_scan_reads_table(state))
	{
		rf_wrapper_begin(&node->ss.ps, eflags);
		node->ss.ps.ExecProcNode = exec_wrapper;
		state->index_keys.walk.is_adaptive = rf_adaptive;
		state->index_keys.is_marked = (eflags & EXEC_FLAG_MARK) != 0;
		return;
	}
	if (!RF_CAN_CHOOSE_SCAN_SLOT)
		rf_redo_scan_slot(&node->ss, &TTSOpsBufferHeapTuple);

	/* Batches go forwards only, under a snapshot that sees the same rows throughout. */
	if (estate->es_epq_active != NULL || (eflags & EXEC_FLAG_BACKWARD) ||
		(estate->es_snapshot != NULL && !IsMVCCSnapshot(estate->es_snapshot)))
		state->may_filter = false;
	node->ss.ps.ExecProcNode = state->may_filter ? exec_table : exec_plain;
}

static void
rescan_scan(CustomScanState *node)
{
	RfScanState *state = (RfScanState *) node;

	state->phase = RF_SCAN_WAITING;
	if (rf_scan_reads_table(state))
		ExecScanReScan(&node->ss);
	else
		rf_wrapper_rescan(&node->ss.ps);
}

static void
end_scan(CustomScanState *node)
{
	RfScanState *state = (RfScanState *) node;

	rf_report_probes(state->spec.table, state->probes, state->nprobes, &state->tally);
	rf_scan_close_table(state);
	rf_drop_index_keys(&state->index_keys, outerPlanState(node));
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

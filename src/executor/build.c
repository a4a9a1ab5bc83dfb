/*
 * build.c
 *	  The RuntimeFilterBuild node.
 *
 * It returns its input's rows as they are, and collects their keys on the way.  Filters
 * are published only when the input has ended, so a build that is cut short leaves none.
 * A rescan withdraws them, and tells the join's other input that its rows are stale.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/nodeHash.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "executor/build.h"
#include "executor/explain.h"
#include "executor/wrapper.h"
#include "settings.h"

static void
withdraw_filters(RfBuildState *state)
{
	for (int i = 0; i < state->nfilters; i++)
		rf_registry_withdraw(state->drafts[i].entry);
	MemoryContextReset(state->context);
}

static void
publish_filters(RfBuildState *state)
{
	for (int i = 0; i < state->nfilters; i++)
	{
		rf_draft_publish(&state->drafts[i], &state->reports[i].summary);
		state->reports[i].outcome = RF_BUILT;
	}
	state->is_used = true;
}

static void
give_up(RfBuildState *state, RfOutcome outcome)
{
	MemoryContextReset(state->context);
	for (int i = 0; i < state->nfilters; i++)
		state->reports[i].outcome = outcome;
	state->phase = RF_BUILD_ABANDONED;
}

static void
start_collecting(RfBuildState *state)
{
	if (state->area != NULL)
		rf_share_enlist(state->share);
	for (int i = 0; i < state->nfilters; i++)
		rf_draft_begin(&state->drafts[i]);
	state->rows_left = state->adaptive ? state->spec.max_rows : PG_INT64_MAX;
	state->phase = RF_BUILD_COLLECTING;
}

static void
finish_collecting(RfBuildState *state)
{
	state->phase = RF_BUILD_COMPLETE;
	if (state->area == NULL)
		publish_filters(state);
	else if (rf_share_contribute(state->share, state->area, state->drafts))
		MemoryContextReset(state->context);
	else
		give_up(state, RF_OUT_OF_MEMORY);
}

/* Takes the input's next row, or its end. */
static pg_noinline void
collect(RfBuildState *state, TupleTableSlot *slot)
{
	ExprContext *econtext = state->css.ss.ps.ps_ExprContext;
	Datum values[RF_MAX_COLUMNS];
	int64 codes[RF_MAX_COLUMNS];

	if (TupIsNull(slot))
		finish_collecting(state);
	else if (--state->rows_left < 0)
		give_up(state, RF_TOO_MANY_ROWS);
	else if (rf_slot_key_read(&state->key, slot, values, codes))
		for (RfDraft *draft = state->drafts; draft < state->drafts + state->nfilters;
			 draft++)
		{
			rf_draft_add(draft, rf_draft_code(draft, codes));
			if (draft->list != NULL)
				rf_draft_list(draft, values, econtext->ecxt_per_tuple_memory);
		}

	if (!state->key.is_integer)
		ResetExprContext(econtext);
}

static pg_noinline TupleTableSlot *
fetch_and_collect(RfBuildState *state)
{
	TupleTableSlot *slot;
	Datum value;
	int64 code;

	if (unlikely(state->phase == RF_BUILD_WAITING))
		start_collecting(state);
	slot = ExecProcNode(outerPlanState(state));

	/* The commonest case, one integer and no key list, has a short cut. */
	if (!state->key.is_integer || state->drafts->list != NULL || TupIsNull(slot) ||
		state->rows_left == 0)
		collect(state, slot);
	else
	{
		state->rows_left--;
		if (rf_slot_key_read_integer(&state->key, slot, &value, &code))
			rf_draft_add(state->drafts, code);
	}
	return slot;
}

static TupleTableSlot *
exec_in_passing(PlanState *node)
{
	RfBuildState *state = (RfBuildState *) node;

	if (state->phase == RF_BUILD_WAITING || state->phase == RF_BUILD_COLLECTING)
		return fetch_and_collect(state);
	return ExecProcNode(outerPlanState(node));
}

/* Spools the whole input, or as much of it as it takes to find that it is too large. */
static void
read_ahead(void *builder, double work_left)
{
	RfBuildState *state = builder;

	if (state->phase != RF_BUILD_WAITING)
		return;

	start_collecting(state);
	while (state->phase == RF_BUILD_COLLECTING)
	{
		TupleTableSlot *slot = ExecProcNode(outerPlanState(state));

		if (!TupIsNull(slot) && !rf_spool_add(state->spool, slot))
			give_up(state, RF_OUT_OF_MEMORY);
		else
			collect(state, slot);
	}
}

static TupleTableSlot *
exec_ahead(PlanState *node)
{
	RfBuildState *state = (RfBuildState *) node;
	TupleTableSlot *slot;

	CHECK_FOR_INTERRUPTS();

	read_ahead(state, RF_SOME_WORK_LEFT);
	slot = rf_spool_next(state->spool);
	if (slot != NULL || state->phase == RF_BUILD_COMPLETE)
		return slot;
	return ExecProcNode(outerPlanState(node));
}

static TupleTableSlot *
exec_watching(PlanState *node)
{
	RfBuildState *state = (RfBuildState *) node;
	TupleTableSlot *slot;

	if (state->phase != RF_BUILD_WAITING)
		return ExecProcNode(outerPlanState(node));

	rf_waste_count(&state->waste, (NestLoopState *) state->join);
	slot = ExecProcNode(outerPlanState(node));
	state->waste.last_row = rf_buffer_clock();
	return slot;
}

/* A serializable transaction would lock the whole table, and conflict more than planned.
 */
static void
scan_for_keys(void *builder, double work_left)
{
	RfBuildState *state = builder;
	ScanState *scan = linitial(state->css.custom_ps);

	if (state->phase != RF_BUILD_WAITING || IsolationIsSerializable() ||
		(state->adaptive && !rf_waste_repays(&state->waste, scan, work_left)))
		return;

	start_collecting(state);
	while (state->phase == RF_BUILD_COLLECTING)
	{
		TupleTableSlot *slot = ExecProcNode(&scan->ps);

		collect(state, TupIsNull(slot) ? NULL : scan->ss_ScanTupleSlot);
	}
}

/* The join probes, so its barrier has seen every process finish its part. */
static void
merge_parts(void *builder, double work_left)
{
	RfBuildState *state = builder;

	if (state->area != NULL && !state->is_used &&
		rf_share_merge(state->share, state->area, state->drafts))
		publish_filters(state);
}

/* Until this is called the node builds nothing, which is how EvalPlanQual runs it. */
void
rf_build_enable(RfBuildState *state, PlanState *join)
{
	PlanState *node = &state->css.ss.ps;
	Size memory = get_hash_memory_limit() / state->nfilters;

	/* Besides its filter, a process answers for the part that it has shared. */
	if (state->spec.mode == RF_BUILD_SHARED)
		memory = memory / 3 * 2;

	state->phase = RF_BUILD_WAITING;
	state->join = join;
	state->adaptive = rf_adaptive;
	state->context = AllocSetContextCreate(CurrentMemoryContext, "runtime filter",
										   ALLOCSET_DEFAULT_SIZES);
	rf_slot_key_init(&state->key, state->spec.columns, state->spec.ncolumns,
					 node->ps_ExprContext);

	state->drafts = palloc(sizeof(RfDraft) * state->nfilters);
	for (int i = 0; i < state->nfilters; i++)
	{
		const RfFilterSpec *filter = list_nth(state->spec.filters, i);
		RfEntry *entry = rf_registry_entry(node->state, filter->param);

		entry->context = state->context;
		entry->builder = state;
		entry->provide = state->spec.mode == RF_BUILD_AHEAD ? read_ahead :
						 state->spec.mode == RF_BUILD_LATE	? scan_for_keys :
															  merge_parts;
		rf_draft_init(&state->drafts[i], &state->spec, filter, entry, memory);
	}
}

static void
begin_build(CustomScanState *node, EState *estate, int eflags)
{
	RfBuildState *state = (RfBuildState *) node;
	PlanState *plan = &node->ss.ps;
	ListCell *cell;

	rf_build_spec_decode(&state->spec, (CustomScan *) plan->plan);
	state->phase = RF_BUILD_OFF;
	state->nfilters = list_length(state->spec.filters);
	state->reports = palloc0(sizeof(RfReport) * state->nfilters);

	rf_wrapper_begin(plan, eflags);
	plan->ExecProcNode = exec_in_passing;
	if (state->spec.mode == RF_BUILD_AHEAD)
	{
		state->spool = rf_spool_create(estate, ExecGetResultType(plan));
		plan->resultopsfixed = false;
		plan->ExecProcNode = exec_ahead;
	}
	else if (state->spec.mode == RF_BUILD_LATE)
	{
		node->custom_ps = list_make1(ExecInitNode(
			linitial(((CustomScan *) plan->plan)->custom_plans), estate, eflags));
		rf_waste_init(&state->waste);
		plan->ExecProcNode = exec_watching;
	}

	/* A Gather sends these to its workers even if no filter is ever built. */
	if (estate->es_epq_active == NULL)
		foreach(cell, state->spec.filters)
			rf_registry_withdraw(
				rf_registry_entry(estate, ((RfFilterSpec *) lfirst(cell))->param));
}

/* Makes the nodes that may have kept filtered rows read their input again. */
static void
invalidate_target(RfBuildState *state)
{
	PlanState *join = state->join;
	MemoryContext old = MemoryContextSwitchTo(join->state->es_query_cxt);
	Bitmapset *params = NULL;

	for (int i = 0; i < state->nfilters; i++)
		params = bms_add_member(params, state->drafts[i].spec->param + RF_PARAM_IMAGE);
	UpdateChangedParamSet(
		IsA(join, HashJoinState) ? outerPlanState(join) : innerPlanState(join), params);
	bms_free(params);
	MemoryContextSwitchTo(old);
}

static void
start_over(RfBuildState *state)
{
	if (state->phase == RF_BUILD_OFF)
		return;

	withdraw_filters(state);
	state->phase = RF_BUILD_WAITING;
	if (!state->is_used)
		return;

	state->is_used = false;
	invalidate_target(state);

	/* Unfiltered, the rows are read once more; filtered, perhaps a million times. */
	if (state->spec.refills_cache && state->adaptive && state->area == NULL)
	{
		give_up(state, RF_REBUILT_TOO_OFTEN);
		state->phase = RF_BUILD_OFF;
	}
}

static void
rescan_build(CustomScanState *node)
{
	RfBuildState *state = (RfBuildState *) node;

	if (rf_build_can_repeat(state->spec.mode))
		start_over(state);
	else if (state->spec.mode == RF_BUILD_LATE)
		state->waste.last_row = -1;
	else if (state->phase == RF_BUILD_COMPLETE)
	{
		/* The planner saw to it that the input would return the same rows again. */
		rf_spool_rewind(state->spool);
		return;
	}
	else
		rf_spool_clear(state->spool);
	rf_wrapper_rescan(&node->ss.ps);
}

static void
end_build(CustomScanState *node)
{
	ExecEndNode(outerPlanState(node));
	if (node->custom_ps != NIL)
		ExecEndNode(linitial(node->custom_ps));
}

static Size
estimate_dsm(CustomScanState *node, ParallelContext *context)
{
	return rf_share_size(((RfBuildState *) node)->nfilters);
}

static void
attach(RfBuildState *state, RfShare *share)
{
	state->share = share;
	if (state->spec.mode == RF_BUILD_SHARED)
		state->area = state->css.ss.ps.state->es_query_dsa;
}

/* The leader may come too late for the next build, and then gets no rescan. */
static void
reinitialize_dsm(CustomScanState *node, ParallelContext *context, void *share)
{
	RfBuildState *state = (RfBuildState *) node;

	if (state->area == NULL)
		return;
	rf_share_reset(share, state->area);
	start_over(state);
}

static void
initialize_dsm(CustomScanState *node, ParallelContext *context, void *share)
{
	rf_share_init(share, ((RfBuildState *) node)->nfilters);
	attach((RfBuildState *) node, share);
	reinitialize_dsm(node, context, share);
}

/* A worker that reads keys without collecting them leaves the others no filter. */
static void
initialize_worker(CustomScanState *node, shm_toc *toc, void *share)
{
	RfBuildState *state = (RfBuildState *) node;

	attach(state, share);
	if (state->area != NULL && state->phase == RF_BUILD_OFF)
		rf_share_enlist(share);
}

static void
shutdown_build(CustomScanState *node)
{
	RfBuildState *state = (RfBuildState *) node;

	if (state->share != NULL)
		rf_share_exchange_reports(state->share, state->reports);
	state->share = NULL;
	state->area = NULL;
}

static const CustomExecMethods exec_methods = {
	.CustomName = RF_BUILD_NAME,
	.BeginCustomScan = begin_build,
	.EndCustomScan = end_build,
	.ReScanCustomScan = rescan_build,
	.EstimateDSMCustomScan = estimate_dsm,
	.InitializeDSMCustomScan = initialize_dsm,
	.ReInitializeDSMCustomScan = reinitialize_dsm,
	.InitializeWorkerCustomScan = initialize_worker,
	.ShutdownCustomScan = shutdown_build,
	.ExplainCustomScan = rf_explain_build};

static Node *
create_build(CustomScan *plan)
{
	CustomScanState *node = palloc0(sizeof(RfBuildState));

	NodeSetTag(node, T_CustomScanState);
	node->methods = &exec_methods;
	return (Node *) node;
}

const CustomScanMethods rf_build_methods = {RF_BUILD_NAME, create_build};

/*
 * table_scan.c
 *	  A scan of a table that filters a batch at a time.
 *
 * Each batch from the source goes through the steps, which narrow its selection.  Only
 * the rows that remain are put in a slot, where they meet the quals that are left.
 */
#include "postgres.h"

#include "node/scan/table_scan.h"
#include "runtime/zones.h"
#include "source/cache_source.h"
#include "source/heap_source.h"

/* Testing a batch costs as much as evaluating the quals for so many of its rows. */
#define FEW_ROWS(batch_rows) (8 + (batch_rows) / 6)

/* Any step that may run first will do, even if it is paused. */
static bool
rules_out(void *owner, const RfZone *zone)
{
	const RfTableScan *scan = owner;
	RfConditions *conditions = scan->conditions;

	for (int i = 0; i < scan->steps.count; i++)
		if (scan->steps.steps[i]->is_filter &&
			rf_probe_rules_out((const RfProbe *) scan->steps.steps[i], zone))
			return true;
	for (int i = 0; i < rf_conditions_count_bound(conditions); i++)
		if (rf_condition_rules_out(conditions->steps[i].condition, zone))
			return true;
	return false;
}

/*
 * Opens a node's table; vector_quals is from rf_vector_quals().  No pass has begun.  The
 * request's probes are not tested until they are added.
 */
RfTableScan *
rf_table_scan_begin(ScanState *node, const List *vector_quals,
					const RfSourceRequest *request, bool is_adaptive)
{
	RfTableScan *scan = palloc0(sizeof(RfTableScan));

	scan->node = node;
	scan->tally = request->tally;
	scan->source = rf_cache_may_serve(request) ? rf_cache_source_create(request) :
												 rf_heap_source_create(request);
	scan->source->rules_out = rules_out;
	scan->source->owner = scan;
	scan->conditions = rf_conditions_create(&node->ps, vector_quals, scan->source);
	rf_steps_init(&scan->steps, scan->conditions->nsteps + request->nprobes, is_adaptive);
	for (int i = 0; i < scan->conditions->nsteps; i++)
		rf_steps_add(&scan->steps, &scan->conditions->steps[i].step);

	/* They may refer to an earlier source. */
	for (int i = 0; i < request->nprobes; i++)
		for (RfProbe *probe = &request->probes[i]; probe != NULL;
			 probe = probe->alternative)
			probe->formulas = NULL;
	return scan;
}

/* Begins a pass that tests no filter yet.  The probes must have been given theirs. */
void
rf_table_scan_start(RfTableScan *scan)
{
	const RfBatchSource *source = scan->source;
	RfStepList *list = &scan->steps;
	int count = 0;

	/* As under EXISTS, which wants one row and may find it at once, time after time. */
	scan->is_hasty = list->is_adaptive && scan->nbatches == 1 && scan->next > 0 &&
					 scan->next <= source->nselected &&
					 source->selection[scan->next - 1] < FEW_ROWS(scan->batch_rows);

	for (int i = 0; i < list->count; i++)
		if (!list->steps[i]->is_filter)
			list->steps[count++] = list->steps[i];
	list->count = count;
	scan->has_filters = false;
	scan->nbatches = scan->next = 0;
	rf_conditions_restart(scan->conditions);
	source->methods->start(scan->source);
}

/* From the next batch on, tests a filter whose key is made of formulas. */
void
rf_table_scan_add_filter(RfTableScan *scan, RfProbe *probe)
{
	Assert(!probe->use->after_quals);
	rf_probe_prepare_for_batches(probe, scan->source);
	rf_steps_add(&scan->steps, &probe->step);
	scan->has_filters = true;
}

static void
run_filter(RfTableScan *scan, RfProbe *probe)
{
	int tested = scan->source->nselected;
	int removed;

	rf_probe_narrow(probe, scan->source);
	removed = tested - scan->source->nselected;
	rf_step_count(&scan->steps, &probe->step, tested, removed);
	probe->tally.rows_removed += removed;
	scan->tally->rows_removed += removed;
	InstrCountFiltered2(scan->node, removed);
}

/* Returns what rf_conditions_narrow() does. */
static bool
run_condition(RfTableScan *scan, RfConditionStep *step)
{
	int tested = scan->source->nselected;
	bool is_bound = rf_conditions_narrow(scan->conditions, step);
	int removed = tested - scan->source->nselected;

	if (is_bound)
		rf_step_count(&scan->steps, &step->step, tested, removed);
	scan->tally->removed_on_vectors += removed;
	InstrCountFiltered1(scan->node, removed);
	return is_bound;
}

static void
run_steps(RfTableScan *scan)
{
	const RfBatchSource *source = scan->source;
	RfConditions *conditions = scan->conditions;
	RfConditionStep *unbound = conditions->steps + conditions->nbound;
	RfStepList *list = &scan->steps;
	int tested = 0;

	for (int i = 0; i < list->count && source->nselected > 0; i++)
	{
		RfStep *step = list->steps[i];
		int count = source->nselected;

		if ((!step->is_filter && (RfConditionStep *) step >= unbound) ||
			rf_step_is_paused(step, count))
			continue;
		if (step->is_filter)
		{
			run_filter(scan, (RfProbe *) step);
			tested = Max(tested, count);
		}
		else
			(void) run_condition(scan, (RfConditionStep *) step);
	}

	/* From the first argument that is not bound, the quals are taken in their order. */
	for (; unbound < conditions->steps + conditions->nsteps && source->nselected > 0;
		 unbound++)
		if (rf_step_is_paused(&unbound->step, source->nselected) ?
				!rf_condition_is_bound(unbound->condition) :
				!run_condition(scan, unbound))
			break;

	if (list->needs_sorting)
		rf_steps_sort(list);
	scan->tally->rows_tested += tested;
}

/* Moves on to a batch in which some rows have passed the steps, or returns false. */
bool
rf_table_scan_next_batch(RfTableScan *scan)
{
	ExprContext *econtext = scan->node->ps.ps_ExprContext;
	RfBatchSource *source = scan->source;

	/* The slot would keep its row's page pinned for as long as no other row passes. */
	ExecClearTuple(scan->node->ss_ScanTupleSlot);
	scan->next = 0;
	source->nselected = 0;
	while ((scan->goes_on == NULL || scan->goes_on(scan->node)) &&
		   source->methods->next_batch(source))
	{
		MemoryContext old;

		scan->batch_rows = source->nselected;
		rf_conditions_begin_batch(scan->conditions);
		ResetExprContext(econtext);
		old = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
		if (scan->nbatches++ > 0 || !scan->is_hasty || scan->has_filters)
			run_steps(scan);
		MemoryContextSwitchTo(old);

		scan->steps.rows_passed += source->nselected;
		if (source->nselected > 0)
			return true;
	}
	return false;
}

/* Closes the table, at any point of a pass. */
void
rf_table_scan_end(RfTableScan *scan)
{
	scan->source->methods->end(scan->source);
}

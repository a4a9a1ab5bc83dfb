/*
 * scan_state.c
 *	  The state of a RuntimeFilterScan node.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "miscadmin.h"

#include "node/scan/scan_state.h"

/* Decodes the spec and sets up the probes, unless that is done. */
void
rf_scan_prepare(RfScanState *state)
{
	PlanState *node = &state->css.ss.ps;

	if (state->is_prepared)
		return;
	state->is_prepared = true;
	rf_scan_spec_decode(&state->spec, (CustomScan *) node->plan);

	/* The filters belong to the plan that EvalPlanQual has interrupted. */
	if (node->state->es_epq_active != NULL)
		return;

	state->nprobes = list_length(state->spec.uses);
	state->probes = palloc(sizeof(RfProbe) * state->nprobes);
	rf_steps_init(&state->slot_steps, state->nprobes, state->is_adaptive);
	for (int i = 0; i < state->nprobes; i++)
		rf_probe_init(&state->probes[i], list_nth(state->spec.uses, i), node->state);
}

/* EXPLAIN ANALYZE must not tell how many hidden rows have a given key. */
bool
rf_scan_counts_would_leak(const RfScanState *state)
{
	return state->spec.hides_rows && state->css.ss.ps.instrument != NULL && !superuser();
}

/* What rf_vector_quals() makes of the quals of a prepared node; NIL if it tests none. */
List *
rf_scan_vector_quals(const RfScanState *state)
{
	/*
	 * A condition counts what it removes from a whole batch.  If the scan then stops
	 * early, that tells of hidden rows which PostgreSQL would not have come to.
	 */
	if (!state->may_filter || rf_scan_counts_would_leak(state))
		return NIL;
	return rf_vector_quals(state->css.ss.ps.plan->qual, &state->spec, state->may_suspend);
}

/* Closes the node's table if it is open.  The next pass opens it again. */
void
rf_scan_close_table(RfScanState *state)
{
	if (state->table_scan != NULL)
		rf_table_scan_end(state->table_scan);
	if (state->plain_scan != NULL)
		table_endscan(state->plain_scan);
	state->table_scan = NULL;
	state->plain_scan = NULL;
}

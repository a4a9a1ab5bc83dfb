/*
 * scan_state.c
 *	  The state of a RuntimeFilterScan node.
 */
#include "postgres.h"

#include "node/scan/scan_state.h"

void
rf_scan_prepare(RfScanState *state)
{
	PlanState *node = &state->css.ss.ps;

	if (state->spec.uses != NIL)
		return;
	rf_scan_spec_decode(&state->spec, (CustomScan *) node->plan);

	/* The filters belong to the plan that EvalPlanQual has interrupted. */
	if (node->state->es_epq_active != NULL)
		return;

	state->nprobes = list_length(state->spec.uses);
	state->probes = palloc(sizeof(RfProbe) * state->nprobes);
	state->slot_probes.probes = palloc(sizeof(RfProbe *) * state->nprobes);
	for (int i = 0; i < state->nprobes; i++)
		rf_probe_init(&state->probes[i], list_nth(state->spec.uses, i), node->state);
}

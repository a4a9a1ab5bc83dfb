/*
 * wrapper.h
 *	  For nodes that return their input's slots as they are.
 *
 * Both providers put their own function in PlanState.ExecProcNode, which saves a call per
 * row, and so they have no ExecCustomScan method.
 */
#ifndef RF_WRAPPER_H
#define RF_WRAPPER_H

#include "executor/executor.h"
#include "nodes/extensible.h"

/* Starts the node's input, and tells its reader to expect that input's slots. */
static inline void
rf_wrapper_begin(PlanState *node, int eflags)
{
	outerPlanState(node) = ExecInitNode(outerPlan(node->plan), node->state, eflags);
	node->resultops = ExecGetResultSlotOps(outerPlanState(node), &node->resultopsfixed);
	node->resultopsset = true;
}

/* An input whose parameters have changed is rescanned when it is next read. */
static inline void
rf_wrapper_rescan(PlanState *node)
{
	if (outerPlanState(node)->chgParam == NULL)
		ExecReScan(outerPlanState(node));
}

/* Is it a custom scan of the provider with this name? */
static inline bool
rf_is_provided_by(const PlanState *node, const char *provider)
{
	return IsA(node, CustomScanState) &&
		   strcmp(((const CustomScanState *) node)->methods->CustomName, provider) == 0;
}

/* The node of a list that has this plan_node_id, or NULL. */
static inline PlanState *
rf_find_node(const List *nodes, int id)
{
	ListCell *cell;

	foreach(cell, nodes)
		if (((PlanState *) lfirst(cell))->plan->plan_node_id == id)
			return lfirst(cell);
	return NULL;
}

#endif /* RF_WRAPPER_H */

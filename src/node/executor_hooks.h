/*
 * executor_hooks.h
 *	  Connecting the nodes of a plan that is about to run.
 */
#ifndef RF_EXECUTOR_HOOKS_H
#define RF_EXECUTOR_HOOKS_H

#include "nodes/execnodes.h"

#include "spec/spec.h"

extern void rf_executor_init(void);

static inline bool
rf_is_provided_by(const PlanState *node, const CustomScanMethods *methods)
{
	return IsA(node, CustomScanState) && ((CustomScan *) node->plan)->methods == methods;
}

#endif /* RF_EXECUTOR_HOOKS_H */

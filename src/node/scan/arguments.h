/*
 * arguments.h
 *	  Building a filter from the arguments of a scan's own conditions.
 */
#ifndef RF_SCAN_ARGUMENTS_H
#define RF_SCAN_ARGUMENTS_H

#include "runtime/probe.h"

extern bool rf_publish_arguments(PlanState *node, const RfProbe *probe, bool may_suspend);

#endif /* RF_SCAN_ARGUMENTS_H */

/*
 * arguments.h
 *	  Filters from what a scan's own conditions compare its columns with.
 */
#ifndef RF_PLACEMENT_ARGUMENTS_H
#define RF_PLACEMENT_ARGUMENTS_H

#include "planner/analysis/model.h"

extern List *rf_plan_argument_filters(RfNode *scan);
extern bool rf_same_arguments(const RfSite *a, const RfSite *b);

#endif /* RF_PLACEMENT_ARGUMENTS_H */

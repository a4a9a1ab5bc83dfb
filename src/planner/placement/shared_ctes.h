/*
 * shared_ctes.h
 *	  Filtering the plan of a CTE by what all of its readers want.
 */
#ifndef RF_SHARED_CTES_H
#define RF_SHARED_CTES_H

#include "planner/analysis/model.h"

extern void rf_filter_ctes(RfPlanner *planner);

#endif /* RF_SHARED_CTES_H */

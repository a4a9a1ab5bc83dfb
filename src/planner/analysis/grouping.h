/*
 * grouping.h
 *	  Whether a node keeps rows with different keys in different groups.
 */
#ifndef RF_GROUPING_H
#define RF_GROUPING_H

#include "planner/analysis/model.h"

extern bool rf_groups_by(const Plan *plan, const RfKey *key);

#endif /* RF_GROUPING_H */

/*
 * exits.h
 *	  The ways in which a plan can end before it has read all of its inputs.
 */
#ifndef RF_EXITS_H
#define RF_EXITS_H

#include "planner/analysis/model.h"

typedef enum RfStopper
{
	RF_NEVER_STOPPED,
	RF_STOPPED_BY_CALLER, /* that asks for a few rows, as SELECT INTO does */
	RF_STOPPED_BY_PLAN
} RfStopper;

extern bool rf_builds_first(const Plan *join);
extern Cost rf_exit_cost(const RfNode *node, Index filled_table);
extern Cost rf_bypass_cost(const RfNode *node, const RfNode *ancestor);
extern Cost rf_first_row_exit_cost(const RfNode *node);
extern const RfNode *rf_first_row_taker(const RfNode *node, const RfNode *ancestor);
extern RfStopper rf_find_stopper(const RfNode *node, const RfNode *own_join);

#endif /* RF_EXITS_H */

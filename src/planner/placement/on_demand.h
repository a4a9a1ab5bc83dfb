/*
 * on_demand.h
 *	  Sources for nested loops that look their keys up in an index.
 */
#ifndef RF_ON_DEMAND_H
#define RF_ON_DEMAND_H

#include "planner/analysis/model.h"

extern RfProposal *rf_propose_on_demand(RfPlanner *planner, RfNode *join);

#endif /* RF_ON_DEMAND_H */

/*
 * key_sources.h
 *	  Choosing where a join's filters are built.
 */
#ifndef RF_KEY_SOURCES_H
#define RF_KEY_SOURCES_H

#include "planner/analysis/model.h"

extern List *rf_propose_sources(RfPlanner *planner, RfNode *join, RfSide side);

#endif /* RF_KEY_SOURCES_H */

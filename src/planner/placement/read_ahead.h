/*
 * read_ahead.h
 *	  Sources that are read before their join would read them.
 */
#ifndef RF_READ_AHEAD_H
#define RF_READ_AHEAD_H

#include "planner/analysis/model.h"

extern bool rf_can_read_ahead(RfPlanner *planner, const RfKeySource *source,
							  RfNode *node);
extern List *rf_propose_reading_ahead(RfPlanner *planner, RfKeySource *proposal,
									  RfNode *input, const RfKeys *keys,
									  const RfKeys *target_keys);

#endif /* RF_READ_AHEAD_H */

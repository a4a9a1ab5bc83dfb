/*
 * solo.h
 *	  Finding the parallel scans that a leader may finish before its workers are up.
 */
#ifndef RF_SOLO_H
#define RF_SOLO_H

#include "planner/analysis/model.h"

extern int rf_most_solo_blocks(const RfNode *scan);

#endif /* RF_SOLO_H */

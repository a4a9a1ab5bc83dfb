/*
 * top_n.h
 *	  Filters from a Sort whose first rows are all that is wanted.
 */
#ifndef RF_PLACE_TOP_N_H
#define RF_PLACE_TOP_N_H

#include "planner/analysis/model.h"

extern void rf_place_top_n(RfPlanner *planner);

#endif /* RF_PLACE_TOP_N_H */

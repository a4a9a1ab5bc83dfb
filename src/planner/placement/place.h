/*
 * place.h
 *	  Choosing where filters are built and applied.
 */
#ifndef RF_PLACE_H
#define RF_PLACE_H

#include "planner/analysis/model.h"

extern void rf_place_filters(RfPlanner *planner);

#endif /* RF_PLACE_H */

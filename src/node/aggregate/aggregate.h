/*
 * aggregate.h
 *	  The RuntimeFilterAggregate node.
 */
#ifndef RF_AGGREGATE_H
#define RF_AGGREGATE_H

#include "nodes/extensible.h"

extern const CustomScanMethods rf_aggregate_methods;

#endif /* RF_AGGREGATE_H */

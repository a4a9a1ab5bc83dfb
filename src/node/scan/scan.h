/*
 * scan.h
 *	  The RuntimeFilterScan node.
 */
#ifndef RF_SCAN_H
#define RF_SCAN_H

#include "nodes/extensible.h"

#include "node/scan/sink.h"

extern const CustomScanMethods rf_scan_methods;

extern void rf_scan_feed(PlanState *node, RfSink *sink);

#endif /* RF_SCAN_H */

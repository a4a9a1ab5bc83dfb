/*
 * scan.h
 *	  The RuntimeFilterScan node.
 */
#ifndef RF_SCAN_H
#define RF_SCAN_H

#include "nodes/extensible.h"

extern const CustomScanMethods rf_scan_methods;

#endif /* RF_SCAN_H */

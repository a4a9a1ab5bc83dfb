/*
 * foreign_scan.h
 *	  Filters on foreign scans.
 */
#ifndef RF_FOREIGN_SCAN_H
#define RF_FOREIGN_SCAN_H

#include "runtime/probe.h"

extern void rf_remote_attach(const List *scans, const List *remotes);
extern const RfProbe *rf_remote_probes(const ForeignScanState *node, int *nprobes);

#endif /* RF_FOREIGN_SCAN_H */

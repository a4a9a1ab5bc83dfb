/*
 * remote.h
 *	  Filters on foreign scans.
 */
#ifndef RF_REMOTE_H
#define RF_REMOTE_H

#include "executor/probe.h"

extern void rf_remote_attach(const List *scans, const List *remotes);
extern const RfProbe *rf_remote_probes(const ForeignScanState *node, int *nprobes);

#endif /* RF_REMOTE_H */

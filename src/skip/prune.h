/*
 * prune.h
 *	  Finding out that a scan has no row to return.
 */
#ifndef RF_PRUNE_H
#define RF_PRUNE_H

#include "runtime/probe.h"

extern bool rf_filter_leaves_rows(RfProbe *probe, bool may_filter, bool may_prune,
								  RfTally *tally);
extern bool rf_fetch_filters(RfProbe *probes, int nprobes, bool may_filter,
							 bool may_prune, RfTally *tally);

#endif /* RF_PRUNE_H */

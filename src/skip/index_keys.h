/*
 * index_keys.h
 *	  Making a filter's keys a condition of one of PostgreSQL's index scans.
 */
#ifndef RF_INDEX_KEYS_H
#define RF_INDEX_KEYS_H

#include "access/skey.h"

#include "runtime/probe.h"

/* Starts out zeroed. */
typedef struct RfIndexKeys
{
	ScanKey key;		  /* once the scan has had one of ours */
	const RfProbe *probe; /* whose keys it has now, or NULL */
	uint64 generation;	  /* of those */
} RfIndexKeys;

extern void rf_choose_index_keys(RfIndexKeys *state, PlanState *scan, RfProbe *probes,
								 int nprobes);

#endif /* RF_INDEX_KEYS_H */

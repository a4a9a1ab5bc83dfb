/*
 * index_walk.h
 *	  Leading one of PostgreSQL's index scans through a filter's keys, a range at a time.
 */
#ifndef RF_INDEX_WALK_H
#define RF_INDEX_WALK_H

#include "utils/dsa.h"

#include "base/internals/index_scan.h"
#include "runtime/probe.h"

/* For the processes of a parallel index scan, in shared memory. */
typedef struct RfSharedWalk
{
	dsa_pointer_atomic choice;
	pg_atomic_uint32 taken; /* ranges */
} RfSharedWalk;

/* Starts out zeroed.  The owner sets the first two. */
typedef struct RfIndexWalk
{
	RfSharedWalk *shared;
	bool is_adaptive;

	MemoryContext context;
	ScanKey keys; /* the two that bound the scan; NULL unless it is being led */
	Datum *ends;  /* of the ranges, in ascending order */
	bool ascends; /* the scan */
	uint32 count;
	uint32 taken;
} RfIndexWalk;

extern void rf_shared_walk_init(RfSharedWalk *shared);
extern void rf_shared_walk_reset(RfSharedWalk *shared, dsa_area *area);
extern bool rf_begin_index_walk(RfIndexWalk *walk, PlanState *scan, RfExtraKeys *extra,
								RfProbe *probes, int nprobes);
extern bool rf_walk_on(RfIndexWalk *walk, PlanState *scan);

#endif /* RF_INDEX_WALK_H */

/*
 * index_keys.h
 *	  Making a filter's keys a condition of one of PostgreSQL's index scans.
 */
#ifndef RF_INDEX_KEYS_H
#define RF_INDEX_KEYS_H

#include "skip/index_walk.h"

/* Starts out zeroed. */
typedef struct RfIndexKeys
{
	RfExtraKeys extra;
	RfIndexWalk walk;
	ScanKey key;		  /* with the array */
	const RfProbe *probe; /* whose keys it has now, or NULL */
	uint64 generation;	  /* of those, or 0 if it has only some */
	bool is_marked;		  /* set by the owner: a merge join may go back in the scan */
	bool is_late;		  /* there may be keys that came after its start */
	int rows_to_wait;	  /* before they are looked at again */
} RfIndexKeys;

extern void rf_drop_index_keys(RfIndexKeys *state, PlanState *scan);
extern bool rf_choose_index_keys(RfIndexKeys *state, PlanState *scan, RfProbe *probes,
								 int nprobes);
extern void rf_note_late_keys(RfIndexKeys *state, const PlanState *scan,
							  const RfProbe *probe);
extern void rf_catch_up_index_keys(RfIndexKeys *state, PlanState *scan, RfProbe *probes,
								   int nprobes, TupleTableSlot *slot);

#endif /* RF_INDEX_KEYS_H */

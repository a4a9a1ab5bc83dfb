/*
 * on_demand_trigger.h
 *	  Deciding when a join has wasted enough to deserve a filter.
 */
#ifndef RF_ON_DEMAND_TRIGGER_H
#define RF_ON_DEMAND_TRIGGER_H

#include "executor/instrument.h"
#include "nodes/execnodes.h"

#include "base/internals/executor_state.h"
#include "runtime/registry.h"

typedef struct RfTrigger
{
	int64 start;		 /* the buffer clock when the executor started */
	int64 first_row;	 /* when the loop first asked for another outer row */
	int64 last_row;		 /* when it got its last one; -1 if it has none */
	int64 rows;			 /* of the outer input */
	int64 misses;		 /* of those, that found no partner */
	int64 cached_misses; /* of those, without a lookup */
	bool is_memoized;	 /* otherwise those had a NULL key */
	int64 miss_buffers;	 /* that their lookups read */
	double row_cost;	 /* of the key scan */
	double block_cost;	 /* likewise, beyond rf_block_cost() */
	double scan_cost;	 /* 0 until it is needed */
} RfTrigger;

extern void rf_trigger_init(RfTrigger *trigger, int key_scan_cost, bool is_vector_scan);
extern bool rf_trigger_fires(RfTrigger *trigger, const PlanState *join,
							 ScanState *key_scan, RfDemand demand);

/* A measure of the work done so far that, unlike time, is the same in every run. */
static inline int64
rf_buffer_clock(void)
{
	return pgBufferUsage.shared_blks_hit + pgBufferUsage.shared_blks_read +
		   pgBufferUsage.local_blks_hit + pgBufferUsage.local_blks_read;
}

/* To be called when the loop asks for another outer row. */
static inline void
rf_trigger_count(RfTrigger *trigger, const PlanState *loop)
{
	if (trigger->rows++ == 1)
		trigger->first_row = rf_buffer_clock();
	if (rf_nested_loop_has_matched(loop) || trigger->last_row < 0)
		return;
	trigger->is_memoized = IsA(innerPlanState(loop), MemoizeState);
	trigger->misses++;
	trigger->cached_misses += rf_buffer_clock() == trigger->last_row;
	trigger->miss_buffers += rf_buffer_clock() - trigger->last_row;
}

/*
 * The same for some rows that another node has joined for the loop.  That has looked up
 * in vain only those of the misses whose keys were new, and read so many buffers for
 * them. The others count for what they would have cost the loop.
 */
static inline void
rf_trigger_count_batch(RfTrigger *trigger, const PlanState *loop, int rows, int misses,
					   int new_misses, int64 buffers)
{
	int repeated = misses - new_misses;

	trigger->is_memoized = IsA(innerPlanState(loop), MemoizeState);
	trigger->rows += rows;
	trigger->misses += new_misses;
	trigger->miss_buffers += buffers;
	if (trigger->is_memoized)
		trigger->cached_misses += repeated;
	else
		trigger->miss_buffers +=
			repeated * trigger->miss_buffers / Max(trigger->misses, 1);
	trigger->misses += repeated;
}

#endif /* RF_ON_DEMAND_TRIGGER_H */

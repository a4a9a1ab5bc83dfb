/*
 * on_demand_trigger.c
 *	  Deciding when a join has wasted enough to deserve a filter.
 *
 * A filter would spare the loop the lookups that find nothing, and whatever was done to
 * their rows before.  It is built if the lookups that are yet to be wasted should cost
 * well more than the key scan, or if that scan is a trifle beside the whole query.
 * It would spare a hash join the rows that it hashes in vain, of which nothing is known
 * but that the planner expects them to be most.
 */
#include "postgres.h"

#include "optimizer/plancat.h"

#include "base/costs.h"
#include "cache/coverage.h"
#include "node/build/on_demand_trigger.h"
#include "node/scan/scan_state.h"

#define SAFETY_FACTOR 2
#define TRIFLING_SHARE 0.05

/* Every row is tested, and half of them are returned. */
#define CACHED_ROW_SAVING \
	(RF_TEST_COST - RF_CACHED_TEST_COST + (RF_ROW_COST - RF_MAKING_COST) / 2.0)

/*
 * If the key scan tests quals on vectors, suppose that half of the rows go no further.
 */
void
rf_trigger_init(RfTrigger *trigger, int key_scan_cost, bool is_vector_scan)
{
	double row_cost = RF_ROW_COST + key_scan_cost;

	*trigger =
		(RfTrigger){.start = rf_buffer_clock(),
					.first_row = rf_buffer_clock(),
					.last_row = -1,
					.block_cost = is_vector_scan ? RF_PREFETCHED_BLOCK_COST :
												   RF_UNPREFETCHED_BLOCK_COST,
					.row_cost = is_vector_scan ? RF_TEST_COST + row_cost / 2 : row_cost};
}

static double
cached_share(ScanState *scan)
{
	RfScanState *state = (RfScanState *) scan;

	if (!IsA(scan, CustomScanState) || !state->may_filter)
		return 0;
	rf_scan_prepare(state);
	return rf_cached_share(scan->ss_currentRelation, state->spec.columns);
}

static double
scan_cost(const RfTrigger *trigger, ScanState *scan)
{
	double share = cached_share(scan);
	BlockNumber pages;
	double rows;
	double all_visible;

	estimate_rel_size(scan->ss_currentRelation, NULL, &pages, &rows, &all_visible);
	return (pages * (1 - share) + 1) * (rf_block_cost(pages) + trigger->block_cost) +
		   rows * (trigger->row_cost - share * CACHED_ROW_SAVING);
}

/*
 * The loop's work that is left, as a multiple of what it has done.  A scan speaks only
 * for its own part of that, not for the partitions or passes before it.
 */
static double
loop_work_left(const RfTrigger *trigger, RfDemand demand)
{
	double earlier = (double) Max(demand.since - trigger->first_row, 0) /
					 (double) (rf_buffer_clock() - trigger->first_row + 1);

	return earlier * RF_SOME_DEMAND.work_left + (1 - earlier) * demand.work_left;
}

/* The planner's estimate is believed for as many rows again as there have been. */
static double
rows_to_be_hashed(const PlanState *join, RfDemand demand)
{
	double returned = (double) demand.rows_returned;

	if (demand.is_measured)
		return returned * demand.work_left;
	return Min(
		Max(innerPlan(join->plan)->plan_rows - returned, returned * demand.work_left),
		returned);
}

/* Should the filter be built now, for a scan that asks for it? */
bool
rf_trigger_fires(RfTrigger *trigger, const PlanState *join, ScanState *key_scan,
				 RfDemand demand)
{
	double work_left = loop_work_left(trigger, demand);
	double work = (double) (rf_buffer_clock() - trigger->start) * RF_BLOCK_COST;
	double looked_up =
		(double) trigger->miss_buffers * RF_LOOKUP_BUFFER_COST +
		(double) (trigger->misses - trigger->cached_misses) * RF_RESCAN_COST;
	double cached = (double) trigger->cached_misses * RF_MEMOIZED_COST;

	/* Suppose that the rows which the scan's quals reject lack partners as often. */
	double rejected = (double) demand.rows_rejected * RF_ROW_COST *
					  (double) trigger->misses / (double) (trigger->rows + 1);

	/* A Memoize node's lookups grow rarer as it fills. */
	double to_be_wasted =
		looked_up * (trigger->is_memoized && cached > 0 ? Min(work_left, 2) : work_left) +
		(cached + rejected) * work_left;

	if (trigger->scan_cost == 0)
		trigger->scan_cost = scan_cost(trigger, key_scan);
	if (IsA(join, HashJoinState))
		to_be_wasted = rows_to_be_hashed(join, demand) * RF_BUILD_COST / 2;
	return to_be_wasted >= trigger->scan_cost * SAFETY_FACTOR ||
		   (IsA(join, NestLoopState) &&
			work * Max(work_left, 1) * TRIFLING_SHARE >= trigger->scan_cost);
}

/*
 * build_parallel.h
 *	  What the processes that run one RuntimeFilterBuild have in common.
 */
#ifndef RF_BUILD_PARALLEL_H
#define RF_BUILD_PARALLEL_H

#include "utils/dsa.h"

#include "node/build/filter_builder.h"

typedef struct RfParallelBuild RfParallelBuild;

typedef enum RfOutcome
{
	RF_NOT_BUILT,
	RF_BUILT,
	RF_TOO_MANY_ROWS,
	RF_KEYS_TOO_LONG,
	RF_REBUILT_TOO_OFTEN,
	RF_OUT_OF_MEMORY
} RfOutcome;

/* How the last build of a filter ended, for EXPLAIN. */
typedef struct RfReport
{
	RfOutcome outcome;
	RfFilterSummary summary; /* if it was built */
} RfReport;

extern Size rf_parallel_build_size(int nfilters);
extern void rf_parallel_build_init(RfParallelBuild *shared, int nfilters);
extern void rf_parallel_build_reset(RfParallelBuild *shared, dsa_area *area);

extern void rf_parallel_build_enlist(RfParallelBuild *shared);
extern bool rf_parallel_build_contribute(RfParallelBuild *shared, dsa_area *area,
										 RfFilterBuilder *builders);
extern bool rf_parallel_build_merge(RfParallelBuild *shared, dsa_area *area,
									RfFilterBuilder *builders);

extern void rf_parallel_build_exchange_reports(RfParallelBuild *shared,
											   RfReport *reports);

#endif /* RF_BUILD_PARALLEL_H */

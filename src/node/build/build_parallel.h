/*
 * build_parallel.h
 *	  What the processes that run one RuntimeFilterBuild have in common.
 */
#ifndef RF_BUILD_PARALLEL_H
#define RF_BUILD_PARALLEL_H

#include "utils/dsa.h"

#include "node/build/filter_builder.h"

typedef struct RfShare RfShare;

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

extern Size rf_share_size(int nfilters);
extern void rf_share_init(RfShare *share, int nfilters);
extern void rf_share_reset(RfShare *share, dsa_area *area);

extern void rf_share_enlist(RfShare *share);
extern bool rf_share_contribute(RfShare *share, dsa_area *area, RfDraft *drafts);
extern bool rf_share_merge(RfShare *share, dsa_area *area, RfDraft *drafts);

extern void rf_share_exchange_reports(RfShare *share, RfReport *reports);

#endif /* RF_BUILD_PARALLEL_H */

/*
 * aggregate_explain.h
 *	  What EXPLAIN shows of a RuntimeFilterAggregate.
 */
#ifndef RF_AGGREGATE_EXPLAIN_H
#define RF_AGGREGATE_EXPLAIN_H

#include "access/parallel.h"

#include "base/compat.h"

extern Size rf_aggregate_estimate_dsm(CustomScanState *node, ParallelContext *context);
extern void rf_aggregate_initialize_dsm(CustomScanState *node, ParallelContext *context,
										void *memory);
extern void rf_aggregate_initialize_worker(CustomScanState *node, shm_toc *toc,
										   void *memory);
extern void rf_aggregate_shutdown(CustomScanState *node);
extern void rf_explain_aggregate(CustomScanState *node, List *ancestors,
								 ExplainState *es);

#endif /* RF_AGGREGATE_EXPLAIN_H */

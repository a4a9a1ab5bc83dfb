/*
 * scan_parallel.h
 *	  RuntimeFilterScan's part in a parallel plan.
 */
#ifndef RF_SCAN_PARALLEL_H
#define RF_SCAN_PARALLEL_H

#include "access/parallel.h"
#include "nodes/execnodes.h"

extern Size rf_scan_estimate_dsm(CustomScanState *node, ParallelContext *context);
extern void rf_scan_initialize_dsm(CustomScanState *node, ParallelContext *context,
								   void *memory);
extern void rf_scan_reinitialize_dsm(CustomScanState *node, ParallelContext *context,
									 void *memory);
extern void rf_scan_initialize_worker(CustomScanState *node, shm_toc *toc, void *memory);
extern void rf_scan_shutdown(CustomScanState *node);

#endif /* RF_SCAN_PARALLEL_H */

/*
 * workers.h
 *	  Starting no workers for a Gather that has too little to share out.
 */
#ifndef RF_WORKERS_H
#define RF_WORKERS_H

#include "access/parallel.h"

#include "node/scan/scan_state.h"

extern RfIndexRange *rf_shared_range(PlanState *node, const Bitmapset *sent_params);
extern void rf_choose_workers(const RfScanState *state, ParallelContext *context);

#endif /* RF_WORKERS_H */

/*
 * workers.h
 *	  Starting no workers for a Gather that has no rows to share out.
 */
#ifndef RF_WORKERS_H
#define RF_WORKERS_H

#include "access/parallel.h"
#include "nodes/execnodes.h"

#include "base/internals/index_scan.h"

extern RfIndexRange *rf_shared_range(PlanState *node, const Bitmapset *sent_params);
extern void rf_choose_workers(const RfIndexRange *range, ParallelContext *context);

#endif /* RF_WORKERS_H */

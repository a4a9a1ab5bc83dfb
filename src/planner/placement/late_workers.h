/*
 * late_workers.h
 *	  Finding the parallel plans whose leader may start without its workers.
 */
#ifndef RF_LATE_WORKERS_H
#define RF_LATE_WORKERS_H

#include "planner/analysis/model.h"

extern void rf_plan_late_workers(RfNode *scan, RfScanSpec *spec);

#endif /* RF_LATE_WORKERS_H */

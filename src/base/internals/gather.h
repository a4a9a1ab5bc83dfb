/*
 * gather.h
 *	  Starting a Gather or Gather Merge without its workers, and launching them later.
 */
#ifndef RF_GATHER_H
#define RF_GATHER_H

#include "access/parallel.h"
#include "nodes/execnodes.h"

extern ParallelContext *rf_gather_begin_alone(PlanState *node);
extern TupleTableSlot *rf_gather_fetch_own_row(PlanState *node);
extern void rf_gather_launch(PlanState *node);

#endif /* RF_GATHER_H */

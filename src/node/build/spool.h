/*
 * spool.h
 *	  Rows that were read before the plan asked for them.
 */
#ifndef RF_SPOOL_H
#define RF_SPOOL_H

#include "nodes/execnodes.h"

typedef struct RfSpool RfSpool;

extern RfSpool *rf_spool_create(EState *estate, TupleDesc desc);
extern bool rf_spool_add(RfSpool *spool, TupleTableSlot *slot);
extern TupleTableSlot *rf_spool_next(RfSpool *spool);
extern void rf_spool_rewind(RfSpool *spool);
extern void rf_spool_clear(RfSpool *spool);

#endif /* RF_SPOOL_H */

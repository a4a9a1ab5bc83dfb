/*
 * row_batch.h
 *	  Rows that have come one at a time, as a batch.
 */
#ifndef RF_ROW_BATCH_H
#define RF_ROW_BATCH_H

#include "batch/batch.h"

extern RfBatchSource *rf_row_batch_create(TupleDesc desc, const List *columns);
extern void rf_row_batch_clear(RfBatchSource *source);
extern bool rf_row_batch_add(RfBatchSource *source, TupleTableSlot *slot);
extern TupleTableSlot *rf_row_batch_get(RfBatchSource *source, int row);

#endif /* RF_ROW_BATCH_H */

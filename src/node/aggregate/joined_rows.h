/*
 * joined_rows.h
 *	  Rows that have been joined in batches, and wait to be returned one at a time.
 */
#ifndef RF_JOINED_ROWS_H
#define RF_JOINED_ROWS_H

#include "compute/work.h"

typedef struct RfJoinedRows RfJoinedRows;

extern RfJoinedRows *rf_joined_rows_create(RfWork *work, const List *outputs,
										   TupleDesc desc);
extern void rf_joined_rows_compute(RfJoinedRows *rows, RfWork *work);
extern void rf_joined_rows_add(RfJoinedRows *rows, const RfEntries *entries);
extern bool rf_joined_rows_are_full(const RfJoinedRows *rows);
extern TupleTableSlot *rf_joined_rows_take(RfJoinedRows *rows);

#endif /* RF_JOINED_ROWS_H */

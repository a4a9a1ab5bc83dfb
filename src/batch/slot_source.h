/*
 * slot_source.h
 *	  A row in a slot, as a batch of one.
 */
#ifndef RF_SLOT_SOURCE_H
#define RF_SLOT_SOURCE_H

#include "batch/batch.h"

extern RfBatchSource *rf_slot_source_create(void);
extern void rf_slot_source_select(RfBatchSource *source, TupleTableSlot *slot);

#endif /* RF_SLOT_SOURCE_H */

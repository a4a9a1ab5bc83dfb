/*
 * row_maker.h
 *	  Making the rows that a RuntimeFilterAggregate returns.
 */
#ifndef RF_ROW_MAKER_H
#define RF_ROW_MAKER_H

#include "compute/grouping.h"
#include "compute/totals.h"
#include "spec/spec.h"

typedef struct RfRowMaker RfRowMaker;

extern RfRowMaker *rf_row_maker_create(const RfAggregateSpec *spec, ScanState *node);
extern TupleTableSlot *rf_make_single_row(RfRowMaker *maker, TupleTableSlot *input);
extern TupleTableSlot *rf_make_group_row(RfRowMaker *maker, const RfGrouping *grouping,
										 RfTotals *totals, int32 group);

#endif /* RF_ROW_MAKER_H */

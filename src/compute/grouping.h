/*
 * grouping.h
 *	  Numbering the groups that the entries of a batch belong to.
 */
#ifndef RF_GROUPING_H
#define RF_GROUPING_H

#include "compute/work.h"

typedef struct RfGrouping RfGrouping;

extern RfGrouping *rf_grouping_create(RfWork *work, const List *outputs);
extern bool rf_grouping_assign(RfGrouping *grouping, RfWork *work,
							   const RfEntries *entries, int32 *groups);
extern int rf_grouping_last(const RfGrouping *grouping);
extern void rf_grouping_read(const RfGrouping *grouping, int32 group,
							 TupleTableSlot *slot);

#endif /* RF_GROUPING_H */

/*
 * totals.h
 *	  The counts, sums, minimums and maximums of groups.
 */
#ifndef RF_TOTALS_H
#define RF_TOTALS_H

#include "compute/work.h"

/* No total overflows within so many rows. */
#define RF_MOST_TOTALLED_ROWS (1 << 26)

typedef struct RfTotals RfTotals;

extern RfTotals *rf_totals_create(RfWork *work, const List *measures, bool expects_long);
extern void rf_totals_compute(RfTotals *totals, RfWork *work);
extern bool rf_totals_make_room(RfTotals *totals, int last_group);
extern void rf_totals_add(RfTotals *totals, const RfWork *work, const int32 *groups);
extern bool rf_totals_have_group(const RfTotals *totals, int32 group);
extern void rf_totals_take(RfTotals *totals, int32 group, Datum *values, bool *nulls);

#endif /* RF_TOTALS_H */

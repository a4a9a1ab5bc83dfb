/*
 * decimal.h
 *	  Numeric values as integers.
 *
 * A *decimal* is a 64-bit integer and the number of its digits that follow the point.
 * That *scale* is the value's display scale, so a result prints as PostgreSQL's would.
 */
#ifndef RF_DECIMAL_H
#define RF_DECIMAL_H

#include "compute/work.h"

#define RF_GREATEST_SCALE 16

/* Without these, the planner takes over no aggregate. */
#if defined(HAVE_INT128) && defined(USE_FLOAT8_BYVAL)
#define RF_CAN_COMPUTE true
typedef int128 RfWide;
#else
#define RF_CAN_COMPUTE false
typedef int64 RfWide;
#endif

extern const int64 rf_powers_of_ten[19];

extern bool rf_read_decimal(Datum numeric, int64 *value, uint8 *scale);
extern void rf_read_decimals(RfValues numerics, const RfEntries *entries,
							 RfValues decimals, RfEntries *others);
extern Datum rf_make_numeric(RfWide value, int scale);

/* Returns -1, 0 or 1.  The scales may differ by RF_GREATEST_SCALE. */
static inline int
rf_compare_decimals(int64 a, int a_scale, int64 b, int b_scale)
{
	RfWide left = a;
	RfWide right = b;

	if (a_scale < b_scale)
		left *= rf_powers_of_ten[b_scale - a_scale];
	else
		right *= rf_powers_of_ten[a_scale - b_scale];
	return (left > right) - (left < right);
}

#endif /* RF_DECIMAL_H */

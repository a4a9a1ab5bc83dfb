/*
 * long_sum.h
 *	  Summing numerics that have too many digits to be decimals.
 */
#ifndef RF_LONG_SUM_H
#define RF_LONG_SUM_H

#include "compute/decimal.h"

#define RF_LIMBS 8

/* Starts out zeroed. */
typedef struct RfLongSum
{
	RfWide limbs[RF_LIMBS];
	int scale;
} RfLongSum;

extern bool rf_fits_long_sum(Datum numeric);
extern void rf_long_sum_add(RfLongSum *sum, Datum numeric);
extern Datum rf_long_sum_finish(const RfLongSum *sum, Datum rest, int rest_scale);

#endif /* RF_LONG_SUM_H */

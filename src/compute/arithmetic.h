/*
 * arithmetic.h
 *	  The loops that compute and compare integers, floats and decimals.
 */
#ifndef RF_ARITHMETIC_H
#define RF_ARITHMETIC_H

#include "compute/recipe.h"
#include "compute/work.h"

extern void rf_calculate(RfWork *work, const RfRecipe *recipe, RfValues left,
						 RfValues right, const RfEntries *entries, RfValues result);

static inline double
rf_value_float(int64 value)
{
	return DatumGetFloat8((Datum) value);
}

#endif /* RF_ARITHMETIC_H */

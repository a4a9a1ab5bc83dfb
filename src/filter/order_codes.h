/*
 * order_codes.h
 *	  Codes for floats and numerics that sort as the values do.
 *
 * They follow the types' default b-tree operators: NaN equals itself and is greater than
 * all else, -0 equals 0, and 1.0 equals 1.00.
 */
#ifndef RF_ORDER_CODES_H
#define RF_ORDER_CODES_H

#include <math.h>

#include "base/internals/numeric_format.h"

/* A numeric's code has 8 bits of weight, 54 of digits, and one that says "and more". */
#define RF_CODED_DIGITS 4
#define RF_WEIGHT_SHIFT 55
#define RF_LEAST_WEIGHT (-126)
#define RF_GREATEST_WEIGHT 126
#define RF_INFINITY_CODE (PG_INT64_MAX - 3)
#define RF_NAN_CODE (PG_INT64_MAX - 1)

/* The bits of a float are its sign, and a magnitude that sorts as an integer does. */
static inline int64
rf_float_code(double value)
{
	int64 bits;

	memcpy(&bits, &value, sizeof(bits));
	if (isnan(value))
		return RF_NAN_CODE;
	return bits < 0 ? -(bits & PG_INT64_MAX) : bits;
}

/* An even code stands for one value, and an odd one for all between its neighbours. */
static inline int64
rf_numeric_code(const void *value)
{
	RfNumeric numeric = rf_numeric_unpack(value);
	int64 digits = 0;
	int64 code;

	if (unlikely(numeric.kind != RF_NUMERIC_FINITE))
		return numeric.kind == RF_NUMERIC_NAN	   ? RF_NAN_CODE :
			   numeric.kind == RF_NUMERIC_INFINITY ? RF_INFINITY_CODE :
													 -RF_INFINITY_CODE;
	if (numeric.ndigits == 0)
		return 0;

	for (int i = 0; i < RF_CODED_DIGITS; i++)
		digits = digits * RF_NUMERIC_BASE +
				 (i < numeric.ndigits ? rf_numeric_digit(&numeric, i) : 0);
	if (unlikely(numeric.weight < RF_LEAST_WEIGHT))
		code = 1;
	else if (unlikely(numeric.weight > RF_GREATEST_WEIGHT))
		code = RF_INFINITY_CODE - 1;
	else
		code = (int64) (numeric.weight - RF_LEAST_WEIGHT) << RF_WEIGHT_SHIFT |
			   digits << 1 | (numeric.ndigits > RF_CODED_DIGITS);
	return numeric.is_negative ? -code : code;
}

#endif /* RF_ORDER_CODES_H */

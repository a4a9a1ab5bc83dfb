/*
 * decimal.c
 *	  Numeric values as integers.
 */
#include "postgres.h"

#include "common/int.h"
#include "utils/fmgrprotos.h"
#include "utils/numeric.h"

#include "base/compat.h"
#include "base/internals/numeric_format.h"
#include "compute/decimal.h"

/* Decimal ones in one of a numeric's digits */
#define DIGIT_WIDTH 4

const int64 rf_powers_of_ten[19] = {1,
									10,
									100,
									1000,
									10000,
									100000,
									1000000,
									10000000,
									100000000,
									1000000000,
									INT64CONST(10000000000),
									INT64CONST(100000000000),
									INT64CONST(1000000000000),
									INT64CONST(10000000000000),
									INT64CONST(100000000000000),
									INT64CONST(1000000000000000),
									INT64CONST(10000000000000000),
									INT64CONST(100000000000000000),
									INT64CONST(1000000000000000000)};

static pg_attribute_always_inline bool
read_decimal(const void *address, int64 *value, uint8 *scale)
{
	RfNumeric parts;
	int64 integer = 0;
	int64 last;
	int exponent; /* of ten, by which the last digit is to be multiplied */

	if (rf_is_toasted(address))
		return false;
	parts = rf_numeric_unpack(address);
	if (parts.kind != RF_NUMERIC_FINITE || parts.scale > RF_GREATEST_SCALE ||
		DIGIT_WIDTH * (parts.weight + 1) + parts.scale > 18 + DIGIT_WIDTH)
		return false;
	*scale = (uint8) parts.scale;
	*value = 0;
	if (parts.ndigits == 0)
		return true;

	exponent = DIGIT_WIDTH * (parts.weight + 1 - parts.ndigits) + parts.scale;
	if (exponent <= -DIGIT_WIDTH || exponent > 18 - DIGIT_WIDTH)
		return false;
	for (int digit = 0; digit < parts.ndigits - 1; digit++)
		if (pg_mul_s64_overflow(integer, RF_NUMERIC_BASE, &integer) ||
			pg_add_s64_overflow(integer, rf_numeric_digit(&parts, digit), &integer))
			return false;

	/* What lies beyond the scale is zero. */
	last =
		(int64) (rf_numeric_digit(&parts, parts.ndigits - 1) *
				 (uint64)
					 rf_powers_of_ten[exponent < 0 ? exponent + DIGIT_WIDTH : exponent]);
	if (exponent < 0)
		last /= RF_NUMERIC_BASE;
	if (pg_mul_s64_overflow(integer, rf_powers_of_ten[exponent + DIGIT_WIDTH],
							&integer) ||
		pg_add_s64_overflow(integer, last, &integer))
		return false;
	*value = parts.is_negative ? -integer : integer;
	return true;
}

/* Returns false if a numeric is toasted, is not finite, or has too many digits. */
bool
rf_read_decimal(Datum numeric, int64 *value, uint8 *scale)
{
	return read_decimal(DatumGetPointer(numeric), value, scale);
}

/* Fills in the values and scales of some entries' decimals, or puts them in doubt. */
void
rf_read_decimals(RfWork *work, RfValues numerics, const RfEntries *entries,
				 RfValues decimals)
{
	int i;

	rf_foreach_entry(i, entries)
	{
		const void *address = DatumGetPointer((Datum) numerics.values[i]);

		if (!numerics.nulls[i] &&
			!read_decimal(address, &decimals.values[i], &decimals.scales[i]))
			rf_doubt(work, i);
	}
}

/* The numeric that has these digits and this display scale. */
Datum
rf_make_numeric(RfWide value, int scale)
{
	int64 base = rf_powers_of_ten[18];
	Datum high;

	if (value == (int64) value)
		return rf_scaled_numeric((int64) value, scale);
	high = DirectFunctionCall2(numeric_mul, rf_make_numeric(value / base, scale),
							   rf_scaled_numeric(base, 0));
	return DirectFunctionCall2(numeric_add, high,
							   rf_scaled_numeric((int64) (value % base), scale));
}

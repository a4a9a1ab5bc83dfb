/*
 * decimal.c
 *	  Numeric values as integers.
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"
#include "utils/numeric.h"

#include "base/compat.h"
#include "base/internals/numeric_format.h"
#include "compute/decimal.h"

/* Decimal ones in one of a numeric's digits */
#define DIGIT_WIDTH 4

/* Of those, the most that a decimal can need, and that the quick way reads */
#define MOST_DIGITS 6
#define SHORT_DIGITS 3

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

/* Returns false if a numeric is toasted, is not finite, or has too many digits. */
bool
rf_read_decimal(Datum numeric, int64 *value, uint8 *scale)
{
	RfNumeric parts;
	RfWide integer = 0;
	int exponent; /* of ten, by which the digits are to be multiplied */

	if (rf_is_toasted(DatumGetPointer(numeric)))
		return false;
	parts = rf_numeric_unpack(DatumGetPointer(numeric));
	exponent = DIGIT_WIDTH * (parts.weight + 1 - parts.ndigits) + parts.scale;
	if (parts.kind != RF_NUMERIC_FINITE || parts.scale > RF_GREATEST_SCALE ||
		parts.ndigits > MOST_DIGITS || exponent <= -DIGIT_WIDTH ||
		exponent > Min(18, 30 - DIGIT_WIDTH * parts.ndigits))
		return false;

	for (int digit = 0; digit < parts.ndigits; digit++)
		integer = integer * RF_NUMERIC_BASE + rf_numeric_digit(&parts, digit);
	if (exponent >= 0)
		integer *= rf_powers_of_ten[exponent];
	else
		integer /= rf_powers_of_ten[-exponent];
	*value = (int64) (parts.is_negative ? -integer : integer);
	*scale = (uint8) parts.scale;
	return integer <= PG_INT64_MAX;
}

/*
 * What lies beyond a numeric's scale is zero, so dividing its digits by ten leaves no
 * remainder.  That is a shift, and a multiplication by the inverse of five modulo 2^64.
 */
#define FIFTH UINT64CONST(0xCCCCCCCCCCCCCCCD)
#define FIFTH_2 (FIFTH * FIFTH)
#define FIFTH_4 (FIFTH_2 * FIFTH_2)
#define FIFTH_8 (FIFTH_4 * FIFTH_4)
#define LEAST_EXPONENT (-11)

static const uint64 factors[] = {FIFTH_8 * FIFTH_2 * FIFTH,
								 FIFTH_8 *FIFTH_2,
								 FIFTH_8 *FIFTH,
								 FIFTH_8,
								 FIFTH_4 *FIFTH_2 *FIFTH,
								 FIFTH_4 *FIFTH_2,
								 FIFTH_4 *FIFTH,
								 FIFTH_4,
								 FIFTH_2 *FIFTH,
								 FIFTH_2,
								 FIFTH,
								 1,
								 10,
								 100,
								 1000,
								 10000,
								 100000,
								 1000000};

/*
 * The same for one that has a short header and at most three digits, as amounts of money
 * do.  How many is not predictable, so this has no branch on that.
 */
static inline bool
read_short_decimal(const void *address, int64 *value, uint8 *scale)
{
	RfNumeric parts;
	uint64 integer = 0;
	int exponent;

	if (!VARATT_IS_1B(address) || VARATT_IS_1B_E(address))
		return false;
	parts = rf_numeric_unpack(address);
	exponent = DIGIT_WIDTH * (parts.weight + 1 - SHORT_DIGITS) + parts.scale;
	if (parts.kind != RF_NUMERIC_FINITE || parts.scale > RF_GREATEST_SCALE ||
		parts.ndigits > SHORT_DIGITS ||
		(Size) (exponent - LEAST_EXPONENT) >= lengthof(factors))
		return false;

	/* In place of a digit that it lacks, this reads the word before them and ignores it.
	 */
	for (int digit = 0; digit < SHORT_DIGITS; digit++)
	{
		int has_digit = -(digit < parts.ndigits);

		integer = integer * RF_NUMERIC_BASE +
				  (rf_numeric_digit(&parts, digit | ~has_digit) & has_digit);
	}
	integer = (integer >> Max(-exponent, 0)) * factors[exponent - LEAST_EXPONENT];
	*value = (int64) ((integer ^ -(uint64) parts.is_negative) + parts.is_negative);
	*scale = (uint8) parts.scale;
	return true;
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
			unlikely(
				!read_short_decimal(address, &decimals.values[i], &decimals.scales[i])) &&
			!rf_read_decimal((Datum) numerics.values[i], &decimals.values[i],
							 &decimals.scales[i]))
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

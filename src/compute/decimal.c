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

/* In bytes; and in place of the scale of one of its values */
#define SMALL_DICTIONARY 1024
#define UNREAD PG_UINT8_MAX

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
#define FIFTH_TO(n) \
	(((n) % 2 ? FIFTH : 1) * ((n) / 2 % 2 ? FIFTH_2 : 1) * ((n) / 4 % 2 ? FIFTH_4 : 1) * \
	 ((n) / 8 ? FIFTH_8 : 1))
#define LEAST_EXPONENT (-11)

static const uint64 factors[] = {
	FIFTH_TO(11), FIFTH_TO(10), FIFTH_TO(9), FIFTH_TO(8), FIFTH_TO(7), FIFTH_TO(6),
	FIFTH_TO(5),  FIFTH_TO(4),	FIFTH_TO(3), FIFTH_TO(2), FIFTH_TO(1), 1,
	10,			  100,			1000,		 10000,		  100000,	   1000000};

/* In place of a digit that a numeric lacks, this reads the word before the first. */
static inline uint64
digit_or_zero(const RfNumeric *parts, int digit)
{
	int has_digit = -(digit < parts->ndigits);

	return rf_numeric_digit(parts, digit | ~has_digit) & has_digit;
}

/*
 * As rf_read_decimal(), for one that has a short header and at most three digits, as
 * amounts of money do.  How many is not predictable, so this has no branch on that.
 */
static inline bool
read_short_decimal(const void *address, int64 *value, uint8 *scale)
{
	RfNumeric parts;
	uint64 integer;
	int exponent;

	if (!VARATT_IS_1B(address) || VARATT_IS_1B_E(address))
		return false;
	parts = rf_numeric_unpack(address);
	exponent = DIGIT_WIDTH * (parts.weight + 1 - SHORT_DIGITS) + parts.scale;
	if (parts.kind != RF_NUMERIC_FINITE || parts.scale > RF_GREATEST_SCALE ||
		parts.ndigits > SHORT_DIGITS ||
		(Size) (exponent - LEAST_EXPONENT) >= lengthof(factors))
		return false;

	integer = digit_or_zero(&parts, 0) * RF_NUMERIC_BASE * RF_NUMERIC_BASE +
			  digit_or_zero(&parts, 1) * RF_NUMERIC_BASE + digit_or_zero(&parts, 2);
	integer = (integer >> Max(-exponent, 0)) * factors[exponent - LEAST_EXPONENT];
	*value = (int64) ((integer ^ -(uint64) parts.is_negative) + parts.is_negative);
	*scale = (uint8) parts.scale;
	return true;
}

static inline bool
read_decimal(int64 address, int64 *value, uint8 *scale)
{
	return likely(read_short_decimal(DatumGetPointer((Datum) address), value, scale)) ||
		   rf_read_decimal((Datum) address, value, scale);
}

/* Reads each value of a cached column's small dictionary once. */
static void
read_by_dictionary(const RfVector *column, const RfEntries *entries, RfValues decimals,
				   RfEntries *others)
{
	int64 values[SMALL_DICTIONARY];
	uint8 scales[SMALL_DICTIONARY];
	int64 first = column->dictionary;
	int i;

	memset(scales, UNREAD, column->dictionary_size);
	rf_foreach_entry(i, entries)
	{
		int64 place = column->values[i] - first;

		if (unlikely(scales[place] == UNREAD) &&
			!rf_read_decimal((Datum) column->values[i], &values[place], &scales[place]))
		{
			scales[place] = UNREAD;
			others->entries[others->count++] = (uint16) i;
			continue;
		}
		decimals.values[i] = values[place];
		decimals.scales[i] = scales[place];
	}
}

/* Fills in the values and scales of some entries' decimals, and lists those that have
 * none. */
void
rf_read_decimals(RfValues numerics, const RfEntries *entries, RfValues decimals,
				 RfEntries *others)
{
	uint32 size = numerics.column != NULL ? numerics.column->dictionary_size : 0;
	RfEntries present;
	int i;

	others->count = 0;
	entries = rf_entries_not_null(entries, numerics, &present);
	if (size > 0 && size <= SMALL_DICTIONARY && size <= 2 * (uint32) entries->count)
		read_by_dictionary(numerics.column, entries, decimals, others);
	else
		rf_foreach_entry(i, entries)
			if (!read_decimal(numerics.values[i], &decimals.values[i],
							  &decimals.scales[i]))
				others->entries[others->count++] = (uint16) i;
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

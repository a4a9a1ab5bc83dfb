/*
 * long_sum.c
 *	  Summing numerics that have too many digits to be decimals.
 *
 * Each *limb* sums sixteen decimal places, from 48 after the point to 80 before it.
 * Nothing is carried until the end.
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"

#include "base/compat.h"
#include "base/internals/numeric_format.h"
#include "compute/long_sum.h"

/* In a numeric's digits, and in decimal ones */
#define LIMB_DIGITS 4
#define LIMB_PLACES 16

#define FRACTION_LIMBS 3

/* Can a value be added?  It must not be toasted, and must be finite. */
bool
rf_fits_long_sum(Datum numeric)
{
	RfNumeric parts;

	if (rf_is_toasted(DatumGetPointer(numeric)))
		return false;
	parts = rf_numeric_unpack(DatumGetPointer(numeric));
	return parts.kind == RF_NUMERIC_FINITE &&
		   parts.scale <= FRACTION_LIMBS * LIMB_PLACES &&
		   parts.weight < (RF_LIMBS - FRACTION_LIMBS) * LIMB_DIGITS &&
		   parts.weight - parts.ndigits >= -FRACTION_LIMBS * LIMB_DIGITS - 1;
}

/* Adds one that can. */
void
rf_long_sum_add(RfLongSum *sum, Datum numeric)
{
	RfNumeric parts = rf_numeric_unpack(DatumGetPointer(numeric));
	int64 sign = parts.is_negative ? -1 : 1;

	for (int digit = 0; digit < parts.ndigits; digit++)
	{
		Size place = FRACTION_LIMBS * LIMB_DIGITS + parts.weight - digit;
		int64 value = rf_numeric_digit(&parts, digit) *
					  rf_powers_of_ten[place % LIMB_DIGITS * (LIMB_PLACES / LIMB_DIGITS)];

		sum->limbs[place / LIMB_DIGITS] += (RfWide) (sign * value);
	}
	sum->scale = Max(sum->scale, parts.scale);
}

/* The sum plus another numeric, with the greatest display scale of all. */
Datum
rf_long_sum_finish(const RfLongSum *sum, Datum rest, int rest_scale)
{
	for (int limb = 0; limb < RF_LIMBS; limb++)
	{
		Datum part;

		if (sum->limbs[limb] == 0)
			continue;
		part = rf_make_numeric(sum->limbs[limb],
							   Max(FRACTION_LIMBS - limb, 0) * LIMB_PLACES);
		for (int shift = FRACTION_LIMBS; shift < limb; shift++)
			part = DirectFunctionCall2(numeric_mul, part,
									   rf_make_numeric(rf_powers_of_ten[LIMB_PLACES], 0));
		rest = DirectFunctionCall2(numeric_add, rest, part);
	}
	return DirectFunctionCall2(numeric_round, rest,
							   Int32GetDatum(Max(sum->scale, rest_scale)));
}

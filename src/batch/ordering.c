/*
 * ordering.c
 *	  Codes that sort as the values of a column do.
 *
 * With these, every comparison of a column with a value is a test for a range of
 * integers.  They follow the types' default b-tree operators: NaN equals itself and is
 * greater than all else, -0 equals 0, and 1.0 equals 1.00.
 */
#include "postgres.h"

#include <limits.h>
#include <math.h>

#include "pgtime.h"
#include "utils/date.h"
#include "utils/timestamp.h"

#include "base/internals/numeric_format.h"
#include "batch/ordering.h"
#include "filter/key.h"

/* A numeric's code has 8 bits of weight, 54 of digits, and one that says "and more". */
#define CODED_DIGITS 4
#define WEIGHT_SHIFT 55
#define LEAST_WEIGHT (-126)
#define GREATEST_WEIGHT 126
#define INFINITY_CODE (PG_INT64_MAX - 3)
#define NAN_CODE (PG_INT64_MAX - 1)

/*
 * No time zone is further than a week from UTC.  So only those of its offsets that are in
 * force this near a moment bear on how a local time compares with it.
 */
#define ZONE_REACH (17 * USECS_PER_DAY)

#define UNKNOWN_RANK ((RfRank){PG_INT64_MIN, PG_INT64_MAX, false})

#define is_float(type) ((type) == FLOAT4OID || (type) == FLOAT8OID)
#define is_moment(type) \
	((type) == DATEOID || (type) == TIMESTAMPOID || (type) == TIMESTAMPTZOID)

/* The ordering in which a column can be compared with a value, by their types. */
RfOrdering
rf_ordering_for(Oid column_type, Oid value_type)
{
	if ((rf_type_is_integer(column_type) && rf_type_is_integer(value_type)) ||
		(is_moment(column_type) && is_moment(value_type)))
		return RF_ORDER_INTEGER;
	if (is_float(column_type) && is_float(value_type))
		return column_type == FLOAT4OID ? RF_ORDER_FLOAT4 : RF_ORDER_FLOAT8;
	if (column_type != value_type)
		return RF_ORDER_NONE;
	if (column_type == BOOLOID || column_type == TIMEOID)
		return RF_ORDER_INTEGER;
	return column_type == NUMERICOID && rf_numeric_format_is_known() ? RF_ORDER_NUMERIC :
																	   RF_ORDER_NONE;
}

/* The bits of a float are its sign, and a magnitude that sorts as an integer does. */
static inline int64
float_code(double value)
{
	int64 bits;

	memcpy(&bits, &value, sizeof(bits));
	if (isnan(value))
		return NAN_CODE;
	return bits < 0 ? -(bits & PG_INT64_MAX) : bits;
}

/* An even code stands for one value, and an odd one for all between its neighbours. */
static inline int64
numeric_code(const void *value)
{
	RfNumeric numeric = rf_numeric_unpack(value);
	int64 digits = 0;
	int64 code;

	if (unlikely(numeric.kind != RF_NUMERIC_FINITE))
		return numeric.kind == RF_NUMERIC_NAN	   ? NAN_CODE :
			   numeric.kind == RF_NUMERIC_INFINITY ? INFINITY_CODE :
													 -INFINITY_CODE;
	if (numeric.ndigits == 0)
		return 0;

	for (int i = 0; i < CODED_DIGITS; i++)
		digits = digits * RF_NUMERIC_BASE +
				 (i < numeric.ndigits ? rf_numeric_digit(&numeric, i) : 0);
	if (unlikely(numeric.weight < LEAST_WEIGHT))
		code = 1;
	else if (unlikely(numeric.weight > GREATEST_WEIGHT))
		code = INFINITY_CODE - 1;
	else
		code = (int64) (numeric.weight - LEAST_WEIGHT) << WEIGHT_SHIFT | digits << 1 |
			   (numeric.ndigits > CODED_DIGITS);
	return numeric.is_negative ? -code : code;
}

static void
order_numerics(RfVector *vector, RfMask *unreadable)
{
	for (int i = 0; i < vector->count; i++)
	{
		const void *value = DatumGetPointer(rf_vector_datum(vector, i));

		if (value == NULL)
			continue;
		if (unlikely(rf_is_toasted(value)))
			rf_mask_add(unreadable, i, true);
		else
			vector->values[i] = numeric_code(value);
	}
}

/*
 * Replaces a vector's values by their codes.  Those that would have to be fetched or
 * decompressed are added to "unreadable" instead; they and NULLs get any code.
 */
void
rf_order_vector(RfOrdering ordering, RfVector *vector, RfMask *unreadable)
{
	int64 *values = vector->values;

	if (ordering == RF_ORDER_NONE)
		return;
	if (ordering == RF_ORDER_NUMERIC)
	{
		order_numerics(vector, unreadable);
		return;
	}

	/* A 32-bit server passes 64-bit types by reference. */
	for (int i = 0; !vector->by_value && i < vector->count; i++)
		if (values[i] != 0)
			values[i] = DatumGetInt64(rf_vector_datum(vector, i));

	if (ordering == RF_ORDER_FLOAT4)
		for (int i = 0, count = vector->count; i < count; i++)
			values[i] = float_code(DatumGetFloat4(rf_vector_datum(vector, i)));
	else if (ordering == RF_ORDER_FLOAT8)
		for (int i = 0, count = vector->count; i < count; i++)
		{
			double value;

			memcpy(&value, &values[i], sizeof(value));
			values[i] = float_code(value);
		}
}

static RfRank
exactly(int64 code)
{
	return (RfRank){code, code, true};
}

/* Turns a rank among timestamps into one among dates, which stand for their midnights. */
static RfRank
in_days(RfRank rank)
{
	return (RfRank){rank.low / USECS_PER_DAY + (rank.low % USECS_PER_DAY > 0),
					rank.high / USECS_PER_DAY - (rank.high % USECS_PER_DAY < 0),
					rank.is_exact};
}

/*
 * The operators give a time zone to each value of the column.  When clocks change, some
 * local times occur twice and some never, so those that are near the moment under any of
 * the offsets are left to the operator itself.
 */
static RfRank
among_local_times(TimestampTz moment)
{
	long least = LONG_MAX;
	long greatest = LONG_MIN;
	pg_time_t time;

	if (moment < MIN_TIMESTAMP + ZONE_REACH || moment >= END_TIMESTAMP - ZONE_REACH)
		return UNKNOWN_RANK;

	for (time = timestamptz_to_time_t(moment - ZONE_REACH);
		 time <= timestamptz_to_time_t(moment + ZONE_REACH);)
	{
		long offset;
		long next_offset;
		int is_dst;
		pg_time_t change;
		int found = pg_next_dst_boundary(&time, &offset, &is_dst, &change, &next_offset,
										 &is_dst, session_timezone);

		if (found < 0 || (found > 0 && change <= time))
			return UNKNOWN_RANK;
		least = Min(least, offset);
		greatest = Max(greatest, offset);
		if (found == 0)
			break;
		time = change;
	}
	return (RfRank){moment + least * USECS_PER_SEC, moment + greatest * USECS_PER_SEC,
					least == greatest};
}

/* Ranks a date or a timestamp in a column that has another of those types. */
static RfRank
rank_moment(Oid column_type, Oid value_type, int64 value)
{
	int overflow = 0;
	RfRank rank;

	if (value_type == DATEOID && column_type == TIMESTAMPOID)
		rank = exactly(date2timestamp_opt_overflow((DateADT) value, &overflow));
	else if (value_type == DATEOID)
		rank = exactly(date2timestamptz_opt_overflow((DateADT) value, &overflow));
	else if (column_type == TIMESTAMPTZOID)
		rank = exactly(timestamp2timestamptz_opt_overflow(value, &overflow));
	else if (TIMESTAMP_NOT_FINITE(value) && column_type == DATEOID)
		rank = exactly(TIMESTAMP_IS_NOBEGIN(value) ? DATEVAL_NOBEGIN : DATEVAL_NOEND);
	else if (TIMESTAMP_NOT_FINITE(value))
		rank = exactly(value);
	else
	{
		rank = value_type == TIMESTAMPOID ? exactly(value) : among_local_times(value);
		if (column_type == DATEOID)
			rank = rank.low == PG_INT64_MIN ? rank : in_days(rank);
	}
	return overflow == 0 ? rank : UNKNOWN_RANK;
}

/*
 * Ranks a value, which is not NULL, among a column's codes.  The answer may depend on the
 * session's time zone.  May leave garbage in the current memory context.
 */
RfRank
rf_rank_value(RfOrdering ordering, Oid column_type, Oid value_type, Datum value)
{
	RfEncoder encoder = {rf_raw_encoding(value_type)};
	int64 code;

	switch (ordering)
	{
		case RF_ORDER_INTEGER:
			code = rf_encode(&encoder, value);
			return is_moment(column_type) && column_type != value_type ?
					   rank_moment(column_type, value_type, code) :
					   exactly(code);
		case RF_ORDER_FLOAT4:
		case RF_ORDER_FLOAT8:
			return exactly(float_code(value_type == FLOAT4OID ? DatumGetFloat4(value) :
																DatumGetFloat8(value)));
		case RF_ORDER_NUMERIC:
			code = numeric_code(PG_DETOAST_DATUM_PACKED(value));
			return (RfRank){code, code, code % 2 == 0};
		case RF_ORDER_NONE:
			break;
	}
	Assert(false);
	return UNKNOWN_RANK;
}

/* Does the rank of such a value depend on the session's time zone? */
bool
rf_rank_needs_zone(Oid column_type, Oid value_type)
{
	return (column_type == TIMESTAMPTZOID) != (value_type == TIMESTAMPTZOID);
}

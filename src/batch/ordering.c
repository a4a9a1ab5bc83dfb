/*
 * ordering.c
 *	  Codes that sort as the values of a column do.
 *
 * With these, every comparison of a column with a value is a test for a range of
 * integers.
 */
#include "postgres.h"

#include "utils/date.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "batch/ordering.h"
#include "filter/order_codes.h"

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

/*
 * Describes a key of this type whose codes are those of its ordering.  Returns false if
 * it has none.
 */
bool
rf_ordered_key_type(Oid type, RfKeyType *key)
{
	static const RfEncoding encodings[] = {[RF_ORDER_FLOAT4] = RF_ENCODE_FLOAT4,
										   [RF_ORDER_FLOAT8] = RF_ENCODE_FLOAT8,
										   [RF_ORDER_NUMERIC] = RF_ENCODE_NUMERIC};
	RfOrdering ordering = rf_ordering_for(type, type);

	if (ordering == RF_ORDER_NONE)
		return false;
	*key = (RfKeyType){.encoding = ordering == RF_ORDER_INTEGER ? rf_raw_encoding(type) :
																  encodings[ordering],
					   .type = type,
					   .eqop = lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr};
	return true;
}

/* The ordering whose codes an encoding yields, if any. */
RfOrdering
rf_encoding_ordering(RfEncoding encoding)
{
	if (rf_encoding_is_integer(encoding))
		return RF_ORDER_INTEGER;
	if (encoding == RF_ENCODE_NUMERIC)
		return RF_ORDER_NUMERIC;
	if (encoding == RF_ENCODE_FLOAT4)
		return RF_ORDER_FLOAT4;
	return encoding == RF_ENCODE_FLOAT8 ? RF_ORDER_FLOAT8 : RF_ORDER_NONE;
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
			vector->values[i] = rf_numeric_code(value);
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
			values[i] = rf_float_code(DatumGetFloat4(rf_vector_datum(vector, i)));
	else if (ordering == RF_ORDER_FLOAT8)
		for (int i = 0, count = vector->count; i < count; i++)
		{
			double value;

			memcpy(&value, &values[i], sizeof(value));
			values[i] = rf_float_code(value);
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
 * Finds the least and the greatest of a zone's offsets from UTC, in microseconds, that
 * can bear on a moment or a local time.  Returns false if they are not known.
 */
bool
rf_zone_offsets(const pg_tz *zone, Timestamp when, RfCodeRange *offsets)
{
	if (when < MIN_TIMESTAMP + ZONE_REACH || when >= END_TIMESTAMP - ZONE_REACH)
		return false;

	*offsets = RF_NO_CODES;
	for (pg_time_t time = timestamptz_to_time_t(when - ZONE_REACH);
		 time <= timestamptz_to_time_t(when + ZONE_REACH);)
	{
		long offset;
		long next_offset;
		int is_dst;
		pg_time_t change;
		int found = pg_next_dst_boundary(&time, &offset, &is_dst, &change, &next_offset,
										 &is_dst, zone);

		if (found < 0 || (found > 0 && change <= time))
			return false;
		offsets->min = Min(offsets->min, offset * USECS_PER_SEC);
		offsets->max = Max(offsets->max, offset * USECS_PER_SEC);
		if (found == 0)
			break;
		time = change;
	}
	return true;
}

/*
 * The operators give a time zone to each value of the column.  When clocks change, some
 * local times occur twice and some never, so those that are near the moment under any of
 * the offsets are left to the operator itself.
 */
static RfRank
among_local_times(TimestampTz moment)
{
	RfCodeRange offsets;

	if (!rf_zone_offsets(session_timezone, moment, &offsets))
		return UNKNOWN_RANK;
	return (RfRank){moment + offsets.min, moment + offsets.max,
					offsets.min == offsets.max};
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
			return exactly(rf_float_code(
				value_type == FLOAT4OID ? DatumGetFloat4(value) : DatumGetFloat8(value)));
		case RF_ORDER_NUMERIC:
			code = rf_numeric_code(PG_DETOAST_DATUM_PACKED(value));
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

/*
 * totals.c
 *	  The counts, sums, minimums and maximums of groups.
 *
 * A total has the type of what it totals, so that PostgreSQL's own aggregate can go on
 * from there.  A sum of integers that does not fit in that type is handed over in several
 * pieces.
 *
 * A value that could make a total overflow is put in doubt, and so is one that is not
 * finite.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"

#include "compute/arithmetic.h"
#include "compute/decimal.h"
#include "compute/long_sum.h"
#include "compute/room.h"
#include "compute/term.h"
#include "compute/totals.h"
#include "spec/spec.h"

/* With RF_GREATEST_SCALE and RF_MOST_TOTALLED_ROWS, these make less than 127 bits. */
#define MOST_WHOLE_DIGITS 14

/* Sums of such values, and for float8 their squares, stay far from overflowing. */
#define GREATEST_FLOAT4 1e20
#define GREATEST_FLOAT8 1e100

typedef struct Total
{
	union
	{
		RfWide sum;
		int64 value; /* a minimum or maximum */
		double real; /* or any total of floats */
	};
	int32 count; /* of the values in it */
	int32 scale;
} Total;

/* For a sum of numerics that are not calculated, and so can be had whole. */
typedef struct Numerics
{
	RfValues datums;
	RfEntries long_ones; /* unordered; they are zero here, and go to the long sums */
	int64 values[RF_BATCH_ROWS];
	uint8 scales[RF_BATCH_ROWS];

	bool has_sums;
	int capacity;
	RfLongSum *sums; /* by group */
} Numerics;

typedef struct Measure
{
	RfMeasureKind kind;
	Oid type;
	RfTerm *term; /* NULL for count(*) */
	RfValues values;
	Numerics *numerics;
	int place; /* among a group's totals, of which the first counts its rows */
} Measure;

struct RfTotals
{
	int nmeasures;
	Measure *measures;
	int width;
	int capacity;
	Total *totals; /* group by group */
};

/*
 * Totals some RfMeasureSpecs, in the current memory context.  If results are expected to
 * be too long for decimals, PostgreSQL's evaluator calculates those that it may.
 */
RfTotals *
rf_totals_create(RfWork *work, const List *measures, bool expects_long)
{
	RfTotals *totals = palloc0(sizeof(RfTotals));
	ListCell *cell;

	totals->measures = palloc0(sizeof(Measure) * list_length(measures));
	totals->width = 1;
	foreach(cell, measures)
	{
		const RfMeasureSpec *spec = lfirst(cell);
		Measure *measure = &totals->measures[totals->nmeasures++];
		Expr *argument = spec->argument;
		bool as_decimal;

		measure->kind = spec->kind;
		if (argument == NULL)
			continue;
		measure->type = exprType((Node *) argument);
		if (measure->type == FLOAT4OID)
			argument =
				(Expr *) makeFuncExpr(F_FLOAT8_FLOAT4, FLOAT8OID, list_make1(argument),
									  InvalidOid, InvalidOid, COERCE_IMPLICIT_CAST);
		as_decimal = measure->type == NUMERICOID &&
					 (measure->kind >= RF_MIN ||
					  (rf_is_calculated(argument) && !(expects_long && spec->has_share)));
		measure->term = rf_make_term(work, argument, as_decimal);
		if (measure->type == NUMERICOID && measure->kind == RF_SUM && !as_decimal)
			measure->numerics = palloc0(sizeof(Numerics));

		/* Every total counts its values. */
		for (const Measure *other = totals->measures; other < measure; other++)
			if (measure->kind == RF_COUNT && other->term == measure->term)
				measure->place = other->place;
		if (measure->place != 0)
			measure->term = NULL;
		else
			measure->place = totals->width++;
	}
	return totals;
}

/* A quick test that is enough for most batches, whatever the scales. */
static bool
are_small(const int64 *values, const RfEntries *entries)
{
	uint64 bits = 0;
	int i;

	rf_foreach_entry(i, entries)
		bits |= (uint64) (values[i] ^ (values[i] >> 63));
	return bits < (uint64) rf_powers_of_ten[MOST_WHOLE_DIGITS] - 1;
}

static inline bool
is_great(RfValues decimals, int i)
{
	int64 limit = rf_powers_of_ten[Min(MOST_WHOLE_DIGITS + decimals.scales[i], 18)];

	return unlikely(decimals.values[i] >= limit || decimals.values[i] <= -limit) &&
		   !decimals.nulls[i];
}

static void
doubt_great_values(const Measure *measure, RfWork *work)
{
	RfValues values = measure->values;
	double greatest = measure->type == FLOAT4OID ? GREATEST_FLOAT4 : GREATEST_FLOAT8;
	int i;

	if (measure->type == FLOAT4OID || measure->type == FLOAT8OID)
	{
		rf_foreach_entry(i, &work->live)
			if (unlikely(!(fabs(rf_value_float(values.values[i])) < greatest)) &&
				!values.nulls[i])
				rf_doubt(work, i);
	}
	else if (measure->type == NUMERICOID && measure->kind == RF_SUM &&
			 !are_small(values.values, &work->live))
		rf_foreach_entry(i, &work->live)
			if (is_great(values, i))
				rf_doubt(work, i);
}

/* Divides the values of a measure between decimals and long sums. */
static void
read_numerics(Measure *measure, RfWork *work)
{
	Numerics *numerics = measure->numerics;
	RfEntries *long_ones = &numerics->long_ones;
	int i;

	numerics->datums = measure->values;
	measure->values.values = numerics->values;
	measure->values.scales = numerics->scales;
	rf_read_decimals(numerics->datums, &work->live, measure->values, long_ones);
	rf_foreach_entry(i, long_ones)
		numerics->values[i] = numerics->scales[i] = 0;
	if (!are_small(numerics->values, &work->live))
		rf_foreach_entry(i, &work->live)
			if (is_great(measure->values, i))
			{
				numerics->values[i] = 0;
				long_ones->entries[long_ones->count++] = (uint16) i;
			}

	rf_foreach_entry(i, long_ones)
		if (rf_fits_long_sum((Datum) numerics->datums.values[i]))
			numerics->has_sums = true;
		else
			rf_doubt(work, i);
}

/* Computes what is to be totalled for the live entries, and may put some in doubt. */
void
rf_totals_compute(RfTotals *totals, RfWork *work)
{
	for (Measure *measure = totals->measures;
		 measure < totals->measures + totals->nmeasures; measure++)
		if (measure->term != NULL)
		{
			measure->values = rf_compute(work, measure->term, &work->live);
			if (measure->numerics != NULL)
				read_numerics(measure, work);
			else
				doubt_great_values(measure, work);
		}
}

/* Must come between computing and adding.  Returns false if memory is short. */
bool
rf_totals_make_room(RfTotals *totals, int last_group)
{
	for (int k = 0; k < totals->nmeasures; k++)
	{
		Numerics *numerics = totals->measures[k].numerics;

		if (numerics != NULL && numerics->has_sums &&
			!rf_make_room(numerics->sums, numerics->capacity, last_group + 1))
			return false;
	}
	return last_group < totals->capacity ||
		   rf_grow(&totals->totals, &totals->capacity, last_group + 1,
				   sizeof(Total) * totals->width);
}

static pg_noinline void
add_other_scale(Total *total, int64 value, int scale)
{
	if (scale > total->scale)
	{
		total->sum *= rf_powers_of_ten[scale - total->scale];
		total->scale = scale;
	}
	total->sum += (RfWide) value * rf_powers_of_ten[total->scale - scale];
}

/* Of equal values the later one stays, as with PostgreSQL's transition functions. */
static pg_attribute_always_inline void
add_value(Total *total, RfMeasureKind kind, Oid type, int64 value, int scale)
{
	double real = rf_value_float(value);
	bool is_first = total->count++ == 0;

	if (kind == RF_COUNT)
		return;
	if (type == FLOAT4OID || type == FLOAT8OID)
	{
		if (kind == RF_SUM && !is_first)
			total->real =
				type == FLOAT4OID ? (float) (total->real + real) : total->real + real;
		else if (is_first || (kind == RF_MIN ? real <= total->real : real >= total->real))
			total->real = real;
	}
	else if (kind == RF_SUM && (type != NUMERICOID || likely(scale == total->scale)))
		total->sum += value;
	else if (kind == RF_SUM)
		add_other_scale(total, value, scale);
	else
	{
		int order = type == NUMERICOID ?
						rf_compare_decimals(value, scale, total->value, total->scale) :
						(value > total->value) - (value < total->value);

		if (is_first || (kind == RF_MIN ? order <= 0 : order >= 0))
		{
			total->value = value;
			total->scale = scale;
		}
	}
}

static pg_attribute_always_inline void
add_values(const RfTotals *totals, const Measure *measure, RfMeasureKind kind, Oid type,
		   const RfEntries *entries, const int32 *groups)
{
	RfValues values = measure->values;
	Total *first = totals->totals + measure->place;
	Size width = totals->width;
	int i;

	rf_foreach_entry(i, entries)
		add_value(first + groups[i] * width, kind, type, values.values[i],
				  type == NUMERICOID ? values.scales[i] : 0);
}

/* Is compiled once for each kind, and that for each type. */
static pg_attribute_always_inline void
add_as(const RfTotals *totals, const Measure *measure, RfMeasureKind kind,
	   const RfEntries *entries, const int32 *groups)
{
	if (measure->type == NUMERICOID)
		add_values(totals, measure, kind, NUMERICOID, entries, groups);
	else if (measure->type == FLOAT8OID)
		add_values(totals, measure, kind, FLOAT8OID, entries, groups);
	else if (measure->type == FLOAT4OID)
		add_values(totals, measure, kind, FLOAT4OID, entries, groups);
	else
		add_values(totals, measure, kind, INT8OID, entries, groups);
}

static void
add_measure(const RfTotals *totals, const Measure *measure, const RfEntries *entries,
			const int32 *groups)
{
	RfEntries present;

	entries = rf_entries_not_null(entries, measure->values, &present);
	if (measure->kind == RF_COUNT)
		add_values(totals, measure, RF_COUNT, INT8OID, entries, groups);
	else if (measure->kind == RF_SUM)
		add_as(totals, measure, RF_SUM, entries, groups);
	else if (measure->kind == RF_MIN)
		add_as(totals, measure, RF_MIN, entries, groups);
	else
		add_as(totals, measure, RF_MAX, entries, groups);
}

static void
add_long_ones(Numerics *numerics, const RfWork *work, const int32 *groups)
{
	int i;

	rf_foreach_entry(i, &numerics->long_ones)
		if (!work->doubts[i])
			rf_long_sum_add(&numerics->sums[groups[i]],
							(Datum) numerics->datums.values[i]);
}

/* Adds the live entries.  Any other that was computed must be in doubt. */
void
rf_totals_add(RfTotals *totals, const RfWork *work, const int32 *groups)
{
	const RfEntries *entries = &work->live;
	Total *first = totals->totals;
	Size width = totals->width;
	int i;

	if (totals->capacity == 1)
		first->count += entries->count;
	else
		rf_foreach_entry(i, entries)
			first[groups[i] * width].count++;
	for (int k = 0; k < totals->nmeasures; k++)
	{
		if (totals->measures[k].term != NULL)
			add_measure(totals, &totals->measures[k], entries, groups);
		if (totals->measures[k].numerics != NULL)
			add_long_ones(totals->measures[k].numerics, work, groups);
	}
}

/* Has a group any rows, or any piece of a sum, that has not been taken? */
bool
rf_totals_have_group(const RfTotals *totals, int32 group)
{
	return group < totals->capacity &&
		   totals->totals[(Size) group * totals->width].count != 0;
}

/* Takes as much of a sum of integers as fits in their type. */
static Datum
take_piece(Total *total, Oid type)
{
	int64 max = type == INT4OID ? PG_INT32_MAX : PG_INT64_MAX;
	int64 piece = (int64) Max(Min(total->sum, max), -max - 1);

	total->sum -= piece;
	return (Datum) piece;
}

static Datum
take_total(const Measure *measure, Total *total, int32 group)
{
	if (measure->numerics != NULL && group < measure->numerics->capacity)
		return rf_long_sum_finish(&measure->numerics->sums[group],
								  rf_make_numeric(total->sum, total->scale),
								  total->scale);
	if (measure->type == FLOAT4OID)
		return Float4GetDatum((float) total->real);
	if (measure->type == FLOAT8OID)
		return Float8GetDatum(total->real);
	if (measure->type == NUMERICOID)
		return rf_make_numeric(measure->kind == RF_SUM ? total->sum : total->value,
							   total->scale);
	return measure->kind == RF_SUM ? take_piece(total, measure->type) :
									 (Datum) total->value;
}

/* In place of the count of a group's rows, once that has been taken and pieces remain */
#define PIECES_REMAIN (-1)

/*
 * Takes a group's totals, as far as they fit in one row.  Any later row counts nothing,
 * and repeats the minimums and maximums.
 */
void
rf_totals_take(RfTotals *totals, int32 group, Datum *values, bool *nulls)
{
	Total *first = totals->totals + (Size) group * totals->width;
	bool is_later = first->count == PIECES_REMAIN;
	bool pieces_remain = false;

	for (int k = 0; k < totals->nmeasures; k++)
	{
		const Measure *measure = &totals->measures[k];
		Total *total = first + measure->place;
		bool has_pieces = measure->kind == RF_SUM && rf_type_is_integer(measure->type);

		nulls[k] =
			measure->kind != RF_COUNT &&
			(total->count == 0 || (is_later && measure->kind == RF_SUM && !has_pieces));
		if (measure->kind == RF_COUNT)
			values[k] = Int32GetDatum(is_later ? 0 : total->count);
		else if (!nulls[k])
			values[k] = take_total(measure, total, group);
		pieces_remain |= has_pieces && total->sum != 0;
	}
	first->count = pieces_remain ? PIECES_REMAIN : 0;
}

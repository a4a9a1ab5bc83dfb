/*
 * monotonic.c
 *	  Expressions that rise with a column, and the way back from their values to its.
 *
 * An expression is taken apart into a few kinds of *stage*.  For each there is a rule
 * that turns a bound on its result into a bound on its input.  A rule may be too
 * generous, and is so where the function is not quite monotonic: months differ in length,
 * and when clocks change, some local times occur twice.
 *
 * Nothing of the expression is evaluated for a row, so it cannot fail or leak.
 */
#include "postgres.h"

#include <math.h>

#include "common/int.h"
#include "nodes/nodeFuncs.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "batch/monotonic.h"
#include "batch/operations.h"

/*
 * No stage fails for a time between these years, even after every other has shifted it as
 * far as it may.  Nor does any rule, for a bound between them.
 */
#define FIRST_YEAR 1300
#define LAST_YEAR 11000
#define LONGEST_SHIFT_DAYS (100 * 366)

#define ORDINARY_INTEGERS ((RfCodeRange){PG_INT64_MIN + 1, PG_INT64_MAX - 1})

/* No time zone is further from UTC. */
#define GREATEST_OFFSET (8 * USECS_PER_DAY)

/* Any number of months is within so many days of as many average ones. */
#define DAYS_PER_AVERAGE_MONTH (365.2425 / MONTHS_PER_YEAR)
#define MONTHS_SLACK 8

static const struct
{
	int unit;
	const char *name;
	Interval length;
} units[] = {{DTK_SECOND, "second", {.time = USECS_PER_SEC}},
			 {DTK_MINUTE, "minute", {.time = USECS_PER_MINUTE}},
			 {DTK_HOUR, "hour", {.time = USECS_PER_HOUR}},
			 {DTK_DAY, "day", {.day = 1}},
			 {DTK_WEEK, "week", {.day = 7}},
			 {DTK_MONTH, "month", {.month = 1}},
			 {DTK_QUARTER, "quarter", {.month = 3}},
			 {DTK_YEAR, "year", {.month = MONTHS_PER_YEAR}}};

static int64
first_day(int64 year)
{
	return date2j((int) year, 1, 1) - POSTGRES_EPOCH_JDATE;
}

/* The codes of a date or timestamp from FIRST_YEAR up to LAST_YEAR. */
static RfCodeRange
ordinary_times(Oid type)
{
	int64 day = type == DATEOID ? 1 : USECS_PER_DAY;

	return (RfCodeRange){first_day(FIRST_YEAR) * day, first_day(LAST_YEAR) * day};
}

static bool
add_stage(RfMonotonic *function, RfStage stage)
{
	if (function->nstages == RF_MAX_STAGES)
		return false;
	function->stages[function->nstages++] = stage;
	return true;
}

static bool
add_shift(RfMonotonic *function, Oid type, int64 least, int64 most)
{
	int64 limit = rf_type_is_integer(type) ? PG_INT64_MAX :
				  type == DATEOID		   ? LONGEST_SHIFT_DAYS :
											 LONGEST_SHIFT_DAYS * USECS_PER_DAY;

	return least >= -limit && most <= limit &&
		   add_stage(function, (RfStage){RF_STAGE_SHIFT, type, {least, most}});
}

static const Const *
constant_of(const List *args, int i)
{
	const Const *constant = list_nth(args, i);

	return IsA(constant, Const) && !constant->constisnull ? constant : NULL;
}

static bool
read_integer(const List *args, int i, int64 *value)
{
	const Const *constant = constant_of(args, i);

	if (constant == NULL || !rf_type_is_signed(constant->consttype))
		return false;
	*value = rf_encode(&(RfEncoder){rf_raw_encoding(constant->consttype)},
					   constant->constvalue);
	return *value != PG_INT64_MIN;
}

static char *
lower_case_of(const Const *constant)
{
	char *name = TextDatumGetCString(constant->constvalue);

	return downcase_truncate_identifier(name, (int) strlen(name), false);
}

/* The place in "units" of a call's first argument, or -1. */
static int
read_unit(const List *args)
{
	const Const *name = constant_of(args, 0);
	int unit;

	if (name != NULL && DecodeUnits(0, lower_case_of(name), &unit) == UNITS)
		for (int i = 0; i < (int) lengthof(units); i++)
			if (units[i].unit == unit)
				return i;
	return -1;
}

/* Adds a conversion in the zone that argument i names, or if i is -1, the session's. */
static bool
add_conversion(RfMonotonic *function, RfStageKind kind, const List *args, int i)
{
	Oid type = kind == RF_STAGE_MOMENT ? TIMESTAMPTZOID : TIMESTAMPOID;
	const Const *name = i >= 0 ? constant_of(args, i) : NULL;
	int abbreviation;
	int seconds;
	int64 offset;
	pg_tz *zone;

	function->needs_settings |= i < 0;
	if (name == NULL)
		return i < 0 && add_stage(function, (RfStage){kind, type});

	rf_decode_zone_abbreviation(lower_case_of(name), &abbreviation, &seconds, &zone);
	if (abbreviation == TZ || abbreviation == DTZ)
	{
		function->needs_settings = true;
		offset = (kind == RF_STAGE_MOMENT ? -seconds : seconds) * USECS_PER_SEC;
		return add_shift(function, type, offset, offset);
	}
	zone = abbreviation == DYNTZ ? NULL : pg_tzset(TextDatumGetCString(name->constvalue));
	return zone != NULL && pg_tz_acceptable(zone) &&
		   add_stage(function, (RfStage){kind, type, .zone = zone});
}

#define add_moment(function) add_conversion(function, RF_STAGE_MOMENT, NIL, -1)
#define add_local_time(function) add_conversion(function, RF_STAGE_LOCAL_TIME, NIL, -1)
#define add_midnight(function) \
	add_stage(function, (RfStage){RF_STAGE_MIDNIGHT, TIMESTAMPOID})

static const Interval *
read_interval(const List *args, int i)
{
	const Const *constant = constant_of(args, i);
	const Interval *span =
		constant != NULL ? DatumGetIntervalP(constant->constvalue) : NULL;

	/* This rules out the infinite ones, and keeps our arithmetic from overflowing. */
	if (span == NULL || fabs((double) span->month) * DAYS_PER_AVERAGE_MONTH +
								fabs((double) span->day) +
								fabs((double) span->time) / USECS_PER_DAY >
							LONGEST_SHIFT_DAYS)
		return NULL;
	return span;
}

/* Months and days are added to the local time, and then the rest to the moment. */
static bool
add_interval(RfMonotonic *function, const List *args, int sign, Oid type)
{
	const Interval *span = read_interval(args, 1);
	bool has_zone = type == TIMESTAMPTZOID;
	int64 days;
	int64 slack;

	if (span == NULL || !add_shift(function, type, sign * span->time, sign * span->time))
		return false;
	if (span->month == 0 && span->day == 0)
		return true;

	days = sign * (span->day + (int64) (span->month * DAYS_PER_AVERAGE_MONTH));
	slack = span->month != 0 ? MONTHS_SLACK : 0;
	return (!has_zone || add_moment(function)) &&
		   add_shift(function, TIMESTAMPOID, (days - slack) * USECS_PER_DAY,
					 (days + slack) * USECS_PER_DAY) &&
		   (!has_zone || add_local_time(function));
}

static bool
add_bin(RfMonotonic *function, const List *args, Oid type)
{
	const Interval *stride = read_interval(args, 0);
	int64 length = stride != NULL ? stride->day * USECS_PER_DAY + stride->time : 0;
	int64 origin;

	return length > 0 && stride->month == 0 && read_integer(args, 2, &origin) &&
		   origin >= MIN_TIMESTAMP && origin <= ordinary_times(type).max &&
		   add_shift(function, type, -length, 0);
}

static bool
add_truncation(RfMonotonic *function, const List *args)
{
	int unit = read_unit(args);

	return unit >= 0 &&
		   add_stage(function, (RfStage){RF_STAGE_TRUNCATE, TIMESTAMPOID, .unit = unit});
}

static bool
add_year(RfMonotonic *function, const List *args)
{
	int unit = read_unit(args);

	function->has_year = true;
	return unit >= 0 && units[unit].unit == DTK_YEAR &&
		   add_stage(function, (RfStage){RF_STAGE_YEAR, INT8OID});
}

/* As add_call(), for arithmetic with a constant and for casts. */
static int
add_arithmetic(RfMonotonic *function, RfOperation operation, const List *args, Oid type)
{
	int64 amount;
	bool ok;

	switch (operation)
	{
		case RF_ADD:
			if (type != DATEOID && read_integer(args, 0, &amount))
				return add_shift(function, type, amount, amount) ? 1 : -1;
			ok = read_integer(args, 1, &amount) &&
				 add_shift(function, type, amount, amount);
			return ok ? 0 : -1;
		case RF_SUBTRACT:
			ok = read_integer(args, 1, &amount) &&
				 add_shift(function, type, -amount, -amount);
			return ok ? 0 : -1;
		case RF_DIVIDE:
			ok = read_integer(args, 1, &amount) && amount > 0 &&
				 add_stage(function, (RfStage){RF_STAGE_DIVIDE, type, {amount, amount}});
			return ok ? 0 : -1;
		case RF_CAST:
			return add_shift(function, type, 0, 0) ? 0 : -1;
		default:
			return -1;
	}
}

/* Adds the stages of a call.  Returns the argument that goes into them, or else -1. */
static int
add_call(RfMonotonic *function, Oid called, const List *args, Oid type)
{
	int zone = list_length(args) == 3 ? 2 : -1;
	bool ok;

	switch (called)
	{
		/* Only a year can be their argument, as a column of such a type is refused. */
		case F_INT2_NUMERIC:
		case F_INT4_NUMERIC:
		case F_INT8_NUMERIC:
		case F_INT2_FLOAT8:
		case F_INT4_FLOAT8:
		case F_INT8_FLOAT8:
			return 0;

		case F_DATE_TIMESTAMP:
		case F_DATE_TIMESTAMPTZ:
			ok = add_stage(function, (RfStage){RF_STAGE_DATE, DATEOID}) &&
				 (called == F_DATE_TIMESTAMP || add_local_time(function));
			return ok ? 0 : -1;
		case F_TIMESTAMP_DATE:
			return add_midnight(function) ? 0 : -1;
		case F_TIMESTAMPTZ_DATE:
			return add_moment(function) && add_midnight(function) ? 0 : -1;
		case F_TIMESTAMP_TIMESTAMPTZ:
			return add_local_time(function) ? 0 : -1;
		case F_TIMESTAMPTZ_TIMESTAMP:
			return add_moment(function) ? 0 : -1;
		case F_TIMEZONE_TEXT_TIMESTAMPTZ:
			return add_conversion(function, RF_STAGE_LOCAL_TIME, args, 0) ? 1 : -1;
		case F_TIMEZONE_TEXT_TIMESTAMP:
			return add_conversion(function, RF_STAGE_MOMENT, args, 0) ? 1 : -1;

		case F_TIMESTAMP_PL_INTERVAL:
		case F_TIMESTAMPTZ_PL_INTERVAL:
			return add_interval(function, args, 1, type) ? 0 : -1;
		case F_TIMESTAMP_MI_INTERVAL:
		case F_TIMESTAMPTZ_MI_INTERVAL:
			return add_interval(function, args, -1, type) ? 0 : -1;
		case F_DATE_PL_INTERVAL:
		case F_DATE_MI_INTERVAL:
			ok = add_interval(function, args, called == F_DATE_PL_INTERVAL ? 1 : -1,
							  type) &&
				 add_midnight(function);
			return ok ? 0 : -1;

		case F_DATE_BIN_INTERVAL_TIMESTAMP_TIMESTAMP:
		case F_DATE_BIN_INTERVAL_TIMESTAMPTZ_TIMESTAMPTZ:
			return add_bin(function, args, type) ? 1 : -1;
		case F_DATE_TRUNC_TEXT_TIMESTAMP:
			return add_truncation(function, args) ? 1 : -1;
		case F_DATE_TRUNC_TEXT_TIMESTAMPTZ:
		case F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT:
			ok = add_conversion(function, RF_STAGE_MOMENT, args, zone) &&
				 add_truncation(function, args) &&
				 add_conversion(function, RF_STAGE_LOCAL_TIME, args, zone);
			return ok ? 1 : -1;

		case F_EXTRACT_TEXT_DATE:
			return add_year(function, args) && add_midnight(function) ? 1 : -1;
		case F_EXTRACT_TEXT_TIMESTAMP:
		case F_DATE_PART_TEXT_TIMESTAMP:
			return add_year(function, args) ? 1 : -1;
		case F_EXTRACT_TEXT_TIMESTAMPTZ:
		case F_DATE_PART_TEXT_TIMESTAMPTZ:
			return add_year(function, args) && add_local_time(function) ? 1 : -1;
		default:
			return add_arithmetic(function, rf_integer_operation(called), args, type);
	}
}

static int64
saturated(bool is_positive)
{
	return is_positive ? PG_INT64_MAX : PG_INT64_MIN;
}

static int64
start_of_next(int unit, Timestamp time)
{
	Datum start = DirectFunctionCall2(
		timestamp_trunc, CStringGetTextDatum(units[unit].name), TimestampGetDatum(time));

	return DatumGetTimestamp(DirectFunctionCall2(timestamp_pl_interval, start,
												 PointerGetDatum(&units[unit].length)));
}

/* The results of a stage for which its rules can be worked out. */
static RfCodeRange
ordinary_results(const RfStage *stage)
{
	if (stage->kind == RF_STAGE_YEAR)
		return (RfCodeRange){FIRST_YEAR, LAST_YEAR};
	return rf_type_is_integer(stage->type) ? ORDINARY_INTEGERS :
											 ordinary_times(stage->type);
}

static RfCodeRange
offsets_near(const RfStage *stage, Timestamp time)
{
	RfCodeRange offsets;

	if (rf_zone_offsets(stage->zone != NULL ? stage->zone : session_timezone, time,
						&offsets))
		return offsets;
	return (RfCodeRange){-GREATEST_OFFSET, GREATEST_OFFSET};
}

static int64
subtract(int64 a, int64 b)
{
	int64 result;

	return pg_sub_s64_overflow(a, b, &result) ? saturated(b < 0) : result;
}

static int64
multiply(int64 a, int64 positive)
{
	int64 result;

	return pg_mul_s64_overflow(a, positive, &result) ? saturated(a > 0) : result;
}

/* No lesser input than this gives an ordinary result, or a greater one. */
static int64
least_input(const RfStage *stage, int64 result)
{
	switch (stage->kind)
	{
		case RF_STAGE_SHIFT:
			return subtract(result, stage->amount.max);
		case RF_STAGE_DIVIDE:
			return subtract(multiply(result, stage->amount.min),
							result > 0 ? 0 : stage->amount.min - 1);
		case RF_STAGE_DATE:
			return result * USECS_PER_DAY;
		case RF_STAGE_MIDNIGHT:
			return result / USECS_PER_DAY + (result % USECS_PER_DAY > 0 ? 1 : 0);
		case RF_STAGE_YEAR:
			return first_day(result) * USECS_PER_DAY;
		case RF_STAGE_TRUNCATE:
			return start_of_next(stage->unit, result - 1);
		case RF_STAGE_LOCAL_TIME:
			return result - offsets_near(stage, result).max;
		case RF_STAGE_MOMENT:
			return result + offsets_near(stage, result).min;
	}
	pg_unreachable();
}

/* No greater input than this gives an ordinary result, or a lesser one. */
static int64
greatest_input(const RfStage *stage, int64 result)
{
	int64 next;

	switch (stage->kind)
	{
		case RF_STAGE_SHIFT:
			return subtract(result, stage->amount.min);
		case RF_STAGE_LOCAL_TIME:
			return result - offsets_near(stage, result).min;
		case RF_STAGE_MOMENT:
			return result + offsets_near(stage, result).max;
		default:
			/* The others are exact, unless they overflow. */
			next = least_input(stage, result + 1);
			return next == PG_INT64_MIN || next == PG_INT64_MAX ? next : next - 1;
	}
}

static RfCodeRange
invert_range(const RfStage *stage, RfCodeRange results)
{
	RfCodeRange ordinary = ordinary_results(stage);
	RfCodeRange inputs = RF_ALL_CODES;

	if (results.min >= ordinary.min)
		inputs.min = least_input(stage, Min(results.min, ordinary.max));
	if (results.max <= ordinary.max)
		inputs.max = greatest_input(stage, Max(results.max, ordinary.min));
	return inputs;
}

/* For integers the rules are exact, so they tell which inputs do not overflow. */
static RfCodeRange
safe_codes(const RfMonotonic *function)
{
	RfCodeRange safe = RF_ALL_CODES;

	if (!rf_type_is_integer(function->column_type.type))
		return ordinary_times(function->column_type.type);
	for (const RfStage *stage = function->stages;
		 stage < function->stages + function->nstages; stage++)
	{
		RfCodeRange fitting = rf_range_intersect(
			ORDINARY_INTEGERS, rf_encoding_range(rf_raw_encoding(stage->type)));

		safe = rf_range_intersect(safe, fitting);
		if (safe.min > safe.max)
			break;
		safe = invert_range(stage, safe);
	}
	return safe;
}

/*
 * Describes an expression if it is a monotonic function of one column, and not just that
 * column.  The answer may depend on the session's abbreviations for time zones.
 */
bool
rf_recognize_monotonic(Expr *expr, RfMonotonic *function)
{
	*function = (RfMonotonic){.has_codes = rf_type_is_signed(exprType((Node *) expr))};
	while (!IsA(expr, Var))
	{
		const List *args;
		Oid called;
		int input;

		if (IsA(expr, RelabelType))
		{
			expr = ((RelabelType *) expr)->arg;
			continue;
		}
		if (!rf_read_call(expr, &called, &args) ||
			(input = add_call(function, called, args, exprType((Node *) expr))) < 0)
			return false;
		expr = list_nth(args, input);
	}

	function->column = (Var *) expr;
	if (function->nstages == 0 || function->column->varattno <= 0 ||
		!rf_ordered_key_type(getBaseType(function->column->vartype),
							 &function->column_type) ||
		!rf_type_is_signed(function->column_type.type))
		return false;
	function->safe = safe_codes(function);
	return true;
}

/* Do they do the same, each to its own column? */
bool
rf_same_monotonic(const RfMonotonic *a, const RfMonotonic *b)
{
	bool same = a->nstages == b->nstages && a->column_type.type == b->column_type.type;

	for (const RfStage *x = a->stages, *y = b->stages; same && x < a->stages + a->nstages;
		 x++, y++)
		same = x->kind == y->kind && x->type == y->type &&
			   x->amount.min == y->amount.min && x->amount.max == y->amount.max &&
			   x->unit == y->unit && x->zone == y->zone;
	return same;
}

/*
 * A range with the code of each value of the column for which the function's own lies
 * among these.  Leaves garbage in the current memory context.
 */
RfCodeRange
rf_monotonic_preimage(const RfMonotonic *function, RfCodeRange values)
{
	for (int i = 0; i < function->nstages && values.min <= values.max; i++)
		values = invert_range(&function->stages[i], values);
	return values;
}

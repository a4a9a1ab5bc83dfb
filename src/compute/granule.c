/*
 * granule.c
 *	  Finding that an expression depends only on the day, hour or minute of a time.
 *
 * Timestamps hardly ever repeat, but date_trunc('month', created_at) is the same for all
 * those of one local day.  Such a stretch is a *granule*, and the expression need be
 * evaluated only once for each.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "batch/monotonic.h"
#include "batch/operations.h"
#include "compute/granule.h"
#include "compute/room.h"

/* No local time fails within this distance of the year 2000. */
#define ORDINARY_TIME (600 * 365 * USECS_PER_DAY)

/* In place of the offset of a day on which clocks change */
#define UNSTEADY PG_INT64_MIN

/* How a local time is had from the column. */
typedef struct Clock
{
	const pg_tz *zone; /* or NULL */
	int64 offset;	   /* if there is no zone */
} Clock;

struct RfGranules
{
	int64 length; /* in microseconds; zero until the first use of the column is found */
	Clock clock;
	RfNumbering days; /* of UTC */
	int capacity;
	int64 *offsets;		/* by the number of a day */
	RfNumbering starts; /* of the granules */
};

/* The granule within which truncating to a unit, or extracting it, gives one answer. */
static int64
unit_length(char *name)
{
	int unit;

	name = downcase_truncate_identifier(name, (int) strlen(name), false);
	if (DecodeUnits(0, name, &unit) != UNITS && DecodeSpecial(0, name, &unit) != UNITS)
		return 0;
	switch (unit)
	{
		case DTK_MINUTE:
			return USECS_PER_MINUTE;
		case DTK_HOUR:
			return USECS_PER_HOUR;
		case DTK_DAY:
		case DTK_DOW:
		case DTK_ISODOW:
		case DTK_DOY:
		case DTK_WEEK:
		case DTK_MONTH:
		case DTK_QUARTER:
		case DTK_YEAR:
		case DTK_ISOYEAR:
		case DTK_DECADE:
			return USECS_PER_DAY;
		default:
			return 0;
	}
}

static char *
constant_text(const Expr *expr)
{
	const Const *constant = (const Const *) expr;

	return IsA(expr, Const) && !constant->constisnull ?
			   TextDatumGetCString(constant->constvalue) :
			   "?";
}

/* Returns the length of a call's granule and sets *time to its argument, or returns 0. */
static int64
read_use(Expr *expr, Expr **time)
{
	Oid function = InvalidOid;
	const List *args;
	const char *format;

	(void) rf_read_call(expr, &function, &args);
	switch (function)
	{
		case F_DATE_TIMESTAMP:
		case F_DATE_TIMESTAMPTZ:
			*time = linitial(args);
			return USECS_PER_DAY;
		case F_DATE_TRUNC_TEXT_TIMESTAMP:
		case F_DATE_TRUNC_TEXT_TIMESTAMPTZ:
		case F_DATE_PART_TEXT_TIMESTAMP:
		case F_DATE_PART_TEXT_TIMESTAMPTZ:
		case F_EXTRACT_TEXT_TIMESTAMP:
		case F_EXTRACT_TEXT_TIMESTAMPTZ:
			*time = lsecond(args);
			return unit_length(constant_text(linitial(args)));
		case F_TO_CHAR_TIMESTAMP_TEXT:
		case F_TO_CHAR_TIMESTAMPTZ_TEXT:
			/* Every pattern that can be spelt with these is a part of the date. */
			*time = linitial(args);
			format = constant_text(lsecond(args));
			return format[strspn(format, "YMDQW-/. ")] == '\0' ? USECS_PER_DAY : 0;
		default:
			return 0;
	}
}

/* Knows the column itself, and what AT TIME ZONE makes of it. */
static bool
read_clock(Expr *time, Clock *clock)
{
	bool has_zone = getBaseType(exprType((Node *) time)) == TIMESTAMPTZOID;
	RfMonotonic function;
	const RfStage *stage = &function.stages[0];

	*clock = (Clock){has_zone ? session_timezone : NULL};
	if (IsA(time, Var) ||
		(IsA(time, RelabelType) && IsA(((RelabelType *) time)->arg, Var)))
		return true;
	if (has_zone || !rf_recognize_monotonic(time, &function) || function.nstages != 1 ||
		function.column->vartype != TIMESTAMPTZOID)
		return false;

	if (stage->kind == RF_STAGE_LOCAL_TIME)
		clock->zone = stage->zone != NULL ? stage->zone : session_timezone;
	else
		clock->offset = stage->amount.min;
	return stage->kind == RF_STAGE_LOCAL_TIME ||
		   (stage->kind == RF_STAGE_SHIFT && stage->amount.min == stage->amount.max);
}

/* Is the column used otherwise than by its granule? */
static bool
other_use_walker(Node *node, void *context)
{
	RfGranules *granules = context;
	Expr *time = NULL;
	int64 length;
	Clock clock;

	if (node == NULL || IsA(node, Var))
		return node != NULL;
	length = read_use((Expr *) node, &time);
	if (length == 0 || !read_clock(time, &clock))
		return expression_tree_walker(node, other_use_walker, context);

	if (granules->length != 0 &&
		(clock.zone != granules->clock.zone || clock.offset != granules->clock.offset))
		return true;
	granules->length = granules->length != 0 ? Min(granules->length, length) : length;
	granules->clock = clock;
	return false;
}

/*
 * Given an expression of one column, returns NULL unless it has the same value throughout
 * a granule, for as long as the session's time zone stays as it is.
 */
RfGranules *
rf_recognize_granules(Expr *expr)
{
	RfGranules *granules = palloc0(sizeof(RfGranules));

	return other_use_walker((Node *) expr, granules) ? NULL : granules;
}

static inline int64
round_down(int64 time, int64 length)
{
	return time - (time % length + (time % length < 0 ? length : 0));
}

/* A day is unsteady if clocks change on it, or at either of its ends. */
static int64
offset_of_day(const pg_tz *zone, int64 day)
{
	pg_time_t before = timestamptz_to_time_t(day * USECS_PER_DAY) - 1;
	long offset;
	long next_offset;
	int is_dst;
	pg_time_t change;
	int found = pg_next_dst_boundary(&before, &offset, &is_dst, &change, &next_offset,
									 &is_dst, zone);

	if (found < 0 || (found > 0 && change <= before + 1 + SECS_PER_DAY))
		return UNSTEADY;
	return offset * USECS_PER_SEC;
}

/* Gets the zone's offsets at some entries' times. */
static bool
find_offsets(RfGranules *granules, const int64 *times, const RfEntries *entries,
			 int64 *offsets)
{
	int known = granules->days.last;
	int32 numbers[RF_BATCH_ROWS];
	int i;

	rf_foreach_entry(i, entries)
		offsets[i] = round_down(times[i], USECS_PER_DAY) / USECS_PER_DAY;
	if (!rf_numbering_assign(&granules->days, offsets, entries, numbers) ||
		!rf_make_room(granules->offsets, granules->capacity, granules->days.last + 1))
		return false;
	while (known++ < granules->days.last)
		granules->offsets[known] =
			offset_of_day(granules->clock.zone, granules->days.codes[known]);
	rf_foreach_entry(i, entries)
		offsets[i] = granules->offsets[numbers[i]];
	return true;
}

/*
 * As rf_dictionary_assign(), but times share a number if they lie in one granule.  After
 * it has returned false, it must not be called again.
 */
bool
rf_granules_assign(RfGranules *granules, RfValues times, const RfEntries *entries,
				   int32 *numbers)
{
	const pg_tz *zone = granules->clock.zone;
	int64 codes[RF_BATCH_ROWS];
	RfEntries ordinary;
	int count = 0;
	int i;

	rf_foreach_entry(i, entries)
	{
		numbers[i] = times.nulls[i] ? 0 : RF_NO_NUMBER;
		rf_append_entry(&ordinary, &count, i,
						!times.nulls[i] && times.values[i] > -ORDINARY_TIME &&
							times.values[i] < ORDINARY_TIME);
	}
	ordinary.count = count;
	if (zone != NULL && !find_offsets(granules, times.values, &ordinary, codes))
		return false;

	/* Two times with one start have one offset, unless clocks change on such a day. */
	count = 0;
	rf_foreach_entry(i, &ordinary)
	{
		int64 offset = zone != NULL ? codes[i] : granules->clock.offset;

		if (offset == UNSTEADY)
			continue;
		codes[i] = (granules->length == USECS_PER_DAY ?
						round_down(times.values[i] + offset, USECS_PER_DAY) :
						round_down(times.values[i] + offset, granules->length)) -
				   offset;
		rf_append_entry(&ordinary, &count, i, true);
	}
	ordinary.count = count;
	return rf_numbering_assign(&granules->starts, codes, &ordinary, numbers);
}

/* The highest number so far. */
int
rf_granules_last(const RfGranules *granules)
{
	return granules->starts.last;
}

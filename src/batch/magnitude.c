/*
 * magnitude.c
 *	  Showing that some arithmetic will not overflow for a row.
 *
 * "starts_at + nights * interval '1 day'" fails only if a result is out of range.  The
 * *magnitude* of a value is no less than its distance from zero, which for dates, times
 * and intervals is counted in days.  Those of the operands give that of the result.
 */
#include "postgres.h"

#include <math.h>

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "batch/magnitude.h"

#define MOST_LEVELS 12

/* Any date or time within so many days of the year 2000 is valid. */
#define MOST_DAYS 1e6

/* Covers rounding, and the offset of any time zone. */
#define SLACK 8

static double magnitude(const Expr *expr, TupleTableSlot *slot, int level);

/* The largest magnitude that is safe in a type; negative for one that we do not know. */
static double
limit_of(Oid type)
{
	switch (type)
	{
		case INT2OID:
			return PG_INT16_MAX;
		case INT4OID:
			return PG_INT32_MAX;
		case INT8OID:
		case FLOAT8OID:
		case NUMERICOID:
			return 1e18;
		case DATEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
		case INTERVALOID:
			return MOST_DAYS;
		default:
			return -1;
	}
}

static double
of_value(Oid type, Datum value)
{
	const Interval *span;

	switch (type)
	{
		case INT2OID:
			return fabs((double) DatumGetInt16(value));
		case INT4OID:
		case DATEOID:
			return fabs((double) DatumGetInt32(value));
		case INT8OID:
			return fabs((double) DatumGetInt64(value));
		case FLOAT8OID:
			return fabs(DatumGetFloat8(value));
		case NUMERICOID:
			return fabs(
				DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, value)));
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return fabs((double) DatumGetTimestamp(value)) / USECS_PER_DAY;
		case INTERVALOID:
			span = DatumGetIntervalP(value);
			return fabs((double) span->month) * 31 + fabs((double) span->day) +
				   fabs((double) span->time) / USECS_PER_DAY;
		default:
			return INFINITY;
	}
}

/* Arithmetic on floats can underflow too, so they are only ever operands. */
static double
of_operator(const OpExpr *call, TupleTableSlot *slot, int level)
{
	const Const *last = llast(call->args);
	const char *name = get_opname(call->opno);
	double left = magnitude(linitial(call->args), slot, level);
	double right = magnitude((const Expr *) last, slot, level);

	if (call->opno >= FirstGenbkiObjectId || call->opresulttype == FLOAT8OID)
		return INFINITY;
	if (strcmp(name, "+") == 0 || strcmp(name, "-") == 0)
		return left + right + SLACK;
	if (strcmp(name, "*") == 0)
		return left * right + SLACK;
	if ((strcmp(name, "/") == 0 || strcmp(name, "%") == 0) && IsA(last, Const) &&
		right >= 1)
		return left + right + SLACK;
	return INFINITY;
}

static double
of_function(const FuncExpr *call, TupleTableSlot *slot, int level)
{
	if (call->funcid == F_NOW)
		return MOST_DAYS / 10;
	if (call->funcid >= FirstGenbkiObjectId || list_length(call->args) != 1 ||
		(call->funcformat != COERCE_EXPLICIT_CAST &&
		 call->funcformat != COERCE_IMPLICIT_CAST) ||
		call->funcid == F_FLOAT8_NUMERIC)
		return INFINITY;
	return magnitude(linitial(call->args), slot, level) + SLACK;
}

/* Infinite if any part of the expression might fail. */
static double
magnitude(const Expr *expr, TupleTableSlot *slot, int level)
{
	Oid type = exprType((const Node *) expr);
	double result = 0;
	bool isnull = true;
	Datum value = 0;
	ListCell *cell;

	if (++level > MOST_LEVELS)
		return INFINITY;
	if (IsA(expr, Const))
	{
		value = ((const Const *) expr)->constvalue;
		isnull = ((const Const *) expr)->constisnull;
	}
	else if (IsA(expr, Var) && ((const Var *) expr)->varattno > 0)
		value = slot != NULL ?
					slot_getattr(slot, ((const Var *) expr)->varattno, &isnull) :
					0;
	else if (IsA(expr, OpExpr))
		result = of_operator((const OpExpr *) expr, slot, level);
	else if (IsA(expr, FuncExpr))
		result = of_function((const FuncExpr *) expr, slot, level);
	else if (IsA(expr, CoalesceExpr))
		foreach(cell, ((const CoalesceExpr *) expr)->args)
			result = Max(result, magnitude(lfirst(cell), slot, level));
	else
		return INFINITY;

	if (!isnull)
		result = of_value(type, value);
	return result <= limit_of(type) ? result : INFINITY;
}

/*
 * Is it certain that an expression raises no error for the row in a slot, to which all
 * its columns refer?  With no slot, is it of a kind for which that can be shown?
 */
bool
rf_is_moderate(const Expr *expr, TupleTableSlot *slot)
{
	return !isinf(magnitude(expr, slot, 0));
}

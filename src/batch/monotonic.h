/*
 * monotonic.h
 *	  Expressions that rise with a column, and the way back from their values to its.
 */
#ifndef RF_MONOTONIC_H
#define RF_MONOTONIC_H

#include "nodes/primnodes.h"

#include "batch/ordering.h"

#define RF_MAX_STAGES 12

typedef enum RfStageKind
{
	RF_STAGE_SHIFT,		 /* adds some amount within a range */
	RF_STAGE_DIVIDE,	 /* by the least of that range, towards zero */
	RF_STAGE_DATE,		 /* of a local time */
	RF_STAGE_MIDNIGHT,	 /* of a date */
	RF_STAGE_YEAR,		 /* of a local time */
	RF_STAGE_TRUNCATE,	 /* a local time */
	RF_STAGE_LOCAL_TIME, /* of a moment */
	RF_STAGE_MOMENT		 /* of a local time */
} RfStageKind;

typedef struct RfStage
{
	RfStageKind kind;
	Oid type; /* of its result; a year counts as an integer */
	RfCodeRange amount;
	int unit;		   /* of truncation */
	const pg_tz *zone; /* NULL for the session's */
} RfStage;

typedef struct RfMonotonic
{
	Var *column;
	RfKeyType column_type;
	bool needs_settings; /* its values depend on them */
	bool has_year;
	bool has_codes; /* its values are integers or times, and not a year as a number */

	/* Unless it has a year, it raises no error for a column whose code is in here. */
	RfCodeRange safe;

	int nstages;
	RfStage stages[RF_MAX_STAGES]; /* from the last that is applied to the first */
} RfMonotonic;

extern bool rf_recognize_monotonic(Expr *expr, RfMonotonic *function);
extern bool rf_same_monotonic(const RfMonotonic *a, const RfMonotonic *b);
extern RfCodeRange rf_monotonic_preimage(const RfMonotonic *function, RfCodeRange values);

#endif /* RF_MONOTONIC_H */

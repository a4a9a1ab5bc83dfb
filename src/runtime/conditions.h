/*
 * conditions.h
 *	  Dividing a scan's quals between vectors and PostgreSQL's evaluator.
 */
#ifndef RF_CONDITIONS_H
#define RF_CONDITIONS_H

#include "batch/evaluate.h"
#include "runtime/adaptive.h"
#include "spec/spec.h"

/* One qual, or several in a row that test the same column. */
typedef struct RfConditionStep
{
	RfStep step;
	RfCondition *condition;
	uint64 quals; /* bit i stands for the scan's qual i */
} RfConditionStep;

typedef struct RfConditions
{
	RfEvaluator evaluator;
	int nsteps;
	RfConditionStep *steps; /* in the order of the quals */
	uint64 stepped_quals;	/* those of all the steps */

	ExprState *all_quals;
	ExprState *other_quals; /* for a row that is certain to pass the steps */

	/* For the current pass */
	bool has_passed_row; /* through all the quals */
	int nbound; /* leading steps whose arguments are bound; only these may run in any
				   order */

	/* For the current batch */
	uint64 tested_quals;
	RfMask doubts; /* by row, not by entry of the selection */
} RfConditions;

extern List *rf_vector_quals(const List *quals, const RfScanSpec *spec, bool may_suspend);
extern RfConditions *rf_conditions_create(PlanState *node, const List *vector_quals,
										  RfBatchSource *source);
extern void rf_conditions_spare_slots(RfConditions *conditions);
extern void rf_conditions_restart(RfConditions *conditions);
extern int rf_conditions_count_bound(RfConditions *conditions);
extern void rf_conditions_begin_batch(RfConditions *conditions);
extern bool rf_conditions_narrow(RfConditions *conditions, const RfConditionStep *step);

/* Has a selected row been shown to pass every qual that has a step? */
static inline bool
rf_conditions_are_settled(const RfConditions *conditions, int row)
{
	return conditions->tested_quals == conditions->stepped_quals &&
		   !rf_mask_has(&conditions->doubts, row);
}

/* The same for all the rows of a batch that had so many. */
static inline bool
rf_conditions_are_all_settled(const RfConditions *conditions, int nrows)
{
	return conditions->tested_quals == conditions->stepped_quals &&
		   rf_mask_is(&conditions->doubts, nrows, false);
}

#endif /* RF_CONDITIONS_H */

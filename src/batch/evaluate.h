/*
 * evaluate.h
 *	  Testing a condition on the selected rows of a batch.
 */
#ifndef RF_EVALUATE_H
#define RF_EVALUATE_H

#include "batch/batch.h"
#include "batch/condition.h"

/* An entry that is possible but not certain is in doubt. */
typedef struct RfVerdict
{
	RfMask certain;	 /* the entries that pass */
	RfMask possible; /* those that may, which include them */
} RfVerdict;

/* What the conditions of one scan share.  Starts out zeroed, but for the first three. */
typedef struct RfEvaluator
{
	RfBatchSource *source;
	PlanState *node;	   /* in whose context arguments are evaluated */
	MemoryContext context; /* of the tests of those that are not constants */

	bool met_unbound; /* in the current condition */

	/* The column that the last leaf has read, for the next to use again */
	AttrNumber column;
	RfOrdering ordering;
	RfVector vector;
	RfMask unreadable;
} RfEvaluator;

extern double rf_condition_test_cost(const RfCondition *leaf);
extern double rf_condition_prepare(RfCondition *condition, RfBatchSource *source);
extern bool rf_argument_is_at_hand(const Expr *argument, const ExprContext *econtext);
extern bool rf_condition_is_bound(const RfCondition *condition);
extern void rf_condition_note_evaluated(RfCondition *condition, bool has_passed);
extern void rf_condition_unbind(RfCondition *condition);
extern bool rf_condition_evaluate(RfEvaluator *evaluator, RfCondition *condition,
								  bool is_reached, RfVerdict *verdict);

#endif /* RF_EVALUATE_H */

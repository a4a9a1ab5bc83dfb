/*
 * call.h
 *	  Having PostgreSQL's evaluator compute an expression for some entries.
 */
#ifndef RF_CALL_H
#define RF_CALL_H

#include "compute/work.h"

typedef struct RfCall RfCall;

extern List *rf_distinct_columns(Expr *expr);
extern int rf_sole_dimension(Expr *expr);
extern RfCall *rf_call_create(RfWork *work, Expr *expr);
extern bool rf_call_evaluate(RfCall *call, RfWork *work, const RfValues *inputs,
							 const RfEntries *entries, int64 *values, bool *nulls);

#endif /* RF_CALL_H */

/*
 * hash_join.h
 *	  Turning a nested loop over index lookups into a hash join.
 */
#ifndef RF_HASH_JOIN_H
#define RF_HASH_JOIN_H

#include "planner/analysis/model.h"

extern OpExpr *rf_loop_clause(const NestLoop *loop, const Var **column);
extern Plan *rf_make_hash_join(RfPlanner *planner, const NestLoop *loop, OpExpr *clause,
							   const RelOptInfo *inner_rel);

#endif /* RF_HASH_JOIN_H */

/*
 * expense.h
 *	  What it costs to evaluate a key or a condition, in the nanoseconds of costs.h.
 */
#ifndef RF_EXPENSE_H
#define RF_EXPENSE_H

#include "planner/analysis/model.h"

extern double rf_expr_cost(const RfNode *node, Node *expr);
extern double rf_encoding_cost(const RfNode *node, Node *expr, const RfKeyType *type);
extern double rf_key_cost(const RfSite *site);
extern double rf_reach_cost(Oid relid, AttrNumber column);
extern bool rf_condition_is_cheap(const RfNode *scan, Node *condition);
extern bool rf_keys_are_known_short(const RfKeySource *source);
extern double rf_long_key_cost(const RfKeySource *source);
extern double rf_unpriced_cost(RfNode *node);

#endif /* RF_EXPENSE_H */

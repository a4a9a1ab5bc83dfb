/*
 * keys.h
 *	  Rewriting a key as it moves through a plan node.
 */
#ifndef RF_KEYS_H
#define RF_KEYS_H

#include "nodes/primnodes.h"

#include "planner/analysis/model.h"

extern void rf_key_simplify(Expr **expr, RfKeyType *type);
extern bool rf_expr_is_movable(Expr *expr);
extern bool rf_key_project(RfKey *key, const List *targetlist);
extern bool rf_expr_enter_input(Expr **expr, int varno);
extern void rf_keys_add(RfKeys *keys, const RfKey *key);
extern RfKeys *rf_single_key(const RfKey *key);
extern int rf_keys_columns(const RfKeys *keys);
extern Expr *rf_table_expr(const RfNode *node, Expr *output_expr);

#endif /* RF_KEYS_H */

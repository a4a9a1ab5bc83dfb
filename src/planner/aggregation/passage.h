/*
 * passage.h
 *	  The sorts and Gathers between an Agg and the node that makes its rows.
 */
#ifndef RF_PASSAGE_H
#define RF_PASSAGE_H

#include "planner/analysis/model.h"

extern RfNode *rf_passage_end(const RfNode *agg);
extern RfNode *rf_passage_start(const RfNode *node);
extern bool rf_passage_has_gather(const RfNode *agg);
extern Expr *rf_lower(const RfNode *reader, Expr *expr);
extern Bitmapset *rf_lowered_columns(const RfNode *reader, Node *exprs);
extern Bitmapset *rf_lower_columns(const RfNode *reader, const AttrNumber *columns,
								   int count);
extern Bitmapset *rf_passage_sort_columns(const RfNode *agg);
extern Var *rf_later_column(const RfNode *agg, int position, Oid type);
extern void rf_widen_passage(const RfNode *agg, const List *exprs);

#endif /* RF_PASSAGE_H */

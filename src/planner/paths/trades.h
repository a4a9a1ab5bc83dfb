/*
 * trades.h
 *	  Trading index lookups for a filtered scan, where that clearly wins.
 */
#ifndef RF_TRADES_H
#define RF_TRADES_H

#include "planner/analysis/model.h"

extern List *rf_make_trades(RfPlanner *planner);
extern bool rf_confirm_trades(const RfPlanner *planner, const List *trades);
extern void rf_undo_trades(const List *trades);

#endif /* RF_TRADES_H */

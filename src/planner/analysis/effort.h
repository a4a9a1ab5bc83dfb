/*
 * effort.h
 *	  Keeping the time that we add to planning in proportion.
 */
#ifndef RF_EFFORT_H
#define RF_EFFORT_H

#include "nodes/pg_list.h"

#include "planner/analysis/model.h"

#define rf_out_of_effort(planner) ((planner)->effort->steps_left < 0)

extern int rf_join_search_effort(const List *clauses);
extern RfEffort *rf_start_effort(int64 search_effort);
extern void rf_grant_effort(RfNode *node);
extern void rf_reserve_effort(RfPlanner *planner);
extern void rf_release_effort(RfNode *join);
extern void rf_charge_node(const RfNode *node);
extern void rf_charge_walk(const RfNode *node);
extern void rf_charge_site(const RfSite *site, int distance);
extern void rf_charge_source(const RfKeySource *source);
extern bool rf_afford_type(RfPlanner *planner);
extern bool rf_afford_key(const RfNode *node, const Expr *key);
extern bool rf_afford_projection(const RfNode *node, const Expr *key);

#endif /* RF_EFFORT_H */

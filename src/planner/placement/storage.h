/*
 * storage.h
 *	  Finding out whether a site's table can do better than to test every row.
 */
#ifndef RF_STORAGE_H
#define RF_STORAGE_H

#include "planner/analysis/model.h"

extern List *rf_plan_pruning(const RfPlanner *planner, const RfSite *site);
extern bool rf_is_partitioned_by_expression(const RfNode *node);
extern void rf_plan_index_keys(RfPlanner *planner, RfSite *site);
extern bool rf_site_is_remote(const RfSite *site);
extern void rf_plan_storage(RfSite *site);
extern bool rf_settle_chain(RfSite *first);
extern bool rf_remote_quals_can_fail(const RfSite *site);

#endif /* RF_STORAGE_H */

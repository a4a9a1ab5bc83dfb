/*
 * benefit.h
 *	  Choosing among the sites where a filter is legal.
 */
#ifndef RF_BENEFIT_H
#define RF_BENEFIT_H

#include "planner/analysis/model.h"

extern void rf_accept_site(RfSite *site);
extern void rf_price_key(RfSite *site, double key_cost);
extern void rf_weigh_sites(RfPlanner *planner, RfKeySource *source, List *sites);
extern int rf_affordable_list_size(const RfKeySource *source);
extern void rf_drop_idle_chains(RfPlanner *planner);

#endif /* RF_BENEFIT_H */

/*
 * site_keys.h
 *	  How a site comes by the codes of its key.
 */
#ifndef RF_SITE_KEYS_H
#define RF_SITE_KEYS_H

#include "planner/analysis/model.h"

extern void rf_move_key(RfPlanner *planner, RfKey *key);
extern bool rf_is_best_as_ranges(RfKeySource *source, RfNode *node, const RfKey *key,
								 bool is_alone);
extern RfSite *rf_make_column_site(const RfSite *site);
extern RfSite *rf_make_table_site(RfNode *scan, const RfKey *key);
extern RfSite *rf_make_site(RfKeySource *source, RfNode *node, const RfKeys *keys,
							bool as_ranges);

#endif /* RF_SITE_KEYS_H */

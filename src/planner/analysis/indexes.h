/*
 * indexes.h
 *	  The indexes that a filter's keys may be looked up in.
 */
#ifndef RF_INDEXES_H
#define RF_INDEXES_H

#include "planner/analysis/model.h"

extern RfTableNotes *rf_note_tables_in(RfTableNotes *notes);
extern const RfTable *rf_find_table(const RfPlanner *planner, const RfNode *node);
extern List *rf_site_indexes(const RfPlanner *planner, const RfSite *site);
extern List *rf_site_walked_index(const RfPlanner *planner, const RfSite *site);
extern void rf_indexes_init(void);

#endif /* RF_INDEXES_H */

/*
 * columns.h
 *	  The columns of a scanned table that the plan reads.
 */
#ifndef RF_COLUMNS_H
#define RF_COLUMNS_H

#include "planner/analysis/model.h"

extern bool rf_find_read_columns(const RfNode *node, List **columns);
extern bool rf_find_key_scan_columns(const RfKeySource *source, List **columns);

#endif /* RF_COLUMNS_H */

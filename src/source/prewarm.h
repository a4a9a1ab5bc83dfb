/*
 * prewarm.h
 *	  Filling the column cache for a whole table, with no scan.
 */
#ifndef RF_PREWARM_H
#define RF_PREWARM_H

#include "nodes/pg_list.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"

extern int64 rf_prewarm_table(Relation table, Snapshot snapshot, const List *columns,
							  bool *is_complete);

#endif /* RF_PREWARM_H */

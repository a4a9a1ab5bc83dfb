/*
 * fdw_plan.h
 *	  The query in a plan node of postgres_fdw.
 */
#ifndef RF_FDW_PLAN_H
#define RF_FDW_PLAN_H

#include "foreign/fdwapi.h"

extern bool rf_fdw_plan_is_plain(const ForeignScan *plan);
extern const char *rf_fdw_query(const ForeignScan *plan);
extern List *rf_fdw_fetched_columns(const ForeignScan *plan);
extern ForeignScan *rf_fdw_plan_with_query(const ForeignScan *plan, const char *sql,
										   List *attnos, List *params);
extern void rf_fdw_restart(ForeignScanState *node, const FdwRoutine *routine,
						   ForeignScan *copy);
extern void rf_fdw_replace_routine(ForeignScanState *node, FdwRoutine *routine);

#endif /* RF_FDW_PLAN_H */

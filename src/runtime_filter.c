/*
 * runtime_filter.c
 *	  Filters scans by the keys that their joins can match.
 *
 * docs/architecture.md is the guide to the source.
 */
#include "postgres.h"

#include "fmgr.h"

#include "base/settings.h"
#include "base/stats.h"
#include "node/executor_hooks.h"
#include "planner/analysis/indexes.h"
#include "planner/planner_hooks.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	rf_settings_init();
	rf_stats_init();
	rf_planner_init();
	rf_indexes_init();
	rf_executor_init();
}

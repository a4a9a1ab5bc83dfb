/*
 * coverage.h
 *	  Estimating how much of a scan the column cache would serve.
 */
#ifndef RF_COVERAGE_H
#define RF_COVERAGE_H

#include "nodes/pg_list.h"
#include "utils/relcache.h"

extern double rf_cached_share(Relation table, const List *columns);

#endif /* RF_COVERAGE_H */

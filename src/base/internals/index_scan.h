/*
 * index_scan.h
 *	  Looking at, and narrowing, the range of one of core's index scans before it runs.
 */
#ifndef RF_INDEX_SCAN_H
#define RF_INDEX_SCAN_H

#include "access/skey.h"
#include "nodes/execnodes.h"

typedef struct RfIndexRange
{
	ScanState *scan;
	Relation index;
	ScanKey keys;
	int nkeys;
	IndexRuntimeKeyInfo *runtime_keys;
	int nruntime_keys;
	ExprContext *runtime_context;
} RfIndexRange;

/* What we have done to a scan's keys.  Starts out zeroed. */
typedef struct RfExtraKeys
{
	int count;
	ScanKey own_keys;
	struct IndexScanDescData *shared_scan; /* that is set aside meanwhile */
} RfExtraKeys;

extern bool rf_describe_index_scan(PlanState *node, RfIndexRange *range);
extern bool rf_index_range_has_entries(const RfIndexRange *range);
extern bool rf_index_scan_ascends(const PlanState *node, Relation index);
extern ScanKey rf_set_extra_keys(PlanState *node, RfExtraKeys *extra, int count);
extern void rf_restart_index_scan(PlanState *node);

#endif /* RF_INDEX_SCAN_H */

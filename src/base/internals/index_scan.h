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

extern bool rf_describe_index_scan(PlanState *node, RfIndexRange *range);
extern bool rf_index_range_has_entries(const RfIndexRange *range);
extern ScanKey rf_prepend_index_key(PlanState *node, ScanKey last);
extern void rf_remove_index_key(PlanState *node);

#endif /* RF_INDEX_SCAN_H */

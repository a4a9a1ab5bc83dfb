/*
 * lookup.h
 *	  Looking up a filter's keys in an index.
 */
#ifndef RF_LOOKUP_H
#define RF_LOOKUP_H

#include "access/skey.h"
#include "nodes/tidbitmap.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapshot.h"

#include "runtime/probe.h"

/* A column of an index that holds a column of a filter's key. */
typedef struct RfLookup
{
	RfProbe *probe;
	const RfKeyList *list;
	int column; /* of the list */
	Relation index;
	int index_column; /* from zero */
} RfLookup;

/* An estimate of a part of a table. */
typedef struct RfExtent
{
	double rows;
	double blocks;
	double jumps; /* blocks that do not follow the one before */
} RfExtent;

/* The scan that lookups may shorten.  Costs are those of costs.h. */
typedef struct RfSearch
{
	Relation table;
	Snapshot snapshot;
	double nblocks;
	double nrows;
	int nprocesses;	   /* that share the scan; each makes the lookups for itself */
	double row_cost;   /* of filtering a row in its page */
	double block_cost; /* to this process, of having one more block scanned */
	RfExtent left;	   /* after the lookups so far */
	TIDBitmap *found;  /* what they all found; NULL before the first */
} RfSearch;

extern bool rf_row_precedes_snapshot(HeapTuple row, Snapshot snapshot);
extern Relation rf_lookup_open_index(const RfSearch *search, Oid index);
extern bool rf_lookup_scan_key(const RfLookup *lookup, StrategyNumber strategy,
							   ScanKey key);
extern bool rf_lookup_range_keys(const RfLookup *lookup, ScanKey keys);
extern const RfKeyList *rf_keys_for_index_scan(const RfProbe *probe);
extern bool rf_describe_lookup(PlanState *scan, RfProbe *probe, const RfKeyList *list,
							   RfLookup *lookup);
extern TIDBitmap *rf_lookup_bitmap(void);
extern RfExtent rf_extent_intersect(const RfSearch *search, RfExtent a, RfExtent b);
extern double rf_extent_cost(const RfSearch *search, RfExtent extent);
extern void rf_search_narrow(RfSearch *search, TIDBitmap *found, RfExtent extent);

#endif /* RF_LOOKUP_H */

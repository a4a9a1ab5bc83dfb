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

#include "executor/probe.h"

/* A column of an index that holds a column of a filter's key. */
typedef struct RfLookup
{
	RfProbe *probe;
	const RfKeyList *list;
	int column; /* of the list */
	Relation index;
	int index_column; /* from zero */
} RfLookup;

/* The scan that lookups may shorten.  Costs are rough nanoseconds. */
typedef struct RfSearch
{
	Relation table;
	Snapshot snapshot;
	double nblocks;
	double nrows;
	double block_cost;	/* to this process, of having one more block scanned */
	double jump_cost;	/* on top of that, if it does not follow the last one */
	double blocks_left; /* after the lookups so far */
	TIDBitmap *found;	/* what they all found; NULL before the first */
} RfSearch;

/* blocks.c */
extern bool rf_lookup_scan_key(const RfLookup *lookup, StrategyNumber strategy,
							   ScanKey key);
extern TIDBitmap *rf_lookup_bitmap(void);
extern void rf_search_narrow(RfSearch *search, const RfLookup *lookup, TIDBitmap *found,
							 double nblocks);

/* brin.c and btree.c take lists of RfLookup. */
extern void rf_search_brin(RfSearch *search, const List *lookups);
extern void rf_search_btree(RfSearch *search, const List *lookups);

#endif /* RF_LOOKUP_H */

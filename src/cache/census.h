/*
 * census.h
 *	  Counting what the column cache holds.
 */
#ifndef RF_CENSUS_H
#define RF_CENSUS_H

#include "access/attnum.h"

#include "base/stats.h"

typedef struct RfColumnCensus
{
	RfTableKey key;
	AttrNumber column; /* InvalidAttrNumber if a table has only its rows' places cached */
	int64 blocks_cached;
	int64 blocks_bounded; /* with values or without */
	int64 bytes;
	int64 hits;
	int64 blocks_stale;
} RfColumnCensus;

extern List *rf_take_census(void);

#endif /* RF_CENSUS_H */

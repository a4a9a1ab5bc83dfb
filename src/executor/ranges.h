/*
 * ranges.h
 *	  The quals of a scan that can be tested a page at a time.
 */
#ifndef RF_RANGES_H
#define RF_RANGES_H

#include "nodes/pg_list.h"

#include "executor/page.h"
#include "filter/filter.h"

/* A row whose column is NULL or outside this range fails the scan's quals. */
typedef struct RfRange
{
	RfPageColumn column;
	RfFilter filter;
} RfRange;

extern List *rf_find_ranges(const List *quals, TupleDesc desc);

#endif /* RF_RANGES_H */

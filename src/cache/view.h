/*
 * view.h
 *	  One scan's view of a table in the column cache, a range at a time.
 */
#ifndef RF_VIEW_H
#define RF_VIEW_H

#include "nodes/pg_list.h"

#include "cache/pins.h"
#include "cache/validity.h"

#define RF_NO_RANGE PG_UINT32_MAX

typedef struct RfViewColumn
{
	AttrNumber number;
	RfOrdering ordering; /* of its bounds */
	int64 hits;			 /* counted by the scan */

	/* In the open range */
	RfPart part;
	RfPacked packed; /* if the part has values */
} RfViewColumn;

typedef struct RfCacheView
{
	Relation table;
	RfTableIdentity identity;
	FullTransactionId horizon; /* of the scan's snapshot */
	uint64 listed; /* the columns that the table's entry was last seen to have */
	RfPins *pins;  /* for each column's data, and then for the range */
	Buffer map_buffer;

	/* The open range */
	uint32 number;
	RfRange *range; /* NULL if it is not cached */
	RfRangeState state;
	XLogRecPtr map_lsn;		/* when it was opened */
	RfBlockSet valid;		/* held, and known to be good for the snapshot */
	RfBlockSet unchecked;	/* held, and need the slow check */
	RfBlockSet all_visible; /* found so by that */
	RfBlockSet stale;		/* found changed by it */
	int debt;				/* counted by the scan */

	/* RF_OFFSET_COLUMN, then the table's, and from "nplain" on those of codes */
	int nplain;
	int ncolumns;
	RfViewColumn columns[FLEXIBLE_ARRAY_MEMBER];
} RfCacheView;

extern RfCacheView *rf_view_create(Relation table, FullTransactionId horizon,
								   const List *columns);
extern bool rf_view_visit(RfCacheView *view);
extern void rf_view_open(RfCacheView *view, uint32 number);
extern void rf_view_check(RfCacheView *view, int place, RfPageState page);
extern void rf_view_close(RfCacheView *view);
extern void rf_view_rest(RfCacheView *view);
extern void rf_view_destroy(RfCacheView *view);

/* The view's column that has this number, or NULL. */
static inline const RfViewColumn *
rf_view_column(const RfCacheView *view, AttrNumber number)
{
	for (int i = 0; i < view->ncolumns; i++)
		if (view->columns[i].number == number)
			return &view->columns[i];
	return NULL;
}

/* The blocks of the open range for which these columns all have values. */
static inline RfBlockSet
rf_view_covered(const RfCacheView *view, int first_column, int end_column)
{
	RfBlockSet blocks = PG_UINT64_MAX;

	for (int i = first_column; i < end_column; i++)
		blocks &= view->columns[i].part.has_values ? view->columns[i].part.covered : 0;
	return blocks;
}

#endif /* RF_VIEW_H */

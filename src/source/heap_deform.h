/*
 * heap_deform.h
 *	  Reading one column of many tuples, straight from a heap page.
 */
#ifndef RF_HEAP_DEFORM_H
#define RF_HEAP_DEFORM_H

#include "access/htup_details.h"
#include "access/tupdesc.h"
#include "storage/bufpage.h"

#include "filter/filter.h"
#include "filter/key.h"

/* Tuples of one pinned page, and a code for each. */
typedef struct RfPageRows
{
	Page page;
	uintptr_t step;	 /* from the previous page's address to this one's */
	uintptr_t ahead; /* where the next page is expected; 0 once it has been prefetched */
	int count;
	bool met_toasted; /* a code is missing; see skips_toasted */
	OffsetNumber offsets[MaxHeapTuplesPerPage];
	int64 codes[MaxHeapTuplesPerPage];
	int64 more_codes[MaxHeapTuplesPerPage]; /* of a further column */
} RfPageRows;

typedef struct RfAttribute
{
	int16 length;
	int16 alignment; /* in bytes */
} RfAttribute;

typedef struct RfPageColumn
{
	int index; /* from zero */
	bool by_value;
	RfEncoder encoder;
	RfAttribute *attributes; /* up to and including this one */

	/* Unless one is NULL, this many leading attributes end at a known offset. */
	int nfixed;
	uint32 fixed_end;

	/* A tuple with no NULL and this many attributes is regular: the value is here. */
	int fewest_attributes;
	uint32 fixed_offset;

	/* A varlena that is not short may be given this code, to spare reading it. */
	bool skips_long;
	int64 long_code;

	/* Leave a page untested rather than fetch or decompress one of its values? */
	bool skips_toasted;

	const bits8 *no_nulls; /* the bitmap of a tuple that has none */

	/* For tuples that are older than the column */
	const bits8 *all_nulls;
	bool missing_is_null;
	Datum missing;
} RfPageColumn;

extern void rf_page_column_init(RfPageColumn *column, TupleDesc desc, AttrNumber attno,
								const RfKeyType *key);
extern void rf_page_turn(RfPageRows *rows, Page page, const OffsetNumber *offsets,
						 int count);
extern void rf_page_select(RfPageRows *rows, const RfPageColumn *columns, int ncolumns,
						   const RfFilter *filter);

static inline HeapTupleHeader
rf_page_tuple(Page page, OffsetNumber offset)
{
	return (HeapTupleHeader) PageGetItem(page, PageGetItemId(page, offset));
}

#endif /* RF_HEAP_DEFORM_H */

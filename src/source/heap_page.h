/*
 * heap_page.h
 *	  The visible tuples of a pinned heap page, and prefetching the page after it.
 *
 * Left alone, a scan would spend most of its time waiting for memory.  So the next page
 * is pinned early, and prefetched while this one is read.  That has to be done a few
 * lines at a time.  Every loop over the tuples therefore takes a share, which is sized by
 * how many tuples the loops over the previous page came to.
 */
#ifndef RF_HEAP_PAGE_H
#define RF_HEAP_PAGE_H

#include "access/htup_details.h"
#include "storage/buf.h"

#include "base/cpu.h"

typedef struct RfHeapPage
{
	Buffer buffer; /* pinned, so no tuple moves; InvalidBuffer if there is no page */
	BlockNumber block;
	const char *bytes;

	int ntuples;
	OffsetNumber offsets[MaxHeapTuplesPerPage];
	uint16 positions[MaxHeapTuplesPerPage]; /* of the tuples' headers in the bytes */

	RfPacer pacer;
	int paces; /* calls of rf_keep_pace() for this page so far */
} RfHeapPage;

static inline const HeapTupleHeaderData *
rf_page_tuple(const char *bytes, uint32 position)
{
	return (const HeapTupleHeaderData *) (bytes + position);
}

/* Returns the pacer for a loop that calls rf_keep_pace() so many times. */
static inline RfPacer
rf_begin_pacing(RfHeapPage *page, int count)
{
	RfPacer pacer = page->pacer;

	page->pacer.next += pacer.stride * count;
	page->paces += count;
	return pacer;
}

/*
 * rf_keep_pace() twice, for a loop over the tuples' headers, which is often the only one.
 */
static inline void
rf_keep_double_pace(RfPacer *pacer)
{
	rf_keep_pace(pacer);
	rf_keep_pace(pacer);
}

#endif /* RF_HEAP_PAGE_H */

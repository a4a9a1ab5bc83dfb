/*
 * batch.h
 *	  The interface between a scan and the place where its rows are stored.
 *
 * A source yields a table's visible rows in batches.  The rows of a batch are numbered
 * from zero, and its selection lists those that are still wanted.  Filters and conditions
 * ask for the columns that they need as vectors, and narrow the selection.  Only the rows
 * that remain are put in a slot.
 *
 * To add a source, implement RfSourceMethods in src/source, and choose it in
 * node/scan/table_scan.c.  The table is always a heap, whose blocks the processes of a
 * parallel scan share out as PostgreSQL's do; see source/request.h.
 */
#ifndef RF_BATCH_H
#define RF_BATCH_H

#include "executor/tuptable.h"

#include "batch/vector.h"
#include "batch/zone.h"
#include "filter/exact.h"
#include "filter/key.h"

typedef struct RfBatchSource RfBatchSource;

typedef struct RfSourceMethods
{
	/*
	 * Announces that a column will be read from the next batch on.  Returns roughly the
	 * nanoseconds that this takes for each row.
	 */
	double (*prepare_column)(RfBatchSource *source, AttrNumber column);

	/*
	 * Begins a pass over the table, with an empty selection.  The scan's probes have
	 * their filters by now.
	 */
	void (*start)(RfBatchSource *source);

	/*
	 * Allows the source to leave out rows whose keys fail the filters that the probes
	 * have now.  If the first row may be all that is wanted, it should not spend much on
	 * that before it has looked for one.
	 */
	void (*skip_by_filters)(RfBatchSource *source, bool may_stop_at_first_row);

	/*
	 * Moves on to the next batch, which may be empty, and selects all of its rows.
	 * Returns false at the end of the pass, and must not be called again for it.
	 */
	bool (*next_batch)(RfBatchSource *source);

	/*
	 * Reads a prepared column of the selected rows, of which there is at least one.  The
	 * addresses in the vector are good for as long as the batch is.
	 */
	void (*read_column)(RfBatchSource *source, AttrNumber column, RfVector *vector);

	/*
	 * Optional.  The same for the codes that a key column's values have in an encoding,
	 * unless it returns false because they are not at hand.
	 */
	bool (*read_codes)(RfBatchSource *source, AttrNumber column, RfEncoding encoding,
					   RfVector *vector);

	/*
	 * Optional.  Narrows the selection to the rows in which a prepared column of integers
	 * is in a bitmap, unless it returns false because that is no quicker than reading it.
	 */
	bool (*keep_in_bitmap)(RfBatchSource *source, AttrNumber column, RfBitmap bitmap);

	/*
	 * Puts a selected row in the scan's slot, which has TTSOpsBufferHeapTuple.  That
	 * is quickest if rows are taken in order.
	 */
	void (*store_row)(RfBatchSource *source, int row, TupleTableSlot *slot);

	/*
	 * Announces that the selected rows are wanted as vectors, and not in a slot.  Returns
	 * false if only the columns that the scan tests can be read in this batch.
	 */
	bool (*claim_vectors)(RfBatchSource *source);

	/* Roughly the share of the table that this pass has come through; above zero. */
	double (*progress)(const RfBatchSource *source);

	/* Releases the source, at any point of a pass. */
	void (*end)(RfBatchSource *source);
} RfSourceMethods;

struct RfBatchSource
{
	const RfSourceMethods *methods;

	/* Set by the scan before a pass.  May the source leave out all of a zone's rows? */
	bool (*rules_out)(void *owner, const RfZone *zone);
	void *owner;

	/* Counted by the scan: the rows that an aggregate has taken straight from batches */
	int64 rows_absorbed;

	/* The selected rows, in the order in which they are returned.  It only shrinks. */
	int nselected;
	uint16 selection[RF_BATCH_ROWS];
};

extern void rf_batch_select_all(RfBatchSource *source, int nrows);

/* Narrows the selection to the entries that are in the mask. */
static inline void
rf_batch_keep(RfBatchSource *source, const RfMask *mask)
{
	int kept = 0;
	int i;

	rf_foreach_in_mask(i, mask, source->nselected)
		source->selection[kept++] = source->selection[i];
	source->nselected = kept;
}

#endif /* RF_BATCH_H */

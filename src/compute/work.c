/*
 * work.c
 *	  What all the computations on one batch share.
 */
#include "postgres.h"

#include "compute/work.h"

const bool rf_no_nulls[RF_BATCH_ROWS] = {0};

/* Makes all the entries of the source's selection live. */
void
rf_work_begin_batch(RfWork *work)
{
	int count = work->source->nselected;

	work->batch++;
	work->live.count = count;
	for (int i = 0; i < count; i++)
		work->live.entries[i] = (uint16) i;
	work->has_new_doubts = false;
	memset(work->doubts, false, count);
	MemoryContextReset(work->scratch);
}

/* Takes the entries that are in doubt out of the live ones. */
void
rf_work_drop_doubts(RfWork *work)
{
	int count = 0;
	int i;

	if (!work->has_new_doubts)
		return;
	rf_foreach_entry(i, &work->live)
		rf_append_entry(&work->live, &count, i, !work->doubts[i]);
	work->live.count = count;
	work->has_new_doubts = false;
}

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

/*
 * Makes an array, which may be NULL, hold at least so many elements of this size, in the
 * current memory context.  The new ones are zero.  If memory is short, it returns false
 * and changes nothing.
 */
bool
rf_grow(void *array_pointer, int *capacity, int count, Size size)
{
	char **array = array_pointer;
	Size wanted = Max((Size) count, 2 * (Size) *capacity);
	char *grown;

	if (wanted > PG_INT32_MAX / 2)
		return false;
	grown = palloc_extended(wanted * size, MCXT_ALLOC_HUGE | MCXT_ALLOC_NO_OOM);
	if (grown == NULL)
		return false;

	if (*array != NULL)
	{
		memcpy(grown, *array, *capacity * size);
		pfree(*array);
	}
	memset(grown + *capacity * size, 0, (wanted - *capacity) * size);
	*array = grown;
	*capacity = (int) wanted;
	return true;
}

/*
 * batch.c
 *	  Starting a batch's selection.
 */
#include "postgres.h"

#include "batch/batch.h"

/* Selects all the rows of a batch that has so many. */
void
rf_batch_select_all(RfBatchSource *source, int nrows)
{
	static uint16 all_rows[RF_BATCH_ROWS];

	Assert(nrows <= RF_BATCH_ROWS);
	if (unlikely(all_rows[1] == 0))
		for (int row = 0; row < RF_BATCH_ROWS; row++)
			all_rows[row] = row;
	memcpy(source->selection, all_rows, sizeof(uint16) * nrows);
	source->nselected = nrows;
}

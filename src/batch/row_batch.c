/*
 * row_batch.c
 *	  Rows that have come one at a time, as a batch.
 *
 * Its columns can be read, and no more.
 */
#include "postgres.h"

#include "utils/datum.h"
#include "utils/memutils.h"

#include "batch/row_batch.h"

/* It is full with so many rows, or copies of so many bytes. */
#define MOST_ROWS 256
#define MOST_BYTES ((Size) 256 * 1024)

typedef struct Column
{
	int index; /* in a slot */
	int16 length;
	bool by_value;
	Datum values[MOST_ROWS];
	bool nulls[MOST_ROWS];
} Column;

typedef struct RowBatch
{
	RfBatchSource base;
	TupleTableSlot *slot;
	MemoryContext copies;
	Size bytes;
	int last_column;
	int ncolumns;
	Column columns[FLEXIBLE_ARRAY_MEMBER];
} RowBatch;

static void
read_column(RfBatchSource *source, AttrNumber number, RfVector *vector)
{
	const Column *column = ((RowBatch *) source)->columns;

	while (column->index != number - 1)
		column++;
	vector->count = source->nselected;
	vector->by_value = column->by_value;
	vector->has_nulls = false;
	vector->dictionary_size = 0;
	vector->pacer = rf_idle_pacer(vector);
	rf_mask_fill(&vector->nulls, vector->count, false);
	for (int i = 0; i < vector->count; i++)
	{
		int row = source->selection[i];

		vector->values[i] =
			rf_datum_value(column->values[row], column->by_value ? column->length : -1);
		if (unlikely(column->nulls[row]))
		{
			vector->values[i] = 0;
			vector->has_nulls = true;
			rf_mask_add(&vector->nulls, i, true);
		}
	}
}

static const RfSourceMethods methods = {.read_column = read_column};

/* An empty batch for these columns, which ascend, of rows that have this descriptor. */
RfBatchSource *
rf_row_batch_create(TupleDesc desc, const List *columns)
{
	RowBatch *batch =
		palloc0(offsetof(RowBatch, columns) + sizeof(Column) * list_length(columns));
	ListCell *cell;

	batch->base.methods = &methods;
	batch->slot = MakeSingleTupleTableSlot(CreateTupleDescCopy(desc), &TTSOpsVirtual);
	ExecStoreAllNullTuple(batch->slot);
	batch->copies = AllocSetContextCreate(CurrentMemoryContext, "runtime filter rows",
										  ALLOCSET_DEFAULT_SIZES);
	foreach(cell, columns)
	{
		Column *column = &batch->columns[batch->ncolumns++];

		batch->last_column = lfirst_int(cell);
		column->index = lfirst_int(cell) - 1;
		column->length = TupleDescAttr(desc, column->index)->attlen;
		column->by_value = TupleDescAttr(desc, column->index)->attbyval;
	}
	return &batch->base;
}

/* Forgets all the rows. */
void
rf_row_batch_clear(RfBatchSource *source)
{
	RowBatch *batch = (RowBatch *) source;

	source->nselected = 0;
	batch->bytes = 0;
	MemoryContextReset(batch->copies);
}

static inline Datum
copy(RowBatch *batch, Datum value, int length)
{
	const void *address = DatumGetPointer(value);
	MemoryContext old;
	Size size;

	if (length == -1 && !VARATT_IS_EXTERNAL(address))
	{
		size = VARSIZE_ANY(address);
		batch->bytes += size;
		return PointerGetDatum(
			memcpy(MemoryContextAlloc(batch->copies, size), address, size));
	}
	old = MemoryContextSwitchTo(batch->copies);
	value = datumCopy(value, false, length);
	MemoryContextSwitchTo(old);
	batch->bytes += datumGetSize(value, false, length);
	return value;
}

/*
 * Copies a row to a batch whose selection has not been narrowed, and selects it.  Returns
 * whether there is room for another.
 */
bool
rf_row_batch_add(RfBatchSource *source, TupleTableSlot *slot)
{
	RowBatch *batch = (RowBatch *) source;
	int row = source->nselected++;

	source->selection[row] = (uint16) row;
	slot_getsomeattrs(slot, batch->last_column);
	for (Column *column = batch->columns; column < batch->columns + batch->ncolumns;
		 column++)
	{
		column->values[row] = slot->tts_values[column->index];
		column->nulls[row] = slot->tts_isnull[column->index];
		if (!column->by_value && !column->nulls[row])
			column->values[row] = copy(batch, column->values[row], column->length);
	}
	return source->nselected < MOST_ROWS && batch->bytes < MOST_BYTES;
}

/* A row, with NULL for the columns that are not kept.  It is good until the next call. */
TupleTableSlot *
rf_row_batch_get(RfBatchSource *source, int row)
{
	const RowBatch *batch = (RowBatch *) source;

	for (const Column *column = batch->columns; column < batch->columns + batch->ncolumns;
		 column++)
	{
		batch->slot->tts_values[column->index] = column->values[row];
		batch->slot->tts_isnull[column->index] = column->nulls[row];
	}
	return batch->slot;
}

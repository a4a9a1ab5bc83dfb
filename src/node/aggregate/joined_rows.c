/*
 * joined_rows.c
 *	  Rows that have been joined in batches, and wait to be returned one at a time.
 *
 * This is for aggregates that need every row, and for groups that are too many.  The rows
 * keep their order.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "compute/term.h"
#include "node/aggregate/joined_rows.h"
#include "spec/spec.h"

/* They are full with so many rows or bytes, and still take one more batch. */
#define FULL_ROWS 1024
#define FULL_BYTES ((Size) 512 * 1024)
#define MOST_ROWS (FULL_ROWS + 2 * RF_BATCH_ROWS)

/* No value in a heap page is longer, but one that a dimension has computed can be. */
#define LONGEST_VALUE BLCKSZ

typedef struct Column
{
	int index; /* in the slot */
	RfTerm *term;
	bool may_be_long;
	RfValues computed;
	Datum values[MOST_ROWS];
	bool nulls[MOST_ROWS];
} Column;

struct RfJoinedRows
{
	TupleTableSlot *slot;
	MemoryContext copies;
	int count;
	int next; /* to be taken */
	int ncolumns;
	Column columns[FLEXIBLE_ARRAY_MEMBER];
};

/* The rows have this descriptor, and are NULL outside the columns of RfOutputSpecs. */
RfJoinedRows *
rf_joined_rows_create(RfWork *work, const List *outputs, TupleDesc desc)
{
	RfJoinedRows *rows =
		palloc(offsetof(RfJoinedRows, columns) + sizeof(Column) * list_length(outputs));
	ListCell *cell;

	rows->slot = MakeSingleTupleTableSlot(CreateTupleDescCopy(desc), &TTSOpsVirtual);
	ExecStoreAllNullTuple(rows->slot);
	rows->copies = AllocSetContextCreate(
		CurrentMemoryContext, "runtime filter joined rows", ALLOCSET_DEFAULT_SIZES);
	rows->count = rows->next = rows->ncolumns = 0;
	foreach(cell, outputs)
	{
		const RfOutputSpec *output = lfirst(cell);
		Column *column = &rows->columns[rows->ncolumns++];

		column->index = output->column - 1;
		column->term = rf_make_term(work, output->value, false);
		column->may_be_long = TupleDescAttr(desc, column->index)->attlen == -1;
	}
	return rows;
}

static void
doubt_long_values(RfWork *work, RfValues computed)
{
	int i;

	rf_foreach_entry(i, &work->live)
		if (!computed.nulls[i] &&
			VARSIZE_ANY(DatumGetPointer((Datum) computed.values[i])) > LONGEST_VALUE)
			rf_doubt(work, i);
}

/* Computes the columns for the live entries, and may put some in doubt. */
void
rf_joined_rows_compute(RfJoinedRows *rows, RfWork *work)
{
	for (Column *column = rows->columns; column < rows->columns + rows->ncolumns;
		 column++)
	{
		column->computed = rf_compute(work, column->term, &work->live);
		if (column->may_be_long)
			doubt_long_values(work, column->computed);
	}
}

/* Adds what has been computed for some entries, of which none is in doubt. */
void
rf_joined_rows_add(RfJoinedRows *rows, const RfEntries *entries)
{
	MemoryContext old = MemoryContextSwitchTo(rows->copies);
	int i;

	Assert(rows->count + entries->count <= MOST_ROWS);
	for (Column *column = rows->columns; column < rows->columns + rows->ncolumns;
		 column++)
	{
		const FormData_pg_attribute *type =
			TupleDescAttr(rows->slot->tts_tupleDescriptor, column->index);
		int row = rows->count;

		rf_foreach_entry(i, entries)
		{
			column->values[row] = (Datum) column->computed.values[i];
			column->nulls[row] = column->computed.nulls[i];
			if (!type->attbyval && !column->nulls[row])
				column->values[row] = datumCopy(column->values[row], false, type->attlen);
			row++;
		}
	}
	rows->count += entries->count;
	MemoryContextSwitchTo(old);
}

/* If so, they must be taken after the next batch. */
bool
rf_joined_rows_are_full(const RfJoinedRows *rows)
{
	return rows->count >= FULL_ROWS ||
		   MemoryContextMemAllocated(rows->copies, false) >= FULL_BYTES;
}

/* Returns the next row, which is good until the next call, or NULL after the last. */
TupleTableSlot *
rf_joined_rows_take(RfJoinedRows *rows)
{
	int row = rows->next++;

	if (row == rows->count)
	{
		rows->count = rows->next = 0;
		MemoryContextReset(rows->copies);
		return NULL;
	}
	for (const Column *column = rows->columns; column < rows->columns + rows->ncolumns;
		 column++)
	{
		rows->slot->tts_values[column->index] = column->values[row];
		rows->slot->tts_isnull[column->index] = column->nulls[row];
	}
	return rows->slot;
}

/*
 * slot_source.c
 *	  A row in a slot, as a batch of one.
 *
 * With this, what is written for batches serves above any node.  Its columns can be read,
 * and no more.
 */
#include "postgres.h"

#include "base/costs.h"
#include "batch/slot_source.h"

typedef struct SlotSource
{
	RfBatchSource base;
	TupleTableSlot *slot;
} SlotSource;

static double
prepare_column(RfBatchSource *source, AttrNumber column)
{
	return RF_SLOT_TEST_COST;
}

static void
read_column(RfBatchSource *source, AttrNumber column, RfVector *vector)
{
	TupleTableSlot *slot = ((SlotSource *) source)->slot;
	const FormData_pg_attribute *type =
		TupleDescAttr(slot->tts_tupleDescriptor, column - 1);
	Datum value = slot_getattr(slot, column, &vector->has_nulls);

	vector->count = 1;
	vector->by_value = type->attbyval;
	vector->dictionary_size = 0;
	vector->pacer = rf_idle_pacer(vector);
	vector->nulls.words[0] = vector->has_nulls;
	vector->values[0] =
		vector->has_nulls ? 0 : rf_datum_value(value, type->attbyval ? type->attlen : -1);
}

static const RfSourceMethods methods = {.prepare_column = prepare_column,
										.read_column = read_column};

/* A source that has no row yet. */
RfBatchSource *
rf_slot_source_create(void)
{
	SlotSource *source = palloc0(sizeof(SlotSource));

	source->base.methods = &methods;
	return &source->base;
}

/* Makes a slot's row the batch, and selects it. */
void
rf_slot_source_select(RfBatchSource *source, TupleTableSlot *slot)
{
	((SlotSource *) source)->slot = slot;
	source->selection[0] = 0;
	source->nselected = 1;
}

/*
 * row_maker.c
 *	  Making the rows that a RuntimeFilterAggregate returns.
 *
 * A row has the columns of the node's input, of which those that nobody reads are NULL,
 * and then one for each measure.  It stands for a group or for a single row, and the Agg
 * above combines both alike.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "base/internals/executor_state.h"
#include "node/aggregate/row_maker.h"

typedef struct Measure
{
	bool is_count;
	int share; /* the place of what a single row adds to it, or -1 for NULL */
} Measure;

struct RfRowMaker
{
	TupleTableSlot *slot;
	ExprContext *econtext;
	int npassed;
	int *passed; /* the indexes of those columns, which ascend */
	int nmeasures;
	Measure *measures;
	List *shares; /* of ExprState, each once */
	NullableDatum *share_values;
};

/* The rows are made in the node's scan slot. */
RfRowMaker *
rf_row_maker_create(const RfAggregateSpec *spec, ScanState *node)
{
	RfRowMaker *maker = palloc0(sizeof(RfRowMaker));
	List *shares = NIL;
	ListCell *cell;

	maker->slot = ExecStoreAllNullTuple(node->ss_ScanTupleSlot);
	maker->econtext = node->ps.ps_ExprContext;
	maker->passed = palloc(sizeof(int) * list_length(spec->outputs));
	foreach(cell, spec->outputs)
		if (((RfOutputSpec *) lfirst(cell))->is_passed)
			maker->passed[maker->npassed++] = ((RfOutputSpec *) lfirst(cell))->column - 1;

	maker->measures = palloc(sizeof(Measure) * list_length(spec->measures));
	foreach(cell, spec->measures)
	{
		const RfMeasureSpec *measure = lfirst(cell);
		int share = measure->share != NULL ? 0 : -1;

		if (measure->share != NULL)
			shares = list_append_unique(shares, measure->share);
		while (share >= 0 && !equal(list_nth(shares, share), measure->share))
			share++;
		maker->measures[maker->nmeasures++] = (Measure){measure->kind == RF_COUNT, share};
	}

	/* With no parent they are not JIT-compiled, and take any kind of slot. */
	maker->shares = ExecInitExprList(shares, NULL);
	maker->share_values = palloc(sizeof(NullableDatum) * list_length(shares));
	return maker;
}

static int
first_measure(const RfRowMaker *maker)
{
	return maker->slot->tts_tupleDescriptor->natts - maker->nmeasures;
}

/* For one row that is like those of the node's input. */
TupleTableSlot *
rf_make_single_row(RfRowMaker *maker, TupleTableSlot *input)
{
	TupleTableSlot *slot = ExecClearTuple(maker->slot);
	Datum *values = slot->tts_values + first_measure(maker);
	bool *nulls = slot->tts_isnull + first_measure(maker);

	rf_reset_if_used(maker->econtext);
	maker->econtext->ecxt_outertuple = input;
	for (int k = 0; k < list_length(maker->shares); k++)
		maker->share_values[k].value = ExecEvalExprSwitchContext(
			list_nth(maker->shares, k), maker->econtext, &maker->share_values[k].isnull);
	for (int k = 0; k < maker->nmeasures; k++)
	{
		Measure measure = maker->measures[k];
		NullableDatum share = measure.share >= 0 ? maker->share_values[measure.share] :
												   (NullableDatum){.isnull = true};

		values[k] = measure.is_count ? Int32GetDatum(!share.isnull) : share.value;
		nulls[k] = !measure.is_count && share.isnull;
	}

	if (maker->npassed > 0)
		slot_getsomeattrs(input, maker->passed[maker->npassed - 1] + 1);
	for (int k = 0; k < maker->npassed; k++)
	{
		slot->tts_values[maker->passed[k]] = input->tts_values[maker->passed[k]];
		slot->tts_isnull[maker->passed[k]] = input->tts_isnull[maker->passed[k]];
	}
	return ExecStoreVirtualTuple(slot);
}

/* For as much of a group's totals as rf_totals_take() gives. */
TupleTableSlot *
rf_make_group_row(RfRowMaker *maker, const RfGrouping *grouping, RfTotals *totals,
				  int32 group)
{
	TupleTableSlot *slot = ExecClearTuple(maker->slot);
	MemoryContext old = MemoryContextSwitchTo(maker->econtext->ecxt_per_tuple_memory);

	rf_reset_if_used(maker->econtext);
	for (int k = 0; k < maker->npassed; k++)
		slot->tts_isnull[maker->passed[k]] = true;
	rf_grouping_read(grouping, group, slot);
	rf_totals_take(totals, group, slot->tts_values + first_measure(maker),
				   slot->tts_isnull + first_measure(maker));
	MemoryContextSwitchTo(old);
	return ExecStoreVirtualTuple(slot);
}

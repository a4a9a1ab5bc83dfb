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

/* How one column of a single row is made.  Both numbers are indexes of slots' arrays. */
typedef struct Step
{
	int column;
	bool is_count;	  /* it tells whether the value is not NULL */
	int input;		  /* the value is that of the input, or if this is -1... */
	ExprState *state; /* ...of this, or else that of the step before */
} Step;

struct RfRowMaker
{
	TupleTableSlot *slot;
	ExprContext *econtext;
	const RfAggregateSpec *spec;
	int first_measure;
	bool had_group; /* so the columns that have no step must be set again */
	int last_input; /* the number of the last column that is copied */
	int nsteps;
	Step steps[FLEXIBLE_ARRAY_MEMBER];
};

static void
add_copy(RfRowMaker *maker, int column, bool is_count, AttrNumber input)
{
	maker->steps[maker->nsteps++] = (Step){column, is_count, input - 1};
	maker->last_input = Max(maker->last_input, input);
}

/* The two measures of an average follow each other, and evaluate its argument once. */
static void
add_measures(RfRowMaker *maker)
{
	const Expr *last = NULL;
	ListCell *cell;

	foreach(cell, maker->spec->measures)
	{
		const RfMeasureSpec *measure = lfirst(cell);
		Step step = {maker->first_measure + foreach_current_index(cell),
					 measure->kind == RF_COUNT, -1};

		if (!measure->has_share || measure->input == NULL || IsA(measure->input, Const))
			continue;
		if (IsA(measure->input, Var))
			add_copy(maker, step.column, step.is_count,
					 ((Var *) measure->input)->varattno);
		else
		{
			/* With no parent it is not JIT-compiled, and takes any kind of slot. */
			step.state =
				equal(measure->input, last) ? NULL : ExecInitExpr(measure->input, NULL);
			maker->steps[maker->nsteps++] = step;
		}
		last = measure->input;
	}
}

/* The rows are made in the node's scan slot. */
RfRowMaker *
rf_row_maker_create(const RfAggregateSpec *spec, ScanState *node)
{
	int most_steps = list_length(spec->outputs) + list_length(spec->measures);
	RfRowMaker *maker = palloc0(offsetof(RfRowMaker, steps) + sizeof(Step) * most_steps);
	ListCell *cell;

	maker->slot = node->ss_ScanTupleSlot;
	maker->econtext = node->ps.ps_ExprContext;
	maker->spec = spec;
	maker->first_measure =
		maker->slot->tts_tupleDescriptor->natts - list_length(spec->measures);
	foreach(cell, spec->outputs)
	{
		const RfOutputSpec *output = lfirst(cell);

		if (output->is_passed)
			add_copy(maker, output->column - 1, false, output->column);
	}
	add_measures(maker);
	return maker;
}

static inline void
set_share(TupleTableSlot *slot, int column, bool is_count, Datum value, bool is_null)
{
	slot->tts_values[column] = is_count ? Int32GetDatum(!is_null) : value;
	slot->tts_isnull[column] = !is_count && is_null;
}

/* Fills the slot, and sets the columns that are the same in all single rows. */
static pg_noinline void
begin_single_rows(RfRowMaker *maker)
{
	static const Const any_row = {.xpr.type = T_Const};
	ListCell *cell;

	ExecStoreAllNullTuple(maker->slot);
	foreach(cell, maker->spec->measures)
	{
		const RfMeasureSpec *measure = lfirst(cell);
		const Const *share = measure->input != NULL ? (Const *) measure->input : &any_row;

		if (measure->has_share && IsA(share, Const))
			set_share(maker->slot, maker->first_measure + foreach_current_index(cell),
					  measure->kind == RF_COUNT, share->constvalue, share->constisnull);
	}
	maker->had_group = false;
}

/*
 * For one row that is like those of the node's input.  This is all that a fallback adds
 * to PostgreSQL's work, so the slot is not cleared unless its reader has changed it.
 */
TupleTableSlot *
rf_make_single_row(RfRowMaker *maker, TupleTableSlot *input)
{
	TupleTableSlot *slot = maker->slot;
	Datum value = 0;
	bool is_null = true;

	if (unlikely(maker->had_group || TTS_EMPTY(slot) || TTS_SHOULDFREE(slot)))
		begin_single_rows(maker);
	rf_reset_if_used(maker->econtext);
	maker->econtext->ecxt_outertuple = input;
	slot_getsomeattrs(input, maker->last_input);

	for (const Step *step = maker->steps; step < maker->steps + maker->nsteps; step++)
	{
		if (step->input >= 0)
		{
			value = input->tts_values[step->input];
			is_null = input->tts_isnull[step->input];
		}
		else if (step->state != NULL)
			value = ExecEvalExprSwitchContext(step->state, maker->econtext, &is_null);
		set_share(slot, step->column, step->is_count, value, is_null);
	}
	return slot;
}

/* For as much of a group's totals as rf_totals_take() gives. */
TupleTableSlot *
rf_make_group_row(RfRowMaker *maker, const RfGrouping *grouping, RfTotals *totals,
				  int32 group)
{
	TupleTableSlot *slot = ExecClearTuple(maker->slot);
	MemoryContext old = MemoryContextSwitchTo(maker->econtext->ecxt_per_tuple_memory);

	rf_reset_if_used(maker->econtext);
	memset(slot->tts_isnull, true, maker->first_measure);
	rf_grouping_read(grouping, group, slot);
	rf_totals_take(totals, group, slot->tts_values + maker->first_measure,
				   slot->tts_isnull + maker->first_measure);
	maker->had_group = true;
	MemoryContextSwitchTo(old);
	return ExecStoreVirtualTuple(slot);
}

/*
 * dimension.c
 *	  Doing the work of one hash join for a batch.
 *
 * The join itself builds its table, when it would have anyway.  A key vector is made from
 * that, and then finds each entry's one partner, or none.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "base/internals/executor_state.h"
#include "base/internals/hash_table.h"
#include "compute/term.h"
#include "node/aggregate/dimension.h"

static bool
keeps_unmatched_inner(const RfDimension *dimension)
{
	return dimension->join->js.jointype == JOIN_RIGHT ||
		   dimension->join->js.jointype == JOIN_FULL;
}

/*
 * Returns false if one is NULL.  The join has evaluated them for the same tuple, so they
 * raise no error now.  Those that do not lie in it are copied to the current context.
 */
static bool
read_keys(const List *states, ExprContext *econtext, Datum *keys)
{
	bool is_null = false;

	rf_reset_if_used(econtext);
	for (int k = 0; k < list_length(states) && !is_null; k++)
	{
		ExprState *state = list_nth(states, k);
		int16 length;
		bool by_value;

		keys[k] = ExecEvalExprSwitchContext(state, econtext, &is_null);
		if (is_null || IsA(state->expr, Var))
			continue;
		get_typlenbyval(exprType((Node *) state->expr), &length, &by_value);
		keys[k] = datumCopy(keys[k], by_value, length);
	}
	return !is_null;
}

static void
store_columns(const List *columns, TupleTableSlot *slot, RfPartners *partners, int32 row)
{
	Size place = (Size) row * partners->width;
	ListCell *cell;

	foreach(cell, columns)
	{
		Datum value = slot_getattr(slot, lfirst_int(cell), &partners->nulls[place]);
		const FormData_pg_attribute *type =
			TupleDescAttr(slot->tts_tupleDescriptor, lfirst_int(cell) - 1);

		partners->values[place++] =
			type->attbyval ? rf_datum_value(value, type->attlen) : (int64) value;
	}
}

/*
 * Makes the key vector, in the current memory context, of a join whose table is whole.
 * Returns false if memory is short.
 */
bool
rf_dimension_build(RfDimension *dimension, ExprContext *econtext)
{
	const HashJoin *plan = (HashJoin *) dimension->join->js.ps.plan;
	PlanState *hash = innerPlanState(dimension->join);
	List *states = ExecInitExprList(((Hash *) hash->plan)->hashkeys, NULL);
	TupleDesc desc = CreateTupleDescCopy(ExecGetResultType(hash));
	TupleTableSlot *slot = MakeSingleTupleTableSlot(desc, &TTSOpsMinimalTuple);
	double nrows = rf_hash_table_rows(dimension->join);
	RfHashWalk walk = rf_begin_hash_walk(dimension->join);
	MinimalTuple tuple;

	dimension->vector =
		rf_key_vector_create(plan->hashoperators, plan->hashcollations,
							 list_length(dimension->spec->columns), nrows);
	dimension->tuples = palloc_extended(
		keeps_unmatched_inner(dimension) ? sizeof(MinimalTuple) * ((Size) nrows + 1) : 0,
		MCXT_ALLOC_HUGE | MCXT_ALLOC_NO_OOM);
	if (dimension->vector == NULL || dimension->tuples == NULL)
		return false;

	econtext->ecxt_outertuple = slot;
	while ((tuple = rf_next_hashed_tuple(&walk)) != NULL)
	{
		Datum keys[RF_MAX_COLUMNS];
		int32 row = 0;

		CHECK_FOR_INTERRUPTS();
		ExecStoreMinimalTuple(tuple, slot, false);
		if (read_keys(states, econtext, keys))
			row = rf_key_vector_add(dimension->vector, keys);
		if (row < 0)
			return false;
		if (row > 0)
			store_columns(dimension->spec->columns, slot,
						  rf_key_vector_partners(dimension->vector), row);
		if (row > 0 && keeps_unmatched_inner(dimension))
			dimension->tuples[row] = tuple;
	}
	return true;
}

/* Must be called for each new RfWork, in its memory context. */
void
rf_dimension_make_terms(RfDimension *dimension, RfWork *work)
{
	dimension->keys = rf_make_terms(work, dimension->spec->keys);
	dimension->join_quals = rf_make_terms(work, dimension->spec->join_quals);
	dimension->other_quals = rf_make_terms(work, dimension->spec->other_quals);
}

/* Like the join, this evaluates no more of a key once a part of it is NULL. */
static void
compute_keys(const RfDimension *dimension, RfWork *work, RfValues *keys)
{
	const RfEntries *entries = &work->live;
	RfEntries present;

	for (int k = 0; k < list_length(dimension->keys); k++)
	{
		keys[k] = rf_compute(work, list_nth(dimension->keys, k), entries);
		if (k + 1 < list_length(dimension->keys))
			entries = rf_entries_not_null(entries, keys[k], &present);
	}
	rf_work_drop_doubts(work);
}

/* Takes their partners from the entries that fail the join's further conditions. */
static void
test_partners(const RfDimension *dimension, RfWork *work, int32 *rows)
{
	RfEntries matched;
	int count = 0;
	int next = 0;
	int i;

	rf_foreach_entry(i, &work->live)
		rf_append_entry(&matched, &count, i, rows[i] != 0);
	matched.count = count;
	rf_keep_passing(work, dimension->join_quals, &matched);

	rf_foreach_entry(i, &work->live)
		if (next < matched.count && matched.entries[next] == i)
			next++;
		else
			rows[i] = 0;
	rf_work_drop_doubts(work);
}

/*
 * Narrows the live entries to those for which the join returns a row, and sets their
 * partners.  Returns how many it has put in doubt because their keys are ambiguous.
 */
int
rf_dimension_join(RfDimension *dimension, RfWork *work)
{
	JoinType jointype = dimension->join->js.jointype;
	int32 *rows = rf_key_vector_partners(dimension->vector)->rows;
	RfValues keys[RF_MAX_COLUMNS];
	int ambiguous;
	int count = 0;
	int i;

	compute_keys(dimension, work, keys);
	ambiguous = work->live.count;
	rf_key_vector_find(dimension->vector, work, keys,
					   (jointype == JOIN_SEMI || jointype == JOIN_ANTI) &&
						   dimension->join_quals == NIL);
	rf_work_drop_doubts(work);
	ambiguous -= work->live.count;

	if (dimension->join_quals != NIL)
		test_partners(dimension, work, rows);
	if (jointype != JOIN_LEFT && jointype != JOIN_FULL)
	{
		rf_foreach_entry(i, &work->live)
			rf_append_entry(&work->live, &count, i,
							(rows[i] == 0) == (jointype == JOIN_ANTI));
		work->live.count = count;
	}
	if (keeps_unmatched_inner(dimension))
		rf_foreach_entry(i, &work->live)
			if (rows[i] != 0)
				rf_mark_as_joined(dimension->tuples[rows[i]]);

	rf_keep_passing(work, dimension->other_quals, &work->live);
	return ambiguous;
}

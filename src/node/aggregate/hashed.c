/*
 * hashed.c
 *	  Finding partners in the table of a hash join.
 *
 * The join itself builds its table, when it would have anyway.  A key vector is made from
 * that, and points into its tuples.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/costs.h"
#include "base/internals/executor_state.h"
#include "base/internals/hash_table.h"
#include "batch/operations.h"
#include "compute/key_vector.h"
#include "filter/key.h"
#include "node/aggregate/hashed.h"

struct RfHashed
{
	RfKeyVector *vector;
	RfPartners *partners;
	MinimalTuple *tuples; /* by row, if the join returns those that have no partner */
};

/*
 * Returns false if one is NULL.  The join has evaluated them for the same tuple, so they
 * raise no error now.  Those that are computed are copied to the current context.
 */
static bool
read_keys(const List *states, ExprContext *econtext, Datum *keys)
{
	bool is_null = false;

	rf_reset_if_used(econtext);
	for (int k = 0; k < list_length(states) && !is_null; k++)
	{
		ExprState *state = list_nth(states, k);
		Expr *key = rf_strip_relabel(state->expr);
		int16 length;
		bool by_value;

		keys[k] = ExecEvalExprSwitchContext(state, econtext, &is_null);
		if (is_null || IsA(key, Var))
			continue;
		get_typlenbyval(exprType((Node *) key), &length, &by_value);
		keys[k] = datumCopy(keys[k], by_value, length);
	}
	return !is_null;
}

/*
 * Would it take much longer to fetch or decompress the toasted keys in a join's table,
 * which must be whole, than to do all else for a key vector?
 */
bool
rf_has_toasted_keys(HashJoinState *join)
{
	PlanState *hash = innerPlanState(join);
	List *inputs = NIL;
	TupleTableSlot *slot;
	RfHashWalk walk = rf_begin_hash_walk(join);
	MinimalTuple tuple;
	double spare = RF_UNNOTICED_COST;
	ListCell *cell;

	foreach(cell, pull_var_clause((Node *) ((Hash *) hash->plan)->hashkeys, 0))
		if (get_typlen(lfirst_node(Var, cell)->vartype) == -1)
			inputs = lappend_int(inputs, lfirst_node(Var, cell)->varattno);
	if (inputs == NIL)
		return false;

	slot = MakeSingleTupleTableSlot(ExecGetResultType(hash), &TTSOpsMinimalTuple);
	while (spare >= 0 && (tuple = rf_next_hashed_tuple(&walk)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		ExecStoreMinimalTuple(tuple, slot, false);
		spare += RF_BUILD_COST;
		foreach(cell, inputs)
		{
			bool is_null;
			Datum value = slot_getattr(slot, lfirst_int(cell), &is_null);

			if (!is_null && rf_is_toasted(DatumGetPointer(value)))
				spare -= RF_LONG_VALUE_COST;
		}
	}
	ExecDropSingleTupleTableSlot(slot);
	return spare < 0;
}

/*
 * Reads the table of a join, which must be whole, into the current memory context.  Keeps
 * these columns of it.  Returns NULL if memory is short.
 */
RfHashed *
rf_hashed_create(HashJoinState *join, const List *columns, ExprContext *econtext)
{
	const HashJoin *plan = (HashJoin *) join->js.ps.plan;
	PlanState *hash = innerPlanState(join);
	List *states = ExecInitExprList(((Hash *) hash->plan)->hashkeys, NULL);
	TupleDesc desc = CreateTupleDescCopy(ExecGetResultType(hash));
	TupleTableSlot *slot = MakeSingleTupleTableSlot(desc, &TTSOpsMinimalTuple);
	bool marks = join->js.jointype == JOIN_RIGHT || join->js.jointype == JOIN_FULL;
	double nrows = rf_hash_table_rows(join);
	RfHashWalk walk = rf_begin_hash_walk(join);
	RfHashed *hashed = palloc(sizeof(RfHashed));
	MinimalTuple tuple;

	hashed->vector =
		rf_key_vector_create(plan->hashoperators, plan->hashcollations, nrows);
	hashed->partners = rf_partners_create(columns, nrows);
	hashed->tuples =
		palloc_extended(marks ? sizeof(MinimalTuple) * ((Size) nrows + 1) : 0,
						MCXT_ALLOC_HUGE | MCXT_ALLOC_NO_OOM);
	if (hashed->vector == NULL || hashed->partners == NULL || hashed->tuples == NULL)
		return NULL;

	econtext->ecxt_outertuple = slot;
	while ((tuple = rf_next_hashed_tuple(&walk)) != NULL)
	{
		Datum keys[RF_MAX_COLUMNS];
		int32 row = 0;

		CHECK_FOR_INTERRUPTS();
		ExecStoreMinimalTuple(tuple, slot, false);
		if (read_keys(states, econtext, keys))
			row = rf_key_vector_add(hashed->vector, keys);
		if (row < 0 || (row > 0 && rf_partners_add(hashed->partners, slot, false) != row))
			return NULL;
		if (row > 0 && marks)
			hashed->tuples[row] = tuple;
	}
	return hashed;
}

/* Where it keeps the table's rows, and puts its answers. */
RfPartners *
rf_hashed_partners(const RfHashed *hashed)
{
	return hashed->partners;
}

/* Sets the partners of the live entries; see rf_key_vector_find(). */
int
rf_hashed_find(RfHashed *hashed, RfWork *work, const RfValues *keys, bool first_will_do)
{
	return rf_key_vector_find(hashed->vector, work, keys, first_will_do,
							  hashed->partners->rows);
}

/* Tells a right or full join that the partners of some entries have joined. */
void
rf_hashed_mark(const RfHashed *hashed, const RfEntries *entries)
{
	const int32 *rows = hashed->partners->rows;
	int i;

	rf_foreach_entry(i, entries)
		if (rows[i] != 0)
			rf_mark_as_joined(hashed->tuples[rows[i]]);
}

/*
 * call.c
 *	  Having PostgreSQL's evaluator compute an expression for some entries.
 *
 * The expression calls nothing volatile, so its result is remembered: by the row if it
 * reads one dimension, and by the value if it reads one column of the fact table.  It is
 * never evaluated ahead of need, and so raises an error only for an entry that it is
 * asked about.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "compute/call.h"
#include "compute/granule.h"
#include "compute/room.h"
#include "spec/spec.h"

/* In bytes.  A batch of longer results could take much memory. */
#define LONGEST_RESULT 1024

/* After so many results, it goes on remembering only if most are asked for again. */
#define RESULTS_ON_TRIAL 32768

/* With more rows, one column of a dimension is likely to have far fewer values. */
#define SMALL_DIMENSION 32768

/* Roughly the bytes that it takes to number a value, and keep a copy */
#define VALUE_SIZE 48

typedef enum Memory
{
	FORGETS,
	REMEMBERS_CONSTANT,
	REMEMBERS_BY_ROW,
	REMEMBERS_BY_GRANULE,
	REMEMBERS_BY_VALUE
} Memory;

typedef struct Outcome
{
	int64 value;
	bool is_null;
	bool is_known;
} Outcome;

struct RfCall
{
	List *columns;
	TupleTableSlot *slot; /* that has those */
	ExprState *state;
	int16 length; /* of the result's type */
	bool by_value;

	Memory memory;
	int dimension;
	RfGranules *granules;
	RfDictionary dictionary;
	int count;
	int capacity;
	Outcome *outcomes; /* by number */
	int64 lookups;
};

/* The Vars of an expression over a star, each once. */
List *
rf_distinct_columns(Expr *expr)
{
	return list_concat_unique(NIL, pull_var_clause((Node *) expr, 0));
}

/* The dimension that has all of an expression's columns, or -1. */
int
rf_sole_dimension(Expr *expr)
{
	List *columns = pull_var_clause((Node *) expr, 0);
	ListCell *cell;

	foreach(cell, columns)
		if (lfirst_node(Var, cell)->varno != linitial_node(Var, columns)->varno)
			return -1;
	return columns != NIL ? rf_dimension_of(linitial_node(Var, columns)) : -1;
}

static Node *
refer_to_slot(Node *node, void *context)
{
	ListCell *cell;

	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, refer_to_slot, context);
	foreach(cell, (List *) context)
		if (equal(lfirst(cell), node))
			return (Node *) makeVar(OUTER_VAR, foreach_current_index(cell) + 1,
									exprType(node), exprTypmod(node), exprCollation(node),
									0);
	pg_unreachable();
}

/* Takes room for so many outcomes from what all the calls may use. */
static bool
make_room(RfCall *call, RfWork *work, int count, Size size)
{
	Size needed = count > call->count ? (count - call->count) * size : 0;

	if (needed > work->room_for_calls ||
		!rf_make_room(call->outcomes, call->capacity, count))
		return false;
	work->room_for_calls -= needed;
	call->count = count;
	return true;
}

static bool
suits_rows(RfCall *call, RfWork *work)
{
	int nrows = work->partners[call->dimension]->nrows;

	return (nrows <= SMALL_DIMENSION || list_length(call->columns) > 1) &&
		   make_room(call, work, nrows, sizeof(Outcome));
}

/* Its inputs are the expression's rf_distinct_columns(). */
RfCall *
rf_call_create(RfWork *work, Expr *expr)
{
	RfCall *call = palloc0(sizeof(RfCall));

	call->columns = rf_distinct_columns(expr);
	call->slot =
		MakeSingleTupleTableSlot(ExecTypeFromExprList(call->columns), &TTSOpsVirtual);
	ExecStoreAllNullTuple(call->slot);
	call->state =
		ExecInitExpr((Expr *) refer_to_slot((Node *) expr, call->columns), NULL);
	get_typlenbyval(exprType((Node *) expr), &call->length, &call->by_value);

	if (call->columns == NIL)
		call->memory = REMEMBERS_CONSTANT;
	else if ((call->dimension = rf_sole_dimension(expr)) >= 0 && suits_rows(call, work))
		call->memory = REMEMBERS_BY_ROW;
	else if (list_length(call->columns) > 1)
		call->memory = FORGETS;
	else if ((call->granules = rf_recognize_granules(expr)) != NULL)
		call->memory = REMEMBERS_BY_GRANULE;
	else
	{
		call->memory = REMEMBERS_BY_VALUE;
		rf_dictionary_init(&call->dictionary, exprType(linitial(call->columns)));
	}
	return call;
}

/* Returns the numbers under which the entries' outcomes are remembered, or NULL. */
static const int32 *
number_entries(RfCall *call, RfWork *work, const RfValues *inputs,
			   const RfEntries *entries, int32 *numbers)
{
	static const int32 zeros[RF_BATCH_ROWS] = {0};
	const int32 *found = numbers;
	bool goes_on = true;
	int last = 0;

	switch (call->memory)
	{
		case FORGETS:
			return NULL;
		case REMEMBERS_CONSTANT:
			found = zeros;
			break;
		case REMEMBERS_BY_ROW:
			if (make_room(call, work, work->partners[call->dimension]->nrows,
						  sizeof(Outcome)))
				return work->partners[call->dimension]->rows;
			goes_on = false;
			break;
		case REMEMBERS_BY_GRANULE:
			goes_on = rf_granules_assign(call->granules, inputs[0], entries, numbers);
			last = rf_granules_last(call->granules);
			break;
		case REMEMBERS_BY_VALUE:
			goes_on =
				rf_dictionary_assign(&call->dictionary, inputs[0], entries, numbers);
			last = call->dictionary.numbering.last;
			break;
	}

	call->lookups += entries->count;
	if (goes_on && last <= RESULTS_ON_TRIAL + call->lookups / 2 &&
		make_room(call, work, last + 1, sizeof(Outcome) + VALUE_SIZE))
		return found;
	call->memory = FORGETS;
	return NULL;
}

/* The outcome is not known if it is too long.  Any other is copied to the context. */
static pg_noinline Outcome
evaluate(RfCall *call, RfWork *work, const RfValues *inputs, int i, MemoryContext context)
{
	ExprContext *econtext = work->econtext;
	Outcome outcome = {.is_known = true};
	MemoryContext old;
	Datum result;

	CHECK_FOR_INTERRUPTS();
	for (int k = 0; k < list_length(call->columns); k++)
	{
		call->slot->tts_values[k] = (Datum) inputs[k].values[i];
		call->slot->tts_isnull[k] = inputs[k].nulls[i];
	}
	ResetExprContext(econtext);
	econtext->ecxt_outertuple = call->slot;
	result = ExecEvalExprSwitchContext(call->state, econtext, &outcome.is_null);

	if (outcome.is_null)
		return outcome;
	if (call->by_value)
		outcome.value = rf_datum_value(result, call->length);
	else if ((call->length == -1 && rf_is_toasted(DatumGetPointer(result))) ||
			 datumGetSize(result, false, call->length) > LONGEST_RESULT)
		outcome = (Outcome){.is_null = true};
	else
	{
		old = MemoryContextSwitchTo(context);
		outcome.value = (int64) datumCopy(result, false, call->length);
		MemoryContextSwitchTo(old);
	}
	return outcome;
}

/*
 * Sets the values and NULLs of some entries, and returns whether it has set a NULL.  It
 * is not known whether PostgreSQL would evaluate the expression for an entry that is in
 * doubt, so we do not.
 */
bool
rf_call_evaluate(RfCall *call, RfWork *work, const RfValues *inputs,
				 const RfEntries *entries, int64 *values, bool *nulls)
{
	int32 buffer[RF_BATCH_ROWS];
	const int32 *numbers = number_entries(call, work, inputs, entries, buffer);
	Outcome *outcomes = call->outcomes;
	bool has_nulls = false;
	int i;

	rf_foreach_entry(i, entries)
	{
		int32 number = numbers != NULL ? numbers[i] : RF_NO_NUMBER;
		Outcome outcome = {.is_null = true};

		if (number != RF_NO_NUMBER && outcomes[number].is_known)
			outcome = outcomes[number];
		else if (!work->doubts[i])
		{
			if (number == RF_NO_NUMBER)
				outcome = evaluate(call, work, inputs, i, work->scratch);
			else
				outcome = outcomes[number] =
					evaluate(call, work, inputs, i, CurrentMemoryContext);
			if (!outcome.is_known)
				rf_doubt(work, i);
		}
		values[i] = outcome.value;
		nulls[i] = outcome.is_null;
		has_nulls |= outcome.is_null;
	}
	return has_nulls;
}

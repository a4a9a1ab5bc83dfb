/*
 * slot_key.c
 *	  Reading a key from a row in a slot.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "runtime/slot_key.h"

/* Readies a key for slots of any kind.  Its expressions run in the given context. */
void
rf_slot_key_init(RfSlotKey *key, const RfColumn *columns, int ncolumns,
				 ExprContext *econtext)
{
	bool are_integers = true;
	AttrNumber last = 0;

	key->econtext = econtext;
	key->ncolumns = ncolumns;
	key->columns = palloc0(sizeof(RfSlotColumn) * ncolumns);

	for (int i = 0; i < ncolumns; i++)
	{
		const Var *var = (Var *) columns[i].expr;

		/*
		 * With no parent, an expression suits any kind of slot and is not JIT-compiled.
		 */
		if (IsA(var, Var) && var->varattno > 0)
			key->columns[i].attno = var->varattno;
		else
			key->columns[i].expr = ExecInitExpr(columns[i].expr, NULL);
		key->columns[i].is_varlena = key->columns[i].expr == NULL &&
									 !rf_encoding_is_integer(columns[i].key.encoding) &&
									 get_typlen(var->vartype) == -1;
		rf_encoder_init(&key->columns[i].encoder, &columns[i].key);
		are_integers &= key->columns[i].expr == NULL &&
						rf_encoding_is_integer(columns[i].key.encoding);
		last = Max(last, key->columns[i].attno);
	}

	key->last_integer = are_integers ? last : 0;
	key->is_integer = are_integers && ncolumns == 1;
}

/* Would reading the key mean fetching or decompressing a column? */
bool
rf_slot_key_is_toasted(const RfSlotKey *key, TupleTableSlot *slot)
{
	for (int i = 0; i < key->ncolumns; i++)
	{
		bool isnull = true;
		Datum value = 0;

		if (key->columns[i].is_varlena)
			value = slot_getattr(slot, key->columns[i].attno, &isnull);
		if (!isnull && rf_is_toasted(DatumGetPointer(value)))
			return true;
	}
	return false;
}

/* Like a hash join, this evaluates nothing after the first NULL. */
bool
rf_slot_key_evaluate(const RfSlotKey *key, TupleTableSlot *slot, Datum *values,
					 int64 *codes)
{
	ExprContext *econtext = key->econtext;
	MemoryContext old = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	bool isnull = false;

	econtext->ecxt_scantuple = econtext->ecxt_outertuple = slot;
	for (int i = 0; i < key->ncolumns && !isnull; i++)
	{
		const RfSlotColumn *column = &key->columns[i];

		values[i] = column->expr != NULL ? ExecEvalExpr(column->expr, econtext, &isnull) :
										   slot_getattr(slot, column->attno, &isnull);
		if (!isnull)
			codes[i] = rf_encode(&column->encoder, values[i]);
	}
	MemoryContextSwitchTo(old);
	return !isnull;
}

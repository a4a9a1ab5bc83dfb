/*
 * slot_key.h
 *	  Reading a key from a row in a slot.
 */
#ifndef RF_SLOT_KEY_H
#define RF_SLOT_KEY_H

#include "executor/executor.h"

#include "spec/spec.h"

typedef struct RfSlotColumn
{
	AttrNumber attno;
	ExprState *expr; /* unless it is a plain column */
	bool is_varlena; /* and such a column */
	RfEncoder encoder;
} RfSlotColumn;

typedef struct RfSlotKey
{
	ExprContext *econtext;
	int ncolumns;
	bool is_integer;		 /* one plain column, whose value is its code */
	AttrNumber last_integer; /* if all columns are such, the greatest attno; else 0 */
	RfSlotColumn *columns;
} RfSlotKey;

extern void rf_slot_key_init(RfSlotKey *key, const RfColumn *columns, int ncolumns,
							 ExprContext *econtext);
extern bool rf_slot_key_is_toasted(const RfSlotKey *key, TupleTableSlot *slot);
extern bool rf_slot_key_evaluate(const RfSlotKey *key, TupleTableSlot *slot,
								 Datum *values, int64 *codes);

/* As rf_slot_key_read(), for a key that is_integer. */
static inline bool
rf_slot_key_read_integer(const RfSlotKey *key, TupleTableSlot *slot, Datum *value,
						 int64 *code)
{
	const RfSlotColumn *column = key->columns;

	slot_getsomeattrs(slot, column->attno);
	if (slot->tts_isnull[column->attno - 1])
		return false;
	*value = slot->tts_values[column->attno - 1];
	*code = likely(column->encoder.encoding == RF_ENCODE_INT32) ?
				DatumGetInt32(*value) :
				rf_encode(&column->encoder, *value);
	return true;
}

/*
 * Gets each column's value and code, or returns false if one is NULL.  Such a row joins
 * nothing, as every join operator here is strict.  The caller resets the ExprContext.
 */
static inline bool
rf_slot_key_read(const RfSlotKey *key, TupleTableSlot *slot, Datum *values, int64 *codes)
{
	return key->is_integer ? rf_slot_key_read_integer(key, slot, values, codes) :
							 rf_slot_key_evaluate(key, slot, values, codes);
}

/* The same for a key that has a last_integer, as the one code of all its columns. */
static inline bool
rf_slot_key_read_integers(const RfSlotKey *key, TupleTableSlot *slot, int64 *code)
{
	slot_getsomeattrs(slot, key->last_integer);
	for (int i = 0; i < key->ncolumns; i++)
	{
		const RfSlotColumn *column = &key->columns[i];
		int64 next;

		if (slot->tts_isnull[column->attno - 1])
			return false;
		next = rf_encode(&column->encoder, slot->tts_values[column->attno - 1]);
		*code = i == 0 ? next : rf_combine_codes(*code, next);
	}
	return true;
}

#endif /* RF_SLOT_KEY_H */

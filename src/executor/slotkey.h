/*
 * slotkey.h
 *	  Reading a key from a row in a slot.
 */
#ifndef RF_SLOTKEY_H
#define RF_SLOTKEY_H

#include "executor/executor.h"

#include "spec.h"

typedef struct RfSlotColumn
{
	AttrNumber attno;
	ExprState *expr; /* unless it is a plain column */
	RfEncoder encoder;
} RfSlotColumn;

typedef struct RfSlotKey
{
	ExprContext *econtext;
	int ncolumns;
	bool is_integer; /* one plain column, whose value is its code */
	RfSlotColumn *columns;
} RfSlotKey;

extern void rf_slot_key_init(RfSlotKey *key, const RfColumn *columns, int ncolumns,
							 ExprContext *econtext);
extern bool rf_slot_key_evaluate(const RfSlotKey *key, TupleTableSlot *slot,
								 Datum *values, int64 *codes);

/*
 * Gets each column's value and code, or returns false if one is NULL.  Such a row joins
 * nothing, as every join operator here is strict.  The caller resets the ExprContext.
 */
static inline bool
rf_slot_key_read(const RfSlotKey *key, TupleTableSlot *slot, Datum *values, int64 *codes)
{
	bool isnull;

	if (!key->is_integer)
		return rf_slot_key_evaluate(key, slot, values, codes);

	values[0] = slot_getattr(slot, key->columns[0].attno, &isnull);
	if (!isnull)
		codes[0] = rf_encode(&key->columns[0].encoder, values[0]);
	return !isnull;
}

#endif /* RF_SLOTKEY_H */

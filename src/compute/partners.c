/*
 * partners.c
 *	  The rows of a dimension that entries join.
 */
#include "postgres.h"

#include "utils/datum.h"

#include "compute/partners.h"
#include "compute/room.h"

static bool
make_room(RfPartners *partners, int nrows)
{
	int capacity = partners->capacity;

	return nrows <= capacity || (rf_grow(&partners->values, &capacity, nrows,
										 sizeof(int64) * partners->width) &&
								 rf_grow(&partners->nulls, &partners->capacity, nrows,
										 sizeof(bool) * partners->width));
}

/* They grow in the current memory context.  Returns NULL if memory is short. */
RfPartners *
rf_partners_create(const List *columns, double expected_rows)
{
	RfPartners *partners = palloc0(sizeof(RfPartners));

	partners->columns = columns;
	partners->width = list_length(columns);
	partners->nrows = 1;
	if (!make_room(partners, (int) Min(expected_rows + 1, PG_INT32_MAX)))
		return NULL;
	memset(partners->nulls, true, partners->width);
	return partners;
}

/*
 * Adds the row in a slot, whose values must stay where they are unless it is to copy
 * them. Returns its number, or zero if memory is short.
 */
int32
rf_partners_add(RfPartners *partners, TupleTableSlot *slot, bool copies)
{
	Size place = (Size) partners->nrows * partners->width;
	ListCell *cell;

	if (!make_room(partners, partners->nrows + 1))
		return 0;
	foreach(cell, partners->columns)
	{
		Datum value = slot_getattr(slot, lfirst_int(cell), &partners->nulls[place]);
		const FormData_pg_attribute *type =
			TupleDescAttr(slot->tts_tupleDescriptor, lfirst_int(cell) - 1);

		if (copies && !partners->nulls[place])
			value = datumCopy(value, type->attbyval, type->attlen);
		partners->values[place++] =
			type->attbyval ? rf_datum_value(value, type->attlen) : (int64) value;
	}
	return partners->nrows++;
}

/*
 * partners.h
 *	  The rows of a dimension that entries join.
 */
#ifndef RF_PARTNERS_H
#define RF_PARTNERS_H

#include "executor/tuptable.h"

#include "batch/vector.h"

typedef struct RfPartners
{
	const List *columns; /* the numbers that they have in the dimension's slots */
	int width;
	int nrows; /* row 0 is all NULL, and stands for no partner */
	int capacity;
	int64 *values; /* row by row, as a vector has them */
	bool *nulls;

	int32 rows[RF_BATCH_ROWS]; /* by entry of the current batch */
} RfPartners;

extern RfPartners *rf_partners_create(const List *columns, double expected_rows);
extern int32 rf_partners_add(RfPartners *partners, TupleTableSlot *slot, bool copies);

#endif /* RF_PARTNERS_H */

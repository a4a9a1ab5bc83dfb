/*
 * policy.h
 *	  Deciding what a scan puts in the column cache.
 */
#ifndef RF_POLICY_H
#define RF_POLICY_H

#include "cache/view.h"

/* Sets of columns go by their places in the view. */
typedef struct RfPolicy
{
	RfCacheView *view;
	int ntested;	  /* leading columns, which the scan's steps read */
	int last_tested;  /* the highest attribute number among those */
	bool is_forced;	  /* it fills all at once, and evicts what it must */
	double allowance; /* otherwise, nanoseconds that filling may take for each row */

	uint64 admitted;
	bool wants_values; /* and not just bounds */
	bool knows_room;   /* it has asked whether there is any for values */
} RfPolicy;

/* What to fill in the open range. */
typedef struct RfFillOrder
{
	uint64 columns; /* none, if nothing */
	bool is_new;	/* the range is made anew */
	bool with_values;
} RfFillOrder;

extern void rf_policy_admit(RfPolicy *policy);
extern RfFillOrder rf_policy_order(RfPolicy *policy, RfBlockSet blocks);
extern void rf_policy_note_scan(const RfPolicy *policy, bool has_returned_many);
extern bool rf_table_suits_cache(BlockNumber nblocks);
extern bool rf_column_suits_cache(Relation table, AttrNumber column);

#endif /* RF_POLICY_H */

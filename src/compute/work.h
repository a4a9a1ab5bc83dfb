/*
 * work.h
 *	  What all the computations on one batch share.
 *
 * An *entry* is a place in the batch's selection, which stays as it is meanwhile.  Every
 * array here is indexed by entry, and every loop runs over a list of entries.  So a join
 * or a CASE arm narrows a list, and moves no values.
 *
 * Whatever vectors cannot compute exactly, they put *in doubt*.  Such a row takes no part
 * in the result, and goes through PostgreSQL's own nodes instead.
 */
#ifndef RF_WORK_H
#define RF_WORK_H

#include "nodes/execnodes.h"

#include "batch/batch.h"
#include "compute/partners.h"

/* In ascending order */
typedef struct RfEntries
{
	int count;
	uint16 entries[RF_BATCH_ROWS];
} RfEntries;

/* Sets the int "i" to each entry of a list in turn.  The body may narrow that list. */
#define rf_foreach_entry(i, list) \
	for (const uint16 *next_ = (list)->entries, *end_ = next_ + (list)->count; \
		 next_ < end_ && ((i) = *next_, true); next_++)

/* What an expression has come to, for the entries that it was computed for. */
typedef struct RfValues
{
	int64 *values; /* as in an RfVector, but anything for a NULL */
	uint8 *scales; /* if they are decimals */
	const bool *nulls;
	bool has_nulls;			/* may be true though there are none */
	const RfVector *column; /* that they are the values of, or NULL */
} RfValues;

typedef struct RfWork
{
	RfBatchSource *source;
	const List *columns;   /* the numbers that the fact columns have in the source */
	RfPartners **partners; /* by dimension */
	ExprContext *econtext; /* whose memory is reset after each call */
	MemoryContext scratch; /* lasts as long as the batch */
	Size room_for_calls;   /* the bytes in which they may yet remember results */
	List *terms;		   /* all that have been made */

	uint64 batch;		 /* counts them, from one */
	RfEntries live;		 /* those that have come this far; it only shrinks */
	bool has_new_doubts; /* about live entries */
	bool doubts[RF_BATCH_ROWS];
} RfWork;

extern const bool rf_no_nulls[RF_BATCH_ROWS];

extern void rf_work_begin_batch(RfWork *work);
extern void rf_work_drop_doubts(RfWork *work);

static inline void
rf_doubt(RfWork *work, int i)
{
	work->doubts[i] = work->has_new_doubts = true;
}

/* Without a branch, appends an entry to a list's first "count" if it is a member. */
static inline void
rf_append_entry(RfEntries *list, int *count, int i, bool member)
{
	list->entries[*count] = (uint16) i;
	*count += member;
}

/* Those of some entries whose values are not NULL.  The room may be the same list. */
static inline const RfEntries *
rf_entries_not_null(const RfEntries *entries, RfValues values, RfEntries *room)
{
	int count = 0;
	int i;

	if (!values.has_nulls)
		return entries;
	rf_foreach_entry(i, entries)
		rf_append_entry(room, &count, i, !values.nulls[i]);
	room->count = count;
	return room;
}

#endif /* RF_WORK_H */

/*
 * spool.c
 *	  Rows that were read before the plan asked for them.
 *
 * Unlike a tuplestore, a spool never goes to disk, where it could run into a limit that
 * the plan alone would not have met.  It says when it is full instead.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "node/build/spool.h"

struct RfSpool
{
	MemoryContext context;
	TupleTableSlot *slot;
	List *rows; /* of MinimalTuple */
	int next;
};

/* An empty spool for rows of this type, in the current memory context. */
RfSpool *
rf_spool_create(EState *estate, TupleDesc desc)
{
	RfSpool *spool = palloc0(sizeof(RfSpool));

	spool->context = GenerationContextCreate(CurrentMemoryContext, "runtime filter spool",
											 ALLOCSET_DEFAULT_MINSIZE,
											 ALLOCSET_DEFAULT_INITSIZE, 32 * 1024);
	spool->slot = ExecInitExtraTupleSlot(estate, desc, &TTSOpsMinimalTuple);
	return spool;
}

/* Keeps a row, and returns whether there is room for more. */
bool
rf_spool_add(RfSpool *spool, TupleTableSlot *slot)
{
	MemoryContext old = MemoryContextSwitchTo(spool->context);

	spool->rows = lappend(spool->rows, ExecCopySlotMinimalTuple(slot));
	MemoryContextSwitchTo(old);
	return MemoryContextMemAllocated(spool->context, false) < (Size) work_mem * 1024;
}

/* The next row, or NULL. */
TupleTableSlot *
rf_spool_next(RfSpool *spool)
{
	if (spool->next == list_length(spool->rows))
		return NULL;
	return ExecStoreMinimalTuple(list_nth(spool->rows, spool->next++), spool->slot,
								 false);
}

/* Has the rows returned again from the first. */
void
rf_spool_rewind(RfSpool *spool)
{
	spool->next = 0;
}

/* Forgets the rows, and the one that was last returned. */
void
rf_spool_clear(RfSpool *spool)
{
	ExecClearTuple(spool->slot);
	MemoryContextReset(spool->context);
	spool->rows = NIL;
	spool->next = 0;
}

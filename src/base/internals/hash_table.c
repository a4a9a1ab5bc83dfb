/*
 * hash_table.c
 *	  Reading the table that a hash join has built.
 *
 * All of this is for a join that has its table, and is waiting for its next outer row.
 *
 * Assumes: that a table of one batch has no skew buckets, and keeps all its tuples in a
 * list of chunks, as nodeHash.c's own walks do; that they stay there until the join has
 * seen the end of its outer input, or is rescanned; and that a flag in a tuple says
 * whether it has joined.  Results depend on this.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "nodes/execnodes.h"

#include "base/internals/hash_table.h"

/* Are all the rows of the join's inner input in memory? */
bool
rf_hash_table_is_whole(const HashJoinState *join)
{
	return join->hj_HashTable->nbatch == 1 && !join->hj_HashTable->skewEnabled;
}

/* How many there are, in all processes together. */
double
rf_hash_table_rows(const HashJoinState *join)
{
	return join->hj_HashTable->totalTuples;
}

static HashMemoryChunk
shared_chunk(HashJoinTable table, dsa_pointer chunk)
{
	return DsaPointerIsValid(chunk) ? dsa_get_address(table->area, chunk) : NULL;
}

/* Begins to read a table that is whole. */
RfHashWalk
rf_begin_hash_walk(const HashJoinState *join)
{
	HashJoinTable table = join->hj_HashTable;

	if (table->parallel_state == NULL)
		return (RfHashWalk){table, table->chunks};
	return (RfHashWalk){table, shared_chunk(table, table->batches[0].shared->chunks)};
}

/* Returns NULL after the last. */
MinimalTuple
rf_next_hashed_tuple(RfHashWalk *walk)
{
	MinimalTuple tuple;

	while (walk->chunk != NULL && walk->offset >= walk->chunk->used)
	{
		walk->chunk = walk->table->parallel_state == NULL ?
						  walk->chunk->next.unshared :
						  shared_chunk(walk->table, walk->chunk->next.shared);
		walk->offset = 0;
	}
	if (walk->chunk == NULL)
		return NULL;

	tuple = HJTUPLE_MINTUPLE(HASH_CHUNK_DATA(walk->chunk) + walk->offset);
	walk->offset += MAXALIGN(HJTUPLE_OVERHEAD + tuple->t_len);
	return tuple;
}

/* Keeps a right or full join from returning a tuple as one without a partner. */
void
rf_mark_as_joined(MinimalTuple tuple)
{
	if (!HeapTupleHeaderHasMatch(tuple))
		HeapTupleHeaderSetMatch(tuple);
}

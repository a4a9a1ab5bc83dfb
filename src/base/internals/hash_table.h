/*
 * hash_table.h
 *	  Reading the table that a hash join has built.
 */
#ifndef RF_HASH_TABLE_H
#define RF_HASH_TABLE_H

#include "executor/hashjoin.h"

typedef struct RfHashWalk
{
	HashJoinTable table;
	HashMemoryChunk chunk;
	Size offset;
} RfHashWalk;

extern bool rf_hash_table_is_whole(const HashJoinState *join);
extern double rf_hash_table_rows(const HashJoinState *join);
extern RfHashWalk rf_begin_hash_walk(const HashJoinState *join);
extern MinimalTuple rf_next_hashed_tuple(RfHashWalk *walk);
extern void rf_mark_as_joined(MinimalTuple tuple);

#endif /* RF_HASH_TABLE_H */

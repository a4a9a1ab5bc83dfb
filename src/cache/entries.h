/*
 * entries.h
 *	  What the column cache holds in shared memory.
 *
 * A table is divided into *ranges* of blocks.  A range lists the rows of those of its
 * blocks that were settled when it was made (see validity.c), and has a *part* for each
 * column that has been added to it since.  A part has the column's packed values, and its
 * bounds for each *zone* of the range, which remain when the values are evicted.
 *
 * A table, a range and a part's data are one chunk each.  All is read and written under
 * the cache's lock, but for what never changes: a range's rows and a part's data.  Those
 * need only a reference to the chunk.
 */
#ifndef RF_ENTRIES_H
#define RF_ENTRIES_H

#include "access/htup_details.h"
#include "access/sysattr.h"
#include "access/xlogdefs.h"
#include "datatype/timestamp.h"
#include "port/atomics.h"

#include "batch/zone.h"
#include "cache/arenas.h"
#include "cache/packed.h"

#define RF_RANGE_BLOCKS 64
#define RF_ZONE_BLOCKS 16
#define RF_RANGE_ZONES (RF_RANGE_BLOCKS / RF_ZONE_BLOCKS)

/* The most columns of one table.  A set of them is a uint64. */
#define RF_CACHE_COLUMNS 64

/*
 * The first column of every table.  It tells by how much a row's offset number exceeds
 * its place among the rows of its block, so it takes no memory until rows have died.
 */
#define RF_OFFSET_COLUMN SelfItemPointerAttributeNumber

/*
 * A key that filters hash has a second column, of its codes in an encoding.  That is
 * derived from the first, and only saves time.
 */
#define RF_CODES_STRIDE 2048
#define rf_codes_column(column, encoding) \
	((AttrNumber) ((column) + RF_CODES_STRIDE * (encoding)))
#define rf_is_codes_column(number) ((number) > RF_CODES_STRIDE)
#define rf_coded_column(number) ((AttrNumber) ((number) % RF_CODES_STRIDE))
#define rf_codes_encoding(number) ((RfEncoding) ((number) / RF_CODES_STRIDE))

/* Some blocks of a range.  Bit i stands for the one at place i. */
typedef uint64 RfBlockSet;

#define rf_bit(i) (UINT64CONST(1) << (i))

/* The places from "first" up to, but not including, "end", which is greater. */
#define rf_bits(first, end) (PG_UINT64_MAX >> (64 - ((end) - (first))) << (first))

/* Sets the int "i" to each member of a set in turn. */
#define rf_foreach_bit(i, set) \
	for (uint64 left_ = (set); \
		 left_ != 0 && ((i) = pg_rightmost_one_pos64(left_), true); left_ &= left_ - 1)

typedef struct RfPart
{
	RfBlockSet covered; /* the blocks for which it holds */
	RfChunk data;		/* RF_NO_CHUNK also if the packing says all */
	bool is_filled;
	bool has_values;
	RfPacking packing;
	RfBounds bounds[RF_RANGE_ZONES];
} RfPart;

/* What is known of a range's blocks, which changes as scans look at them. */
typedef struct RfRangeState
{
	RfBlockSet held;		/* it has their rows, and none has been found changed */
	RfBlockSet all_visible; /* and these were all-visible when the map had this LSN */
	XLogRecPtr map_lsn;
	FullTransactionId horizon; /* the others' rows are for snapshots with this xmin on */
	int debt; /* blocks that scans have read from the heap because it did not hold them */
} RfRangeState;

typedef struct RfRange
{
	XLogRecPtr versions[RF_RANGE_BLOCKS];
	int starts[RF_RANGE_BLOCKS + 1]; /* the first row of each block, and then the count */
	RfRangeState state;
	RfPart parts[FLEXIBLE_ARRAY_MEMBER]; /* as many as its table may have columns */
} RfRange;

/* If any of this changes, nothing that is cached of the table can be trusted. */
typedef struct RfTableIdentity
{
	Oid database;
	Oid table;
	Oid tablespace;
	Oid file;
	TransactionId xmin; /* of its row in pg_class */
	uint64 types;		/* a hash of those of its columns */
	int most_columns;	/* that it may have in the cache, by those types */
} RfTableIdentity;

/* The atomics may be written under the shared lock. */
typedef struct RfCachedColumn
{
	AttrNumber number;
	Size bytes;					/* of its parts' data */
	pg_atomic_uint64 last_used; /* a TimestampTz */
	pg_atomic_uint64 hits;
	int64 blocks_stale;
} RfCachedColumn;

typedef struct RfCachedTable
{
	RfTableIdentity identity;
	RfChunk next; /* in the directory's bucket */

	/* For eviction.c */
	int denials;
	TimestampTz first_denial;
	TimestampTz outranks;

	int ncolumns;
	RfCachedColumn columns[RF_CACHE_COLUMNS]; /* in the order of a range's parts */
	uint32 nranges;
	RfChunk ranges[FLEXIBLE_ARRAY_MEMBER];
} RfCachedTable;

/* A column's place among those of a table, or -1. */
static inline int
rf_column_place(const RfCachedTable *table, AttrNumber number)
{
	for (int i = 0; i < table->ncolumns; i++)
		if (table->columns[i].number == number)
			return i;
	return -1;
}

/* A table's range, or NULL. */
static inline RfRange *
rf_table_range(const RfCachedTable *table, uint32 number)
{
	return number < table->nranges && table->ranges[number] != RF_NO_CHUNK ?
			   rf_chunk_address(table->ranges[number]) :
			   NULL;
}

#endif /* RF_ENTRIES_H */

/*
 * costs.h
 *	  What things cost, in rough nanoseconds.
 *
 * PostgreSQL's own constants are made for disks, and overprice an index lookup in memory
 * by another factor than a scan.  The planner and the executor both weigh one against the
 * other, and do so in this one unit.  "bench/run costs" measures the main figures.
 */
#ifndef RF_COSTS_H
#define RF_COSTS_H

#include "miscadmin.h"

/* A filtered scan */
#define RF_BLOCK_COST 250	 /* to pin a block and list its tuples */
#define RF_TEST_COST 7		 /* to test a row in its page */
#define RF_COLD_TEST_COST 30 /* instead, if pages lie out of order in shared buffers */
#define RF_JUMP_COST 450	 /* more, for a block that does not follow the last one */
#define RF_MISS_COST 1500	 /* more, for a block that is not in shared buffers */

/* Its lookups in an index */
#define RF_LISTING_COST 200 /* to list a key, and sort it */
#define RF_DESCENT_COST 800 /* for each key */
#define RF_ENTRY_COST 20	/* for each entry found */
#define RF_BITMAP_COST 100	/* to note one more block */
#define RF_CHOICE_COST 350	/* to sort it among the others, and find its rows again */
#define RF_FETCH_COST 30	/* to test a row that an entry points to */

/* Its steps, for each row of a batch */
#define RF_COLUMN_COST 1.5	   /* to read a column */
#define RF_STEP_OVER_COST 2	   /* more, for each string before it */
#define RF_CODE_TEST_COST 0.5  /* to compare a code */
#define RF_BYTES_TEST_COST 4   /* to compare a short string, or search a list */
#define RF_NUMERIC_CODE_COST 6 /* to turn a numeric into a code */
#define RF_FORMULA_COST 3	   /* to do a key's arithmetic */
#define RF_BLOOM_COST 2		   /* more, to test a bloom filter */
#define RF_RANGES_COST 2	   /* or to search some ranges */
#define RF_LARGE_FILTER_COST 6 /* more, if a filter does not fit in the cache */
#define RF_SLOT_TEST_COST 6	   /* to test a row in a slot instead */
#define RF_STORE_COST 20	   /* to store, deform and project a row that passes */

/* The column cache, for each row */
#define RF_CACHED_TEST_COST 1.5 /* to test it there */
#define RF_MAKING_COST 12		/* to make a row of its columns */
#define RF_ENTERING_COST 20		/* to see that it may be cached, and note its place */
#define RF_PACKING_COST 4		/* to fill a column that is passed by value */
#define RF_DICTIONARY_COST 12	/* or any other */
#define RF_BYTE_COPY_COST 0.5	/* more, for each byte of that */

/* Keys and conditions on strings */
#define RF_HASH_COST 10			/* to hash a short one ourselves */
#define RF_HASH_CALL_COST 30	/* to call a type's hash function */
#define RF_BYTE_HASH_COST 0.1	/* for each byte */
#define RF_BYTE_WORK_COST 2.0	/* for each, to match, fold or collate it */
#define RF_CACHE_MISS_COST 50	/* to step over one that fills a line of the cache */
#define RF_LONG_VALUE_COST 4000 /* to fetch or decompress any one, and use it */
#define RF_DIGEST_COST 1500		/* for md5() and its like, beside the bytes */

/* PostgreSQL's own nodes */
#define RF_ROW_COST 25		/* to return a row from a scan; this is cpu_tuple_cost */
#define RF_OPERATOR_COST 10 /* this is cpu_operator_cost */
#define RF_DEFORM_COST 2	/* for each attribute up to the last that is read */
#define RF_NODE_COST 15		/* for a row, in a node that does any work on it */
#define RF_BUILD_COST 100	/* to put a key in a hash table and a list */
#define RF_RESCAN_COST 200	/* to start a nested loop's lookup for an outer row */
#define RF_MEMOIZED_COST 50 /* instead, if Memoize knows the answer */
#define RF_RANGE_COST 150	/* to test the summary of a BRIN range */

/* For a buffer that a lookup reads; only an index's upper pages are at hand */
#define RF_LOOKUP_BUFFER_COST (RF_BLOCK_COST + RF_JUMP_COST / 2.0)

/* To wait for a block's rows to come from memory: in our scan, and in core's */
#define RF_PREFETCHED_BLOCK_COST 600
#define RF_UNPREFETCHED_BLOCK_COST 2500

/* To JIT-compile a scan's expressions, without optimization and with it */
#define RF_COMPILING_COST 1e6
#define RF_OPTIMIZING_COST 1e7

/* Groups are worth making in batches if they have so many rows. */
#define RF_LEAST_GROUP_ROWS 2

/* What a scan may spend in vain without anyone noticing */
#define RF_UNNOTICED_COST 200000

/* What a block of a table of this size costs, when the blocks are read in order. */
static inline double
rf_block_cost(double nblocks)
{
	/* Suppose that the table can have half of the shared buffers. */
	return RF_BLOCK_COST + RF_MISS_COST * Max(1 - NBuffers / (2 * nblocks + 1), 0);
}

/* What it costs to look keys up, and to note the entries found in so many blocks. */
static inline double
rf_index_cost(double keys, double entries, double blocks)
{
	return keys * RF_DESCENT_COST + entries * RF_ENTRY_COST + blocks * RF_BITMAP_COST;
}

#endif /* RF_COSTS_H */

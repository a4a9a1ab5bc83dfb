/*
 * costs.h
 *	  What reading a table costs, in rough nanoseconds.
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

/* PostgreSQL's own nodes */
#define RF_ROW_COST 25 /* to return a row from a scan; this is cpu_tuple_cost */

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

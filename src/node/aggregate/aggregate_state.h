/*
 * aggregate_state.h
 *	  The state of a RuntimeFilterAggregate node.
 */
#ifndef RF_AGGREGATE_STATE_H
#define RF_AGGREGATE_STATE_H

#include "compute/grouping.h"
#include "compute/totals.h"
#include "node/aggregate/dimension.h"
#include "node/aggregate/joined_rows.h"
#include "node/scan/sink.h"

/* What is done with a scan's rows.  Within a pass, the node only moves down this list. */
typedef enum RfAggregateMode
{
	RF_GROUPING,
	RF_JOINING,	   /* the rows are not grouped */
	RF_REGROUPING, /* they are grouped only after the input has joined them */
	RF_STANDING_BY
} RfAggregateMode;

/* Why rows have not been grouped, or not all at once. */
typedef enum RfFallback
{
	RF_OTHER_AGGREGATE,
	RF_DUPLICATE_KEYS,
	RF_UNUSUAL_VALUES,
	RF_HASH_BATCHES,
	RF_MANY_GROUPS,
	RF_SMALL_GROUPS,
	RF_NO_MEMORY,
	RF_FALLBACKS
} RfFallback;

/* For EXPLAIN */
typedef struct RfAggregateTally
{
	int64 rows_grouped;
	int64 groups;
	int64 rows_joined; /* and not grouped */
	int64 rows_passed; /* that have come through the node's input */
	int fallbacks;	   /* a bit for each RfFallback */
} RfAggregateTally;

/* One scan of the fact table, or of a partition. */
typedef struct RfFact
{
	RfSink sink;
	struct RfAggregateState *owner;
	List *nodes;	   /* from it up to the owner's input */
	double share;	   /* of the rows that all of them are expected to return */
	bool is_dealt_out; /* by a Parallel Append, so this process may never begin it */
	int at_once;	   /* facts that are being scanned, once it has begun */
	bool has_begun;
} RfFact;

/* All that is forgotten when the groups have been returned. */
typedef struct RfRound
{
	RfWork work;
	int ndimensions; /* that it joins */
	Size empty_size; /* of its memory context */
	RfGrouping *grouping;
	RfTotals *totals;
	RfJoinedRows *joined;
	int64 rows_absorbed;
	int64 next_review; /* by those */
	int32 next_group;  /* to be returned */
} RfRound;

/* All that is forgotten at a rescan. */
typedef struct RfPass
{
	RfAggregateMode mode;
	bool expects_long; /* numerics; see rf_totals_create() */
	bool has_key_vectors;
	int64 rows_missed;	  /* that the facts have returned, of batches not wanted */
	double share_begun;	  /* of the facts */
	int recent_rows;	  /* that it has tried to absorb */
	int recent_left;	  /* of those */
	int recent_ambiguous; /* of those */
	RfRound *round;
	bool ends_round; /* at the next row of the input */
	bool awaits_row; /* it has no room, and takes no batch until that row has come */

	/* It returns what it has absorbed, and then the row that is held, if any */
	bool is_draining;
	TupleTableSlot *held;

	/* While it regroups */
	RfBatchSource *input_batch;
	int next_left; /* entry of that, to be returned */
	double input_rows;
	bool has_ended; /* the input */
} RfPass;

typedef struct RfAggregateState
{
	CustomScanState css;
	RfAggregateSpec spec;
	bool is_adaptive;
	int ndimensions;
	RfDimension *dimensions; /* from the lowest join up */
	List *facts;
	struct RfRowMaker *row_maker;

	ExprContext *batch_econtext;
	MemoryContext pass_context;
	MemoryContext round_context;
	RfPass pass;

	RfAggregateTally tally;
	struct RfSharedAggregate *shared;
} RfAggregateState;

#endif /* RF_AGGREGATE_STATE_H */

/*
 * spec.h
 *	  What the planner tells the executor.
 *
 * Plans are copied, cached and sent to workers as text, so a spec travels in a
 * CustomScan's custom_private and custom_exprs.  Only spec.c looks into those.
 */
#ifndef RF_SPEC_H
#define RF_SPEC_H

#include "access/stratnum.h"
#include "nodes/extensible.h"

#include "filter/key.h"

/* A filter owns consecutive PARAM_EXEC slots; its "param" is the first. */
typedef enum RfFilterParam
{
	RF_PARAM_ENTRY,	  /* this process's RfEntry */
	RF_PARAM_IMAGE,	  /* the finished filter, or NULL; also signals a rebuild */
	RF_PARAM_KEYLIST, /* its key list, or NULL */
	RF_FILTER_PARAMS
} RfFilterParam;

/* The same for each column of a filter that is sent to another server. */
typedef enum RfRemoteParam
{
	RF_REMOTE_LIST,
	RF_REMOTE_MIN,
	RF_REMOTE_MAX,
	RF_REMOTE_IMAGE,
	RF_REMOTE_RANGES,
	RF_REMOTE_PARAMS
} RfRemoteParam;

typedef struct RfColumn
{
	Expr *expr;
	RfKeyType key;
} RfColumn;

/*
 * A partitioned table above a scanned partition, whose key the filter knows.  Or, with no
 * parent, the scanned table's own CHECK constraints on one column of the filter.
 */
typedef struct RfPruneLevel
{
	Oid parent;
	Oid child; /* the partition of parent that is, or contains, the scanned one */
	int nkeys; /* leading columns of the partition key that the filter has */
	int columns[RF_MAX_COLUMNS]; /* and which of its columns they are */
	AttrNumber checked_column;	 /* of the table, if there is no parent */
} RfPruneLevel;

/* An index that the planner would use for a scan, and that holds a column of a key. */
typedef struct RfIndexSpec
{
	Oid index;
	int index_column; /* from zero */
	int column;		  /* of the filter */
} RfIndexSpec;

/* What one of a scan's own conditions compares a key with: "key <opno> value". */
typedef struct RfArgumentSpec
{
	Expr *value; /* a constant, a time, a parameter, or a subquery that is hashed */
	Oid opno;
	StrategyNumber bound; /* the strategy of opno; invalid if the value has keys */
	bool is_list;
} RfArgumentSpec;

/* When a scan can have a filter. */
typedef enum RfArrival
{
	RF_ARRIVES_FIRST,	  /* before the scan starts, or never */
	RF_ARRIVES_AFTER_ROW, /* it is not built until the scan has returned a row */
	RF_ARRIVES_ON_DEMAND  /* when a nested loop has wasted enough to pay for it */
} RfArrival;

/* One filter, applied in one place. */
typedef struct RfUseSpec
{
	int number;
	int param;
	bool test_rows;
	bool after_quals;	/* the key must not see rows that the scan's quals reject */
	bool is_guard;		/* every row that fails the filter must go; see trace.c */
	bool guarded;		/* no row that passes the filter may go */
	bool stay_close;	/* the reader may stop early, so do not run far ahead of it */
	bool across_gather; /* the filter is built outside the parallel plan */
	bool replaces_loop; /* PostgreSQL would have looked its keys up in an index */
	RfArrival arrival;
	int key_cost;		 /* roughly, the nanoseconds that it takes to encode a key */
	int saving;			 /* and those that a removed row saves above the scan */
	List *prune_levels;	 /* of RfPruneLevel */
	List *indexes;		 /* of RfIndexSpec */
	int most_index_keys; /* above an index scan: that are worth making its condition */

	/*
	 * Unless NIL, the filter has no builder, and is made of these RfArgumentSpecs: one
	 * with keys, or some bounds.
	 */
	List *arguments;
	int most_listed_keys;
	bool needs_full_run; /* they go by settings, which a cursor's user may change */

	/* These three kinds of use have only columns that are formulas; see formula.c */
	bool may_overflow; /* so PostgreSQL's evaluator must not be given the key */
	bool passes_null;  /* a NULL key is not removed */
	struct RfUseSpec *alternative; /* a row stays if it passes this filter instead */

	/*
	 * Unless NULL, the key is this monotonic function of the use's one column, and that
	 * is tested against the ranges that the filter's keys come from.
	 */
	Expr *function;
	bool is_remote; /* so the rows for which that would fail need not pass */

	/*
	 * Unless 0, the plan_node_id of a hash join on the way that takes a row before it
	 * builds.  It wants no other if its table is empty, so that row must not be held up.
	 */
	int awaited_join;

	/*
	 * In a scan that reads a table, the expressions refer to it.  In one that sits above
	 * another node, they refer to that node's output as OUTER_VAR.
	 */
	int ncolumns;
	RfColumn columns[RF_MAX_COLUMNS];
} RfUseSpec;

typedef struct RfScanSpec
{
	bool is_vector_scan;
	Oid table;		 /* whose statistics count its work, if any */
	bool hides_rows; /* its quals may be a row security policy's, or a barrier's */
	bool may_stop_early;
	bool may_stop_at_first_row; /* a hash join above it may find its other input empty */
	bool partial;				/* shares its table's blocks with other processes */
	List *uses; /* of RfUseSpec, most selective first; then those with arguments */

	/* If it reads a table */
	List *columns; /* the numbers of all that its quals, its keys and its readers refer to
					*/
	bool needs_tuples; /* they also want a system column, or the whole row */

	/* If it watches the clock for a Gather; see launcher.c */
	bool delays_workers;
	int gather; /* its plan_node_id */
	int table_blocks;
	int block_cost; /* the least nanoseconds that PostgreSQL's own scan spends on one */

	/* For the scan's own conditions */
	int movable_quals;		  /* how many of the first may be tested in any order */
	bool streams_to_caller;	  /* the executor can be suspended in the middle of a pass */
	bool may_change_settings; /* a volatile function runs during one */
} RfScanSpec;

/* A use in a ForeignScan, which has no room for a spec of ours. */
typedef struct RfRemoteSpec
{
	int plan_node_id;
	Oid table; /* to count its work for, unless a RuntimeFilterScan above does */
	int param; /* the first of RF_REMOTE_PARAMS for each column of each alternative, or -1
				*/
	bool streams_to_caller; /* use.stay_close, if that asks for some rows only */
	bool quals_can_fail;	/* those that the other server evaluates */
	RfUseSpec use;
} RfRemoteSpec;

typedef struct RfFilterSpec
{
	int number;
	int param;
	int columns; /* bit i stands for the build's column i */
	bool list_keys;
	int list_size; /* in bytes; a longer list would cost more than it is likely to save */
} RfFilterSpec;

typedef enum RfBuildMode
{
	RF_BUILD_PRIVATE,	 /* the join reads all of this input before any of the other */
	RF_BUILD_SHARED,	 /* likewise, but each process of a Parallel Hash reads a part */
	RF_BUILD_READ_AHEAD, /* it does not; the input is read early, and kept for it */
	RF_BUILD_ON_DEMAND,	 /* the keys come from a scan of its own, in custom_plans */
	RF_BUILD_TOP_N /* its "join" is a bounded Sort, whose last key bounds the rest */
} RfBuildMode;

/* Can a rescan bring another filter, while some node keeps rows that the last passed? */
#define rf_build_can_repeat(mode) \
	((mode) == RF_BUILD_PRIVATE || (mode) == RF_BUILD_SHARED)

/* How a column of a build bounds the key that it filters. */
typedef struct RfBoundSpec
{
	StrategyNumber strategy; /* "key <strategy> column": a b-tree's, or RF_WITHIN */
	bool is_open_if_null;	 /* otherwise no key meets a NULL */
	bool can_fail;			 /* but is of a kind that tells for which rows it will not */
} RfBoundSpec;

/* The column is of a range type. */
#define RF_WITHIN RTContainedByStrategyNumber

typedef struct RfBuildSpec
{
	RfBuildMode mode;
	int join_node_id;	  /* the plan_node_id of the join whose keys these are */
	bool after_row;		  /* its filters are RF_ARRIVES_AFTER_ROW */
	bool awaits_hash_row; /* it is not read ahead until the join's table has a row */
	bool needs_full_run;  /* it is safe only if the executor is asked for all rows */
	bool refills_cache;	  /* a rebuild discards rows that a node would have kept */
	bool replaces_loop;	  /* so there is no cheap way to do without its filter */
	int max_rows;		  /* more rows than this cost more than the filters can save */
	int key_scan_cost;	  /* nanoseconds for each row of the key scan */
	List *filters;		  /* of RfFilterSpec */
	List *remotes;		  /* of RfRemoteSpec */
	int ncolumns;
	RfColumn columns[RF_MAX_COLUMNS]; /* of the input, or of the key scan's table */
	Expr *condition; /* unless NULL, only the rows that meet it give their keys */

	/*
	 * If this is valid, the columns are not keys but bounds on one key of this type.  The
	 * key of RF_BUILD_TOP_N is its own bound.
	 */
	Oid bounded_type;
	RfBoundSpec bounds[RF_MAX_COLUMNS];
} RfBuildSpec;

/*
 * In an expression over a star, a Var's varno tells the table, and its varattno is a
 * place in the "columns" of that table's spec, from one.
 */
#define RF_FACT_VARNO 1
#define rf_dimension_varno(dimension) (RF_FACT_VARNO + 1 + (dimension))
#define rf_dimension_of(var) ((var)->varno - rf_dimension_varno(0))

/* A scan that offers its batches to a RuntimeFilterAggregate. */
typedef struct RfFactSpec
{
	int plan_node_id;
	List *columns; /* the numbers that they have in its table */
} RfFactSpec;

/* A join above those scans.  The expressions are the join's own, over the star. */
typedef struct RfDimensionSpec
{
	List *columns; /* the numbers that they have in its inner input */
	List *keys;	   /* those that it hashes of its outer side, or a loop's parameters */
	List *join_quals;
	List *other_quals;
} RfDimensionSpec;

/* A column of the star's output that is read. */
typedef struct RfOutputSpec
{
	AttrNumber column;
	bool is_passed; /* to the nodes above; otherwise only measures read it */
	bool is_key;
	Expr *value; /* over the star */
} RfOutputSpec;

typedef enum RfMeasureKind
{
	RF_COUNT,
	RF_SUM,
	RF_MIN,
	RF_MAX
} RfMeasureKind;

/* A further column, which has a group's total. */
typedef struct RfMeasureSpec
{
	RfMeasureKind kind;
	Expr *argument; /* over the star; NULL for count(*) */
	Expr *input;	/* the same over its output, as OUTER_VAR */
	bool has_share; /* a single row has that in the column; otherwise the Agg evaluates it
					 */
} RfMeasureSpec;

typedef struct RfAggregateSpec
{
	bool may_group;	  /* otherwise it only joins, and has no keys or measures */
	List *facts;	  /* of RfFactSpec */
	List *dimensions; /* of RfDimensionSpec, from the lowest join up */
	List *outputs;	  /* of RfOutputSpec, by ascending column */
	List *measures;	  /* of RfMeasureSpec */
	List *replaced; /* the OIDs of the query's aggregates that the plan no longer calls */
} RfAggregateSpec;

/* Specs hold costs as integers.  A millisecond for each row is as bad as any. */
#define rf_spec_cost(nanoseconds) ((int) Min(nanoseconds, 1e6))

#define RF_AGGREGATE_NAME "RuntimeFilterAggregate"
#define RF_BUILD_NAME "RuntimeFilterBuild"
#define RF_SCAN_NAME "RuntimeFilterScan"

extern void rf_build_spec_encode(RfBuildSpec *spec, CustomScan *plan);
extern void rf_build_spec_decode(RfBuildSpec *spec, const CustomScan *plan);
extern void rf_scan_spec_encode(RfScanSpec *spec, CustomScan *plan);
extern void rf_scan_spec_decode(RfScanSpec *spec, const CustomScan *plan);
extern void rf_aggregate_spec_encode(RfAggregateSpec *spec, CustomScan *plan);
extern void rf_aggregate_spec_decode(RfAggregateSpec *spec, const CustomScan *plan);
extern bool rf_is_vector_scan(const CustomScan *plan);

#endif /* RF_SPEC_H */

/*
 * compat.h
 *	  All that differs between PostgreSQL 15, 16, 17 and 18.
 *
 * Callers see the newest version's API, or an rf_ function where no version has one that
 * the others can imitate.
 */
#ifndef RF_COMPAT_H
#define RF_COMPAT_H

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "runtime_filter supports PostgreSQL 15 to 18"
#endif

#include "access/genam.h"
#include "access/heapam.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "nodes/pathnodes.h"
#include "nodes/tidbitmap.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "storage/predicate.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

/* Does defining a setting sort them all?  Later versions keep them in a hash table. */
#define RF_SORTS_SETTINGS (PG_VERSION_NUM < 160000)

/* Before 16, the executor prunes partitions even of a plan that has no parameters yet. */
#if PG_VERSION_NUM < 160000
#define EXEC_FLAG_EXPLAIN_GENERIC 0
#endif

/* Join types that a version lacks get values that no plan of it has. */
#if PG_VERSION_NUM < 160000
#define JOIN_RIGHT_ANTI ((JoinType) 100)
#endif
#if PG_VERSION_NUM < 180000
#define JOIN_RIGHT_SEMI ((JoinType) 101)
#endif

/* The same for node types; no two of these may be in one switch. */
#if PG_VERSION_NUM < 170000
#define T_JsonExpr T_Invalid
#define T_WindowFuncRunCondition T_Invalid
#endif

/* No collation of an older version has this provider. */
#if PG_VERSION_NUM < 170000
#define COLLPROVIDER_BUILTIN 'b'
#endif

/* Before 16, a custom scan's expressions are first compiled for a virtual slot. */
#if PG_VERSION_NUM >= 160000
#define RF_CAN_CHOOSE_SCAN_SLOT true
#define rf_choose_scan_slot(state, ops) ((state)->slotOps = (ops))
#else
#define RF_CAN_CHOOSE_SCAN_SLOT false
#define rf_choose_scan_slot(state, ops) ((void) 0)
#endif

/* There, this does what ExecInitCustomScan() has done over again, for another kind. */
static inline void
rf_redo_scan_slot(ScanState *node, const TupleTableSlotOps *ops)
{
	node->ps.subPlan = NIL;
	ExecInitScanTupleSlot(node->ps.state, node,
						  RelationGetDescr(node->ss_currentRelation), ops);
	ExecAssignScanProjectionInfo(node);
	node->ps.qual = ExecInitQual(node->ps.plan->qual, &node->ps);
}

#if PG_VERSION_NUM >= 160000
#define rf_tuples_returned(relation) ((relation)->pgstat_info->counts.tuples_returned)
#else
#define rf_tuples_returned(relation) ((relation)->pgstat_info->t_counts.t_tuples_returned)
#endif

/* What follows the count in ExecutorRun() */
#if PG_VERSION_NUM >= 180000
#define RF_MORE_RUN_PARAMETERS
#define RF_MORE_RUN_ARGUMENTS
#else
#define RF_MORE_RUN_PARAMETERS , bool execute_once
#define RF_MORE_RUN_ARGUMENTS , execute_once
#endif

/* Is it an Append or MergeAppend that the executor may find to have no partitions? */
#if PG_VERSION_NUM >= 180000
#define rf_has_pruning_steps(append) ((append)->part_prune_index >= 0)
#else
#define rf_has_pruning_steps(append) ((append)->part_prune_info != NULL)
#endif
#define rf_prunes_at_run_time(plan) \
	((IsA(plan, Append) && rf_has_pruning_steps((const Append *) (plan))) || \
	 (IsA(plan, MergeAppend) && rf_has_pruning_steps((const MergeAppend *) (plan))))

/* For pg_stat_database */
#if PG_VERSION_NUM >= 180000
#define rf_count_workers(estate, wanted, launched) \
	((estate)->es_parallel_workers_to_launch += (wanted), \
	 (estate)->es_parallel_workers_launched += (launched))
#else
#define rf_count_workers(estate, wanted, launched) ((void) 0)
#endif

/* pgstat_count_heap_getnext(), many times over. */
static inline void
rf_count_tuples_returned(Relation table, int64 count)
{
	if (pgstat_should_count_relation(table))
		rf_tuples_returned(table) += count;
}

#if PG_VERSION_NUM >= 180000
#define rf_setop_columns(setop) ((setop)->cmpColIdx)
#define rf_setop_collations(setop) ((setop)->cmpCollations)
#define rf_setop_operators(setop) ((setop)->cmpOperators)
#define rf_setop_sorts(setop) ((setop)->strategy == SETOP_SORTED)
#else
#define rf_setop_columns(setop) ((setop)->dupColIdx)
#define rf_setop_collations(setop) ((setop)->dupCollations)
#define rf_setop_operators(setop) ((setop)->dupOperators)
#define rf_setop_sorts(setop) false
#endif

#if PG_VERSION_NUM < 180000
#define index_beginscan(heap, index, snapshot, instrument, nkeys, norderbys) \
	index_beginscan(heap, index, snapshot, nkeys, norderbys)
#define index_beginscan_bitmap(index, snapshot, instrument, nkeys) \
	index_beginscan_bitmap(index, snapshot, nkeys)

typedef TBMIterator TBMPrivateIterator;

#define tbm_begin_private_iterate tbm_begin_iterate
#define tbm_end_private_iterate tbm_end_iterate
#endif

/*
 * The next block of a bitmap, or InvalidBlockNumber.  Unless offsets is NULL, it gets the
 * block's tuples, of which a lossy block has none.
 */
static inline BlockNumber
rf_tbm_next_block(TBMPrivateIterator *iterator, OffsetNumber *offsets, int *noffsets)
{
#if PG_VERSION_NUM >= 180000
	TBMIterateResult result;

	if (!tbm_private_iterate(iterator, &result))
		return InvalidBlockNumber;
	if (offsets != NULL)
		*noffsets = result.lossy ?
						0 :
						tbm_extract_page_tuple(&result, offsets, MaxHeapTuplesPerPage);
	return result.blockno;
#else
	TBMIterateResult *result = tbm_iterate(iterator);

	if (result == NULL)
		return InvalidBlockNumber;
	if (offsets != NULL)
	{
		*noffsets = Max(result->ntuples, 0);
		memcpy(offsets, result->offsets, sizeof(OffsetNumber) * *noffsets);
	}
	return result->blockno;
#endif
}

/* Can an update be HOT though it changes a column of a BRIN index? */
#define RF_HOT_CHANGES_SUMMARIZED_COLUMNS (PG_VERSION_NUM >= 160000)

#if PG_VERSION_NUM >= 160000
#define rf_table_locator(table) ((table)->rd_locator)
#define rf_table_tablespace(table) ((table)->rd_locator.spcOid)
#define rf_table_file(table) ((table)->rd_locator.relNumber)
#else
#define rf_table_locator(table) ((table)->rd_node)
#define rf_table_tablespace(table) ((table)->rd_node.spcNode)
#define rf_table_file(table) ((table)->rd_node.relNode)
#endif

/* May VACUUM remove rows that an old snapshot sees? */
#if PG_VERSION_NUM >= 170000
#define rf_snapshots_can_expire() false
#else
#define rf_snapshots_can_expire() (old_snapshot_threshold >= 0)
#endif

/* Needs utils/acl.h and catalog/pg_class.h. */
#if PG_VERSION_NUM >= 160000
#define rf_owns_table(table, role) object_ownercheck(RelationRelationId, table, role)
#else
#define rf_owns_table(table, role) pg_class_ownercheck(table, role)
#endif

/* Needs utils/acl.h and catalog/pg_proc.h. */
#if PG_VERSION_NUM >= 160000
#define rf_check_execute(function, role) \
	object_aclcheck(ProcedureRelationId, function, role, ACL_EXECUTE)
#else
#define rf_check_execute(function, role) pg_proc_aclcheck(function, role, ACL_EXECUTE)
#endif

/*
 * The numeric with an integer's digits, so many of them after the point.  Before 15.2 the
 * function got the display scale wrong.  Needs utils/numeric.h and utils/fmgrprotos.h.
 */
#if PG_VERSION_NUM >= 160000
#define rf_scaled_numeric(value, scale) \
	NumericGetDatum(int64_div_fast_to_numeric(value, scale))
#else
#define rf_scaled_numeric(value, scale) \
	DirectFunctionCall2(numeric_round, \
						NumericGetDatum(int64_div_fast_to_numeric(value, scale)), \
						Int32GetDatum(scale))
#endif

/* For pg_stat_io; needs storage/buf_internals.h. */
#if PG_VERSION_NUM >= 180000
#define rf_count_io_hit(strategy) \
	pgstat_count_io_op(IOOBJECT_RELATION, IOContextForStrategy(strategy), IOOP_HIT, 1, 0)
#elif PG_VERSION_NUM >= 160000
#define rf_count_io_hit(strategy) \
	pgstat_count_io_op(IOOBJECT_RELATION, IOContextForStrategy(strategy), IOOP_HIT)
#else
#define rf_count_io_hit(strategy) ((void) 0)
#endif

#if PG_VERSION_NUM >= 170000

#define TestForOldSnapshot(snapshot, table, page) ((void) 0)

#if PG_VERSION_NUM < 180000
#define READ_STREAM_USE_BATCHING 0
#endif

#define rf_begin_read_stream(flags, strategy, table, callback, context) \
	read_stream_begin_relation((flags) | READ_STREAM_USE_BATCHING, strategy, table, \
							   MAIN_FORKNUM, callback, context, 0)

#else

/* There are no read streams, so none is ever begun. */
typedef struct ReadStream ReadStream;

#define READ_STREAM_DEFAULT 0
#define READ_STREAM_SEQUENTIAL 0
#define READ_STREAM_FULL 0
#define rf_begin_read_stream(flags, strategy, table, callback, context) \
	((void) (flags), NULL)
#define read_stream_next_buffer(stream, buffer_data) InvalidBuffer
#define read_stream_end(stream) ((void) 0)

#endif

/*
 * The kind of time zone that a name in lower case abbreviates: TZ, DTZ or DYNTZ.  Any
 * other answer means none.  Needs utils/datetime.h.
 */
#if PG_VERSION_NUM >= 160000
#define rf_decode_zone_abbreviation(name, kind, offset, zone) \
	do \
	{ \
		if (DecodeTimezoneAbbrev(0, name, kind, offset, zone, \
								 &(DateTimeErrorExtra){0}) != 0) \
			*(kind) = DYNTZ; \
	} while (0)
#else
#define rf_decode_zone_abbreviation(name, kind, offset, zone) \
	(*(kind) = DecodeTimezoneAbbrev(0, name, offset, zone))
#endif

#if PG_VERSION_NUM < 180000
#define TupleHashEntryGetTuple(entry) ((entry)->firstTuple)
#endif

/* Would reading this varlena mean fetching or decompressing it? */
static inline bool
rf_is_toasted(const void *value)
{
	return VARATT_IS_EXTERNAL(value) || VARATT_IS_COMPRESSED(value);
}

#endif /* RF_COMPAT_H */

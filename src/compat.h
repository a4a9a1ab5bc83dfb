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

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

/* Join types that a version lacks get values that no plan of it has. */
#if PG_VERSION_NUM < 160000
#define JOIN_RIGHT_ANTI ((JoinType) 100)
#endif
#if PG_VERSION_NUM < 180000
#define JOIN_RIGHT_SEMI ((JoinType) 101)
#endif

/* Before 16, a custom scan's expressions are first compiled for a virtual slot. */
#if PG_VERSION_NUM >= 160000
#define RF_CAN_CHOOSE_SCAN_SLOT true
#define rf_choose_scan_slot(state, ops) ((state)->slotOps = (ops))
#else
#define RF_CAN_CHOOSE_SCAN_SLOT false
#define rf_choose_scan_slot(state, ops) ((void) 0)
#endif

#if PG_VERSION_NUM >= 160000
#define rf_check_permissions(stmt) \
	ExecCheckPermissions((stmt)->rtable, (stmt)->permInfos, true)
#define rf_tuples_returned(relation) ((relation)->pgstat_info->counts.tuples_returned)
#else
#define rf_check_permissions(stmt) ExecCheckRTPerms((stmt)->rtable, true)
#define rf_tuples_returned(relation) ((relation)->pgstat_info->t_counts.t_tuples_returned)
#endif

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

/* Could an unsorted join path with these costs be worth making? */
#if PG_VERSION_NUM >= 180000
#define rf_path_may_win(rel, costs) \
	add_path_precheck(rel, (costs)->disabled_nodes, (costs)->startup_cost, \
					  (costs)->total_cost, NIL, NULL)
#define rf_partial_path_may_win(rel, costs) \
	add_partial_path_precheck(rel, (costs)->disabled_nodes, (costs)->total_cost, NIL)
#else
#define rf_path_may_win(rel, costs) \
	add_path_precheck(rel, (costs)->startup_cost, (costs)->total_cost, NIL, NULL)
#define rf_partial_path_may_win(rel, costs) \
	add_partial_path_precheck(rel, (costs)->total_cost, NIL)
#endif

/* The next block of a bitmap, or InvalidBlockNumber. */
static inline BlockNumber
rf_tbm_next_block(TBMPrivateIterator *iterator)
{
#if PG_VERSION_NUM >= 180000
	TBMIterateResult result;

	return tbm_private_iterate(iterator, &result) ? result.blockno : InvalidBlockNumber;
#else
	TBMIterateResult *result = tbm_iterate(iterator);

	return result != NULL ? result->blockno : InvalidBlockNumber;
#endif
}

/* Makes a block the current page of a page-mode heap scan, and lists its visible tuples.
 */
static inline void
rf_heap_read_page(HeapScanDesc scan, BlockNumber block)
{
#if PG_VERSION_NUM >= 170000
	if (BufferIsValid(scan->rs_cbuf))
		ReleaseBuffer(scan->rs_cbuf);
	scan->rs_cbuf = InvalidBuffer;
	scan->rs_cbuf = ReadBufferExtended(scan->rs_base.rs_rd, MAIN_FORKNUM, block,
									   RBM_NORMAL, scan->rs_strategy);
	scan->rs_cblock = block;
	heap_prepare_pagescan(&scan->rs_base);
#else
	heapgetpage(&scan->rs_base, block);
#endif
}

#endif /* RF_COMPAT_H */

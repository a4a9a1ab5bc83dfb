/*
 * workers.c
 *	  Starting no workers for a Gather that has nothing to share out.
 *
 * The planner expects a third of a table to lie past a bound that it cannot see, so it
 * makes "anything new since the watermark?" a parallel plan.  When there is nothing new,
 * starting the workers is all that the query does, and each may have to load this
 * library.  One descent of the index tells.
 *
 * No result depends on the answer: a Gather without workers runs its plan itself.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_am.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "node/scan/workers.h"

/* Do the keys select one run of entries?  They are in the order of their columns. */
static bool
is_contiguous(const RfIndexRange *range)
{
	AttrNumber last_equal = 0;

	for (ScanKey key = range->keys; key < range->keys + range->nkeys; key++)
	{
		if ((key->sk_flags & (SK_ROW_HEADER | SK_SEARCHARRAY)) != 0 ||
			key->sk_attno > last_equal + 1)
			return false;
		if (key->sk_strategy == BTEqualStrategyNumber)
			last_equal = key->sk_attno;
	}
	return true;
}

/*
 * The scan may never run, so its comparisons must not fail, and its bounds must be among
 * what the Gather evaluates for its workers anyway.
 */
static bool
cannot_fail(const RfIndexRange *range, const Bitmapset *sent_params)
{
	for (ScanKey key = range->keys; key < range->keys + range->nkeys; key++)
		if (OidIsValid(key->sk_func.fn_oid) && !get_func_leakproof(key->sk_func.fn_oid))
			return false;

	for (int i = 0; i < range->nruntime_keys; i++)
	{
		const Param *param = (Param *) range->runtime_keys[i].key_expr->expr;

		if (!IsA(param, Param) || (param->paramkind != PARAM_EXTERN &&
								   !bms_is_member(param->paramid, sent_params)))
			return false;
	}
	return true;
}

/*
 * The node is all that a Gather's processes share.  Returns NULL unless one descent can
 * show that it has no rows; in a serializable transaction that would take predicate
 * locks.
 */
RfIndexRange *
rf_shared_range(PlanState *node, const Bitmapset *sent_params)
{
	RfIndexRange range;

	/* Under a plain EXPLAIN the index is not open. */
	if (!rf_describe_index_scan(node, &range) || range.index == NULL ||
		range.index->rd_rel->relam != BTREE_AM_OID || !is_contiguous(&range) ||
		!cannot_fail(&range, sent_params) || IsolationIsSerializable())
		return NULL;
	return memcpy(palloc(sizeof(range)), &range, sizeof(range));
}

/* Must be called before each launch, while the plan's shared memory is being set up. */
void
rf_choose_workers(const RfScanState *state, ParallelContext *context)
{
	if (state->shared_range != NULL)
		ReinitializeParallelWorkers(
			context,
			rf_index_range_has_entries(state->shared_range) ? context->nworkers : 0);
}

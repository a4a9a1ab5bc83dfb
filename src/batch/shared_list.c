/*
 * shared_list.c
 *	  Binding a long list once for all the scans of a query.
 *
 * Each partition has its own copy of a condition, and may have too few rows to repay a
 * set.  So the test for an argument's first value is kept until the query ends.
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "utils/array.h"
#include "utils/datum.h"

#include "batch/bind.h"
#include "batch/shared_list.h"

#define FEWEST_ELEMENTS 64

typedef struct SharedList
{
	dlist_node node;
	MemoryContextCallback forgetter;
	const EState *estate;
	RfCondition leaf;
	Datum array;
} SharedList;

/* Of all the queries that are running */
static dlist_head lists = DLIST_STATIC_INIT(lists);

static void
forget(void *list)
{
	dlist_delete(&((SharedList *) list)->node);
}

static const SharedList *
find(const RfCondition *leaf, const EState *estate)
{
	dlist_iter iter;

	dlist_foreach(iter, &lists)
	{
		const SharedList *list = dlist_container(SharedList, node, iter.cur);

		if (list->estate == estate && list->leaf.opno == leaf->opno &&
			list->leaf.is_negated == leaf->is_negated &&
			equal(list->leaf.argument, leaf->argument))
			return list;
	}
	return NULL;
}

static const SharedList *
add(const RfCondition *leaf, Datum array, EState *estate)
{
	MemoryContext old = MemoryContextSwitchTo(estate->es_query_cxt);
	SharedList *list = palloc(sizeof(SharedList));

	*list = (SharedList){.forgetter = {forget, list},
						 .estate = estate,
						 .leaf = *leaf,
						 .array = datumCopy(array, false, -1)};
	list->leaf.test = rf_bind_test(leaf, list->array, false);
	dlist_push_head(&lists, &list->node);
	MemoryContextRegisterResetCallback(estate->es_query_cxt, &list->forgetter);
	MemoryContextSwitchTo(old);
	return list;
}

/*
 * The test for a leaf whose argument has this value, which is not NULL.  Returns NULL if
 * the scan must make its own.  May leave garbage in the current memory context.
 */
const RfTest *
rf_shared_list_test(const RfCondition *leaf, Datum value, EState *estate)
{
	const SharedList *list;
	ArrayType *array;

	if (leaf->kind != RF_CONDITION_IN ||
		rf_rank_needs_zone(leaf->column_type, leaf->argument_type))
		return NULL;
	array = DatumGetArrayTypeP(value);
	if (ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) < FEWEST_ELEMENTS)
		return NULL;
	list = find(leaf, estate);
	if (list == NULL)
		list = add(leaf, PointerGetDatum(array), estate);
	return datumIsEqual(list->array, PointerGetDatum(array), false, -1) ?
			   &list->leaf.test :
			   NULL;
}

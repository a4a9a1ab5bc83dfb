/*
 * registry.c
 *	  Where a filter's builder and its users meet.
 *
 * Queries nest and cursors interleave, so there is no global state: a filter is found
 * through PARAM_EXEC slots, as a CTE is.  Its images are ordinary bytea parameters, which
 * a Gather sends to its workers.
 *
 * EvalPlanQual runs a second copy of the plan on a copy of those slots.  Its nodes must
 * not come here.
 */
#include "postgres.h"

#include "base/internals/executor_state.h"
#include "runtime/registry.h"
#include "spec/spec.h"

/* The entry of the filter with this first parameter; it is made if it is new. */
RfEntry *
rf_registry_entry(EState *estate, int param)
{
	ParamExecData *params = &estate->es_param_exec_vals[param];
	RfEntry *entry = (RfEntry *) DatumGetPointer(params[RF_PARAM_ENTRY].value);

	Assert(estate->es_epq_active == NULL);

	if (entry == NULL)
	{
		entry = MemoryContextAllocZero(estate->es_query_cxt, sizeof(RfEntry));
		entry->params = params;
		entry->context = estate->es_query_cxt;
		entry->generation = 1;

		params[RF_PARAM_ENTRY].value = PointerGetDatum(entry);
	}
	return entry;
}

static void
set_image(RfEntry *entry, RfFilterParam which, bytea *image)
{
	entry->params[which].value = PointerGetDatum(image);
	entry->params[which].isnull = image == NULL;
}

static const bytea *
get_image(const RfEntry *entry, RfFilterParam which)
{
	const ParamExecData *param = &entry->params[which];

	return param->isnull ? NULL : (const bytea *) DatumGetPointer(param->value);
}

/* Either image may be NULL. */
void
rf_registry_publish(RfEntry *entry, bytea *image, bytea *keylist)
{
	Assert(image == NULL || !entry->is_open);
	set_image(entry, RF_PARAM_IMAGE, image);
	set_image(entry, RF_PARAM_KEYLIST, keylist);
	entry->generation++;
}

/* Publishes a finished set, with a key list if it has a column for one. */
void
rf_registry_publish_ranges(RfEntry *entry, const RfRangeSet *set,
						   const RfKeyListColumn *column)
{
	MemoryContext old = MemoryContextSwitchTo(entry->context);
	RfFilter filter;

	rf_registry_publish(entry, rf_filter_of_ranges(set, &filter),
						column != NULL ? rf_keylist_of_ranges(column, set) : NULL);
	MemoryContextSwitchTo(old);
}

/*
 * Narrows a min/max filter under the probes that have it, or publishes one.  Its image
 * says nothing, so this serves the process alone.  The column is for a key list, or NULL.
 */
void
rf_registry_tighten(RfEntry *entry, RfCodeRange range, const RfKeyListColumn *column)
{
	if (get_image(entry, RF_PARAM_IMAGE) == NULL)
	{
		MemoryContext old = MemoryContextSwitchTo(entry->context);

		entry->filter = RF_PASS_ALL;
		rf_registry_publish(entry, rf_filter_make_image(&entry->filter), NULL);
		entry->is_open = get_image(entry, RF_PARAM_IMAGE) != NULL;
		MemoryContextSwitchTo(old);
	}
	if (column != NULL)
		range = rf_range_intersect(range, rf_encoding_range(column->key.encoding));
	entry->filter.min = range.min;
	entry->filter.max = range.max;
	entry->bounded_column = column;
	entry->keys = NULL;
}

/* After this, the entry's memory context may be reset. */
void
rf_registry_withdraw(RfEntry *entry)
{
	rf_registry_publish(entry, NULL, NULL);
	entry->is_open = false;
	entry->filter = RF_PASS_ALL;
	entry->bounded_column = NULL;
	entry->keys = NULL;
	entry->columns = NULL;
	entry->prunings = NIL;
}

/*
 * Is the published filter that of a hash table which is gone?  A hash join that is
 * rescanned discards its table at once, but may fetch an outer row before it rescans its
 * builder.
 */
bool
rf_registry_is_stale(const RfEntry *entry)
{
	return get_image(entry, RF_PARAM_IMAGE) != NULL && entry->hash_join != NULL &&
		   !rf_hash_join_has_table(entry->hash_join);
}

/* The finished filter, or NULL if every row must pass. */
const RfFilter *
rf_registry_peek(RfEntry *entry)
{
	if (get_image(entry, RF_PARAM_IMAGE) == NULL || rf_registry_is_stale(entry))
		return NULL;

	if (!entry->is_open)
		rf_filter_open_local_image(&entry->filter, get_image(entry, RF_PARAM_IMAGE));
	entry->is_open = true;
	return &entry->filter;
}

/* The same, but asks the builder for a filter that is missing. */
const RfFilter *
rf_registry_filter(RfEntry *entry, RfDemand demand)
{
	if (get_image(entry, RF_PARAM_IMAGE) == NULL && entry->provide != NULL)
		entry->provide(entry->build_node, demand);
	return rf_registry_peek(entry);
}

/* What was worked out from a looser bound is still true, but says less. */
static void
list_bound(RfEntry *entry)
{
	RfCodeRange range = {entry->filter.min, entry->filter.max};

	set_image(entry, RF_PARAM_KEYLIST,
			  rf_keylist_of_ranges(entry->bounded_column,
								   &(RfRangeSet){.count = 1, .ranges = &range}));
	list_free_deep(entry->prunings);
	entry->prunings = NIL;
}

/* The key list of a filter that rf_registry_filter() has returned, or NULL. */
const RfKeyList *
rf_registry_keys(RfEntry *entry)
{
	MemoryContext old;

	if (entry->keys != NULL)
		return entry->keys;
	old = MemoryContextSwitchTo(entry->context);
	if (entry->bounded_column != NULL)
		list_bound(entry);
	if (get_image(entry, RF_PARAM_KEYLIST) != NULL)
		entry->keys = rf_keylist_open(get_image(entry, RF_PARAM_KEYLIST));
	MemoryContextSwitchTo(old);
	return entry->keys;
}

/* That list in the form that another process can open. */
const bytea *
rf_registry_list_image(const RfEntry *entry)
{
	return get_image(entry, RF_PARAM_KEYLIST);
}

/* A column of that list, which is sorted only once for all the scans that look it up. */
const Datum *
rf_registry_column(RfEntry *entry, int column, int *nvalues)
{
	MemoryContext old = MemoryContextSwitchTo(entry->context);
	RfKeyColumn *sorted;

	Assert(entry->keys != NULL && column < entry->keys->ncolumns);
	if (entry->columns == NULL)
		entry->columns = palloc0(sizeof(RfKeyColumn) * entry->keys->ncolumns);
	sorted = &entry->columns[column];
	if (sorted->values == NULL)
		sorted->values = rf_keylist_column(entry->keys, column, &sorted->count);
	MemoryContextSwitchTo(old);

	*nvalues = sorted->count;
	return sorted->values;
}

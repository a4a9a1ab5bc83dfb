/*
 * index_keys.c
 *	  Making a filter's keys a condition of one of PostgreSQL's index scans.
 *
 * A plan that wants a table in a b-tree's order reads all of the index, and with it the
 * table at random.  Given "first column = ANY (keys)", the scan returns those keys' rows
 * in the same order, and steps over the others.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/array.h"

#include "base/internals/index_scan.h"
#include "skip/index_keys.h"
#include "skip/lookup.h"

/* The probe with the fewest keys, of those that are worth looking up; or NULL. */
static RfProbe *
best_probe(RfProbe *probes, int nprobes)
{
	RfProbe *best = NULL;

	/* Such a transaction would take other predicate locks than planned. */
	for (RfProbe *probe = probes; probe < probes + nprobes && !IsolationIsSerializable();
		 probe++)
	{
		const RfKeyList *list = probe->filter != NULL && probe->use->most_index_keys > 0 ?
									rf_registry_keys(probe->entry) :
									NULL;

		if (list != NULL && list->complete &&
			list->nrows <= probe->use->most_index_keys &&
			(best == NULL || list->nrows < best->entry->keys->nrows))
			best = probe;
	}
	return best;
}

/* The array must outlast the filter, as the scan is rescanned before we hear of that. */
static void
add_key(RfIndexKeys *state, PlanState *scan, RfProbe *probe)
{
	RfIndexRange range = {0};
	RfLookup lookup = {probe, probe->entry->keys,
					   ((RfIndexSpec *) linitial(probe->use->indexes))->column};
	const RfKeyListColumn *column = &lookup.list->columns[lookup.column];
	ScanKeyData key;
	const Datum *values;
	int count;
	int16 length;
	bool by_value;
	char alignment;

	(void) rf_describe_index_scan(scan, &range);
	lookup.index = range.index;
	if (range.index == NULL || !rf_lookup_scan_key(&lookup, BTEqualStrategyNumber, &key))
		return;

	values = rf_registry_column(probe->entry, lookup.column, &count);
	get_typlenbyvalalign(column->key.type, &length, &by_value, &alignment);
	key.sk_flags = SK_SEARCHARRAY;
	key.sk_argument =
		PointerGetDatum(construct_array(unconstify(Datum *, values), count,
										column->key.type, length, by_value, alignment));

	state->key = rf_prepend_index_key(scan, state->key);
	*state->key = key;
	state->probe = probe;
	state->generation = probe->entry->generation;
	probe->index = RelationGetRelid(range.index);
}

/*
 * To be called, in the query's memory context, whenever the node below a filter is about
 * to start.  It may be of any kind; the planner has said which uses can do this.
 */
void
rf_choose_index_keys(RfIndexKeys *state, PlanState *scan, RfProbe *probes, int nprobes)
{
	RfProbe *probe = best_probe(probes, nprobes);

	if (probe == state->probe &&
		(probe == NULL || probe->entry->generation == state->generation))
		return;
	if (state->probe != NULL)
	{
		rf_remove_index_key(scan);
		pfree(DatumGetPointer(state->key->sk_argument));
		state->probe = NULL;
	}
	if (probe != NULL)
		add_key(state, scan, probe);
}

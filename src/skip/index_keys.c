/*
 * index_keys.c
 *	  Making a filter's keys a condition of one of PostgreSQL's index scans.
 *
 * A plan that wants a table in a b-tree's order reads all of the index, and with it the
 * table at random.  Given "first column = ANY (keys)", the scan returns those keys' rows
 * in the same order, and steps over the others.
 *
 * If the keys come when the scan is under way, it goes on to a row that has none of them,
 * and starts again with those that lie ahead.  Ranges and parallel scans are left to
 * index_walk.c.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "utils/array.h"

#include "base/internals/index_scan.h"
#include "skip/index_keys.h"
#include "skip/lookup.h"

/* The probe with the fewest keys, of those that are worth looking up; or NULL. */
static RfProbe *
best_probe(RfProbe *probes, int nprobes)
{
	RfProbe *best = NULL;

	for (RfProbe *probe = probes; probe < probes + nprobes; probe++)
	{
		const RfKeyList *list = rf_keys_for_index_scan(probe);

		if (list != NULL && list->complete &&
			list->nrows <= probe->use->most_index_keys &&
			(best == NULL || list->nrows < best->entry->keys->nrows))
			best = probe;
	}
	return best;
}

/* The array must outlast the filter, as the scan is rescanned before we hear of that. */
static void
add_key(RfIndexKeys *state, PlanState *scan, const RfLookup *lookup, const Datum *values,
		int count)
{
	Oid type = lookup->list->columns[lookup->column].key.type;
	ScanKeyData key;
	int16 length;
	bool by_value;
	char alignment;

	if (!rf_lookup_scan_key(lookup, BTEqualStrategyNumber, &key))
		return;
	get_typlenbyvalalign(type, &length, &by_value, &alignment);
	key.sk_flags = SK_SEARCHARRAY;
	key.sk_argument = PointerGetDatum(construct_array(unconstify(Datum *, values), count,
													  type, length, by_value, alignment));

	state->key = rf_set_extra_keys(scan, &state->extra, 1);
	*state->key = key;
	state->probe = lookup->probe;
	lookup->probe->index = RelationGetRelid(lookup->index);
}

/* Leaves the scan as PostgreSQL made it. */
void
rf_drop_index_keys(RfIndexKeys *state, PlanState *scan)
{
	(void) rf_set_extra_keys(scan, &state->extra, 0);
	if (state->probe != NULL)
		pfree(DatumGetPointer(state->key->sk_argument));
	state->probe = NULL;
	state->walk.keys = NULL;
}

/*
 * To be called, in the query's memory context, whenever the node below a filter is about
 * to start.  It may be of any kind; the planner has said which uses can do this.  Returns
 * false if it has nothing to read.
 */
bool
rf_choose_index_keys(RfIndexKeys *state, PlanState *scan, RfProbe *probes, int nprobes)
{
	RfProbe *probe = scan->plan->parallel_aware ? NULL : best_probe(probes, nprobes);
	RfLookup lookup;
	const Datum *values;
	int count;

	state->is_late = false;
	if (probe != NULL && probe == state->probe &&
		probe->entry->generation == state->generation)
		return true;

	rf_drop_index_keys(state, scan);
	if (probe == NULL)
		return state->is_marked ||
			   !rf_begin_index_walk(&state->walk, scan, &state->extra, probes, nprobes) ||
			   rf_walk_on(&state->walk, scan);

	if (rf_describe_lookup(scan, probe, probe->entry->keys, &lookup))
	{
		values = rf_registry_column(probe->entry, lookup.column, &count);
		add_key(state, scan, &lookup, values, count);
		state->generation = probe->entry->generation;
	}
	return true;
}

/* Is told that a filter has arrived since then. */
void
rf_note_late_keys(RfIndexKeys *state, const PlanState *scan, const RfProbe *probe)
{
	state->is_late |= probe->use->most_index_keys > 0 && state->extra.count == 0 &&
					  !state->is_marked && !scan->plan->parallel_aware;
	state->rows_to_wait = 0;
}

/*
 * Keeps the values that the scan has yet to come to, from a row that has this one.
 * Returns how many they are, or -1 if the row's own is among them or the order is
 * unknown.
 */
static int
keep_those_ahead(const PlanState *scan, const RfLookup *lookup, Datum here, Datum *values,
				 int count)
{
	Relation index = lookup->index;
	Oid compare =
		get_opfamily_proc(index->rd_opfamily[0], index->rd_opcintype[0],
						  lookup->list->columns[lookup->column].key.type, BTORDER_PROC);
	bool ascends = rf_index_scan_ascends(scan, index);
	FmgrInfo function;
	int kept = 0;

	if (!OidIsValid(compare))
		return -1;
	fmgr_info(compare, &function);
	for (int i = 0; i < count; i++)
	{
		int order = DatumGetInt32(
			FunctionCall2Coll(&function, index->rd_indcollation[0], here, values[i]));

		if (order == 0)
			return -1;
		if ((order < 0) == ascends)
			values[kept++] = values[i];
	}
	return kept;
}

/* To be called, while is_late is set, with each row that is removed.  It may not last. */
void
rf_catch_up_index_keys(RfIndexKeys *state, PlanState *scan, RfProbe *probes, int nprobes,
					   TupleTableSlot *slot)
{
	RfProbe *probe;
	RfLookup lookup;
	const Var *column;
	Datum here;
	bool isnull;
	Datum *values;
	int count;

	if (--state->rows_to_wait > 0)
		return;
	probe = best_probe(probes, nprobes);
	state->is_late = probe != NULL &&
					 rf_describe_lookup(scan, probe, probe->entry->keys, &lookup) &&
					 IsA(probe->use->columns[lookup.column].expr, Var);
	if (!state->is_late)
		return;
	column = (const Var *) probe->use->columns[lookup.column].expr;
	here = slot_getattr(slot, column->varattno, &isnull);
	state->rows_to_wait = lookup.list->nrows;
	if (isnull)
		return;

	values = rf_keylist_column(lookup.list, lookup.column, &count);
	count = keep_those_ahead(scan, &lookup, here, values, count);
	if (count >= 0)
	{
		add_key(state, scan, &lookup, values, count);
		state->generation = 0;
		state->is_late = false;
	}
	pfree(values);
}

/*
 * index_keys.c
 *	  Making a filter's keys a condition of one of PostgreSQL's index scans.
 *
 * A plan that wants a table in a b-tree's order reads all of the index, and with it the
 * table at random.  Given "first column = ANY (keys)", the scan returns those keys' rows
 * in the same order, and steps over the others.
 *
 * If the keys come when the scan is under way, it goes on to a row that has none of them,
 * and starts again with those that lie ahead.
 */
#include "postgres.h"

#include "access/nbtree.h"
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

/* Returns false if the scan has not opened its index. */
static bool
describe_lookup(PlanState *scan, RfProbe *probe, RfLookup *lookup)
{
	RfIndexRange range = {0};

	(void) rf_describe_index_scan(scan, &range);
	*lookup =
		(RfLookup){probe, probe->entry->keys,
				   ((RfIndexSpec *) linitial(probe->use->indexes))->column, range.index};
	return range.index != NULL;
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

	state->key = rf_prepend_index_key(scan, state->key);
	*state->key = key;
	state->probe = lookup->probe;
	lookup->probe->index = RelationGetRelid(lookup->index);
}

/*
 * To be called, in the query's memory context, whenever the node below a filter is about
 * to start.  It may be of any kind; the planner has said which uses can do this.
 */
void
rf_choose_index_keys(RfIndexKeys *state, PlanState *scan, RfProbe *probes, int nprobes)
{
	RfProbe *probe = best_probe(probes, nprobes);
	RfLookup lookup;
	const Datum *values;
	int count;

	state->is_late = false;
	if (probe == state->probe &&
		(probe == NULL || probe->entry->generation == state->generation))
		return;
	if (state->probe != NULL)
	{
		rf_remove_index_key(scan);
		pfree(DatumGetPointer(state->key->sk_argument));
		state->probe = NULL;
	}
	if (probe == NULL || !describe_lookup(scan, probe, &lookup))
		return;
	values = rf_registry_column(probe->entry, lookup.column, &count);
	add_key(state, scan, &lookup, values, count);
	state->generation = probe->entry->generation;
}

/* Is told that a filter has arrived since then. */
void
rf_note_late_keys(RfIndexKeys *state, const RfProbe *probe)
{
	state->is_late |=
		probe->use->most_index_keys > 0 && state->probe == NULL && !state->is_marked;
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
	ScanDirection direction = IsA(scan, IndexScanState) ?
								  ((IndexScan *) scan->plan)->indexorderdir :
								  ((IndexOnlyScan *) scan->plan)->indexorderdir;
	bool ascends = ScanDirectionIsBackward(direction) ==
				   ((index->rd_indoption[0] & INDOPTION_DESC) != 0);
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
	state->is_late = probe != NULL && describe_lookup(scan, probe, &lookup) &&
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

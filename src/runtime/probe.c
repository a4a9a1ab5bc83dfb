/*
 * probe.c
 *	  One filter at work in one place.
 *
 * A probe tests whole batches if its key is made of formulas, and may see rows that the
 * scan's quals reject.  Any other tests one slot at a time.  A row that it removes has a
 * key that the join's other input lacks, or a NULL: every operator that a filter is built
 * for is strict.
 */
#include "postgres.h"

#include "base/costs.h"
#include "batch/formula.h"
#include "batch/slot_source.h"
#include "runtime/preimage.h"
#include "runtime/probe.h"

/* A filter that is larger does not stay in the processor's cache. */
#define CACHED_SIZE (1024 * 1024)

typedef struct RfKeyFormulas
{
	double reading_cost;
	AttrNumber integer_column; /* if that is all that is tested, and the source can */
	RfFormula *columns[RF_MAX_COLUMNS];
} RfKeyFormulas;

/* Sets up a probe that has no filter yet. */
void
rf_probe_init(RfProbe *probe, const RfUseSpec *use, EState *estate)
{
	*probe = (RfProbe){.step = {.is_filter = true,
								.is_required = use->is_guard,
								.saving_above = (float) use->saving},
					   .use = use,
					   .published = rf_registry_entry(estate, use->param)};
	probe->entry = probe->published;
	if (use->function != NULL)
		probe->preimage = rf_preimage_for(probe->published, use, &probe->entry);
	if (use->alternative != NULL)
	{
		probe->alternative = palloc(sizeof(RfProbe));
		rf_probe_init(probe->alternative, use->alternative, estate);
	}
}

/*
 * Gives a probe its filter, or NULL if that or an alternative is missing.  With a demand,
 * the builders are asked for theirs.
 */
void
rf_probe_fetch(RfProbe *probe, const RfDemand *demand)
{
	probe->filter = demand != NULL ? rf_registry_filter(probe->published, *demand) :
									 rf_registry_peek(probe->published);
	if (probe->filter != NULL && probe->preimage != NULL)
		probe->filter = rf_preimage_filter(probe->preimage);
	if (probe->filter == NULL || probe->alternative == NULL)
		return;
	rf_probe_fetch(probe->alternative, demand);
	if (probe->alternative->filter == NULL)
		probe->filter = NULL;
}

/* Asks the builders for a probe's filters, which are for other processes. */
void
rf_probe_request(const RfProbe *probe)
{
	while (probe != NULL && rf_registry_filter(probe->published, RF_SOME_DEMAND) != NULL)
		probe = probe->alternative;
}

/* Of encoding a key and testing its code. */
static double
test_cost(const RfProbe *probe)
{
	return probe->use->key_cost +
		   (probe->filter->kind == RF_FILTER_BLOOM ? RF_BLOOM_COST : 0) +
		   (probe->filter->kind == RF_FILTER_RANGES ? RF_RANGES_COST : 0) +
		   (probe->filter->size > CACHED_SIZE ? RF_LARGE_FILTER_COST : 0);
}

/* Readies a probe that has just got its filter for rf_probe_passes(). */
void
rf_probe_prepare_for_slots(RfProbe *probe, ExprContext *econtext)
{
	const RfUseSpec *use = probe->use;

	if (use->may_overflow || use->passes_null || use->alternative != NULL)
	{
		if (probe->slot_source == NULL)
			probe->slot_source = rf_slot_source_create();
		probe->slot_key.econtext = econtext;
		rf_probe_prepare_for_batches(probe, probe->slot_source);
		return;
	}
	if (probe->slot_key.columns == NULL)
		rf_slot_key_init(&probe->slot_key, use->columns, use->ncolumns, econtext);
	probe->step.cost = (float) (RF_SLOT_TEST_COST + test_cost(probe));
}

static RfKeyFormulas *
prepare_formulas(const RfUseSpec *use, RfBatchSource *source)
{
	RfKeyFormulas *formulas = palloc0(sizeof(RfKeyFormulas));

	for (int i = 0; i < use->ncolumns; i++)
	{
		formulas->columns[i] =
			rf_recognize_formula(use->columns[i].expr, &use->columns[i].key);
		if (formulas->columns[i] == NULL)
			elog(ERROR, "the key of runtime filter %d is no formula", use->number);
		formulas->reading_cost += rf_formula_prepare(formulas->columns[i], source);
	}
	if (use->ncolumns == 1 && IsA(use->columns[0].expr, Var) &&
		rf_encoding_is_integer(use->columns[0].key.encoding) &&
		use->alternative == NULL && !use->passes_null &&
		source->methods->keep_in_bitmap != NULL)
		formulas->integer_column = ((Var *) use->columns[0].expr)->varattno;
	return formulas;
}

/* The same for rf_probe_narrow().  Its key must be made of the source's columns. */
void
rf_probe_prepare_for_batches(RfProbe *probe, RfBatchSource *source)
{
	if (probe->formulas == NULL)
		probe->formulas = prepare_formulas(probe->use, source);
	probe->step.cost = (float) (probe->formulas->reading_cost + test_cost(probe));

	/* Whoever reads a row from its slot has to find the key too. */
	probe->step.saving = (float) (RF_STORE_COST + probe->formulas->reading_cost);

	/* The quals would reject the same rows, but at this cost. */
	if (probe->use->arguments != NIL)
		probe->step.saving += (float) probe->use->saving;

	if (probe->alternative == NULL)
		return;
	rf_probe_prepare_for_batches(probe->alternative, source);
	probe->step.cost += probe->alternative->step.cost;
}

/* Gets the codes of the selected rows' keys.  One is NULL if any of its columns is. */
static void
compute_key(const RfProbe *probe, RfComputation *computation, RfVector *key)
{
	RfVector more;

	rf_formula_compute(probe->formulas->columns[0], computation, key);
	for (int i = 1; i < probe->use->ncolumns; i++)
	{
		rf_formula_compute(probe->formulas->columns[i], computation, &more);
		for (int row = 0; row < more.count; row++)
			key->values[row] = rf_combine_codes(key->values[row], more.values[row]);
		rf_mask_unite(&key->nulls, &more.nulls, more.count);
		key->has_nulls |= more.has_nulls;
	}
}

/* Adds to a mask the entries of a key that pass the probe's own filter. */
static void
mark_passing(const RfProbe *probe, RfVector *key, RfMask *passing)
{
	uint16 entries[RF_BATCH_ROWS];
	int count;

	for (int i = 0; i < key->count; i++)
		entries[i] = (uint16) i;
	count = rf_filter_select(probe->filter, key->values, entries, key->count, key->pacer);
	for (int i = 0; i < count; i++)
		rf_mask_add(passing, entries[i], !rf_mask_has(&key->nulls, entries[i]));
	if (probe->use->passes_null)
		rf_mask_unite(passing, &key->nulls, key->count);
}

/* Takes the entries in a mask out of the selection, and out of their codes. */
static void
drop_entries(RfBatchSource *source, int64 *codes, const RfMask *dropped)
{
	int kept = 0;

	for (int i = 0, count = source->nselected; i < count; i++)
	{
		codes[kept] = codes[i];
		source->selection[kept] = source->selection[i];
		kept += !rf_mask_has(dropped, i);
	}
	source->nselected = kept;
}

/*
 * Narrows a selection, which is not empty, to the rows that may pass the filter.  May
 * leave garbage in the current memory context.
 */
void
rf_probe_narrow(RfProbe *probe, RfBatchSource *source)
{
	RfComputation computation;
	RfVector key;
	RfMask passing;

	Assert(probe->filter != NULL && source->nselected > 0);
	if (probe->formulas->integer_column > 0 && probe->filter->kind == RF_FILTER_EXACT &&
		source->methods->keep_in_bitmap(source, probe->formulas->integer_column,
										rf_filter_bitmap(probe->filter)))
		return;

	/* Another join may well remove a row before its toasted key is ever read. */
	computation.source = source;
	computation.skips_toasted = probe->step.may_pause;
	computation.has_doubts = false;
	compute_key(probe, &computation, &key);

	if (likely(!computation.has_doubts && probe->alternative == NULL &&
			   !(key.has_nulls && probe->use->passes_null)))
	{
		if (key.has_nulls)
			drop_entries(source, key.values, &key.nulls);
		source->nselected = rf_filter_select(probe->filter, key.values, source->selection,
											 source->nselected, key.pacer);
		return;
	}

	passing = (RfMask){0};
	mark_passing(probe, &key, &passing);
	while ((probe = probe->alternative) != NULL)
	{
		compute_key(probe, &computation, &key);
		mark_passing(probe, &key, &passing);
	}
	if (computation.has_doubts)
		rf_mask_unite(&passing, &computation.doubts, source->nselected);
	rf_batch_keep(source, &passing);
}

/* rf_probe_passes() for a probe that has a slot source. */
bool
rf_probe_passes_formulas(RfProbe *probe, TupleTableSlot *slot)
{
	MemoryContext old =
		MemoryContextSwitchTo(probe->slot_key.econtext->ecxt_per_tuple_memory);

	rf_slot_source_select(probe->slot_source, slot);
	rf_probe_narrow(probe, probe->slot_source);
	MemoryContextSwitchTo(old);
	return probe->slot_source->nselected > 0;
}

/* A number, never zero, that changes whenever one of the filters does. */
uint64
rf_probe_generations(const RfProbe *probes, int nprobes)
{
	uint64 sum = 1;

	for (int i = 0; i < nprobes; i++)
		sum += probes[i].published->generation;
	return sum;
}

/*
 * May rows be left out because their key is not listed?  Below a guard, that must mean
 * the same as failing the filter.  Its alternatives are for the caller to see to.
 */
bool
rf_probe_may_use_keys(const RfProbe *probe)
{
	const RfUseSpec *use = probe->use;

	return probe->filter != NULL &&
		   (!use->guarded ||
			(probe->filter->kind == RF_FILTER_EXACT && use->ncolumns == 1 &&
			 rf_encoding_is_integer(use->columns[0].key.encoding)));
}

/* Adds what a node has done, and what only its probes know, to the table's statistics. */
void
rf_report_probes(Oid table, const RfProbe *probes, int nprobes, const RfTally *tally)
{
	RfTally total = *tally;

	if (tally->scans == 0 || !OidIsValid(table))
		return;
	for (const RfProbe *probe = probes; probe < probes + nprobes; probe++)
	{
		total.filters_paused += probe->step.has_paused;
		total.filters_degraded += probe->published->is_degraded;
	}
	rf_stats_add(table, &total);
}

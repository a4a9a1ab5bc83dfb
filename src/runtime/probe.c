/*
 * probe.c
 *	  One filter at work in one place.
 *
 * A probe tests whole batches if its key is made of a table's plain columns, and may see
 * rows that the scan's quals reject.  Any other tests one slot at a time.  A row that it
 * removes has a key that the join's other input lacks, or a NULL: every operator that a
 * filter is built for is strict.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "base/costs.h"
#include "runtime/probe.h"

/* A filter that is larger does not stay in the processor's cache. */
#define CACHED_SIZE (1024 * 1024)

typedef struct KeyColumn
{
	AttrNumber number;
	bool is_varlena;
	RfEncoder encoder;
} KeyColumn;

typedef struct RfKeyVectors
{
	double reading_cost;
	KeyColumn columns[RF_MAX_COLUMNS];
} RfKeyVectors;

/* Sets up a probe that has no filter yet. */
void
rf_probe_init(RfProbe *probe, const RfUseSpec *use, EState *estate)
{
	*probe = (RfProbe){.step = {.is_filter = true,
								.is_required = use->is_guard,
								.saving_above = (float) use->saving},
					   .use = use,
					   .entry = rf_registry_entry(estate, use->param)};
}

/* Of encoding a key and testing its code. */
static double
test_cost(const RfProbe *probe)
{
	return probe->use->key_cost +
		   (probe->filter->kind == RF_FILTER_BLOOM ? RF_BLOOM_COST : 0) +
		   (probe->filter->size > CACHED_SIZE ? RF_LARGE_FILTER_COST : 0);
}

/* Readies a probe that has just got its filter for rf_probe_passes(). */
void
rf_probe_prepare_for_slots(RfProbe *probe, ExprContext *econtext)
{
	const RfUseSpec *use = probe->use;

	if (probe->slot_key.columns == NULL)
		rf_slot_key_init(&probe->slot_key, use->columns, use->ncolumns, econtext);
	probe->step.cost = (float) (RF_SLOT_TEST_COST + test_cost(probe));
}

static RfKeyVectors *
prepare_vectors(const RfUseSpec *use, RfBatchSource *source)
{
	RfKeyVectors *vectors = palloc0(sizeof(RfKeyVectors));

	for (int i = 0; i < use->ncolumns; i++)
	{
		const Var *var = castNode(Var, use->columns[i].expr);
		KeyColumn *column = &vectors->columns[i];

		column->number = var->varattno;
		column->is_varlena = !rf_encoding_is_integer(use->columns[i].key.encoding) &&
							 get_typlen(var->vartype) == -1;
		rf_encoder_init(&column->encoder, &use->columns[i].key);
		vectors->reading_cost += source->methods->prepare_column(source, var->varattno);
	}
	return vectors;
}

/* The same for rf_probe_narrow().  Its key must be made of the source's columns. */
void
rf_probe_prepare_for_batches(RfProbe *probe, RfBatchSource *source)
{
	if (probe->vectors == NULL)
		probe->vectors = prepare_vectors(probe->use, source);
	probe->step.cost = (float) (probe->vectors->reading_cost + test_cost(probe));

	/* Whoever reads a row from its slot has to find the key too. */
	probe->step.saving = (float) (RF_STORE_COST + probe->vectors->reading_cost);
}

/*
 * Reads the codes of one column.  Returns false if a value would have to be fetched or
 * decompressed, and the probe may leave that to the join: another join may well remove
 * the row before its key is ever read.
 */
static bool
read_codes(const RfProbe *probe, const KeyColumn *column, RfBatchSource *source,
		   RfVector *vector)
{
	bool skips_toasted = column->is_varlena && probe->step.may_pause;
	RfEncoding encoding = column->encoder.encoding;

	if (!rf_encoding_is_integer(encoding) && source->methods->read_codes != NULL &&
		source->methods->read_codes(source, column->number, encoding, vector))
		return true;
	source->methods->read_column(source, column->number, vector);
	if (vector->by_value && rf_encoding_is_integer(encoding))
		return true;

	for (int i = 0; i < vector->count; i++)
	{
		Datum value = rf_vector_datum(vector, i);

		if (vector->has_nulls && rf_mask_has(&vector->nulls, i))
			continue;
		if (skips_toasted && unlikely(rf_is_toasted(DatumGetPointer(value))))
			return false;
		vector->values[i] = rf_encode(&column->encoder, value);
	}
	return true;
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
	RfVector key;
	RfVector more;

	Assert(probe->filter != NULL && source->nselected > 0);
	for (int i = 0; i < probe->use->ncolumns && source->nselected > 0; i++)
	{
		RfVector *vector = i == 0 ? &key : &more;

		if (!read_codes(probe, &probe->vectors->columns[i], source, vector))
			return;
		for (int row = 0; i > 0 && row < more.count; row++)
			key.values[row] = rf_combine_codes(key.values[row], more.values[row]);
		if (vector->has_nulls)
			drop_entries(source, key.values, &vector->nulls);
	}
	source->nselected = rf_filter_select(probe->filter, key.values, source->selection,
										 source->nselected, key.pacer);
}

/* A number, never zero, that changes whenever one of the filters does. */
uint64
rf_probe_generations(const RfProbe *probes, int nprobes)
{
	uint64 sum = 1;

	for (int i = 0; i < nprobes; i++)
		sum += probes[i].entry->generation;
	return sum;
}

/*
 * May rows be left out because their key is not listed?  Below a guard, that must mean
 * the same as failing the filter.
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
		total.filters_degraded += probe->entry->is_degraded;
	}
	rf_stats_add(table, &total);
}

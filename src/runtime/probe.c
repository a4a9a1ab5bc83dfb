/*
 * probe.c
 *	  One filter at work in one place, and whether it earns its keep.
 *
 * A probe that removes too little is paused, for twice as long each time, and is then
 * sampled again, because data is often clustered.  The others run in the order of the
 * rows that they remove per unit of cost.  Costs are modelled, not timed: a clock would
 * cost more than the tests, and plans would not repeat.
 */
#include "postgres.h"

#include "runtime/probe.h"

/* Sampling then costs 3% of what it does to store every row, however dear the probe. */
#define LONGEST_PAUSE (32 * RF_SAMPLE_ROWS)

/* Rough nanoseconds per row */
#define COST_COLUMN 1.5f /* reading a column at a known offset */
#define COST_SKIP 2.0f	 /* skipping one on the way to any other */
#define COST_BYTES 5.0f	 /* hashing a short string for a qual */
#define COST_BLOOM 2.0f
#define COST_CACHE_MISS 6.0f
#define COST_SLOT 6.0f	 /* testing one row at a time */
#define COST_STORE 20.0f /* storing, deforming and projecting a tuple */

/* A filter that is larger does not stay in the processor's cache. */
#define CACHED_SIZE (1024 * 1024)

void
rf_probe_init(RfProbe *probe, const RfUseSpec *use, EState *estate)
{
	*probe = (RfProbe){.use = use,
					   .entry = rf_registry_entry(estate, use->param),
					   .next_pause = RF_SAMPLE_ROWS};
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

static int
key_columns(const RfProbe *probe)
{
	return probe->use != NULL ? probe->use->ncolumns : 1;
}

/* What it costs to get at the key's columns in a page.  Storing a row costs that too. */
static float
walking_cost(const RfProbe *probe)
{
	float cost = 0;

	for (int i = 0; i < key_columns(probe); i++)
		cost += COST_COLUMN + COST_SKIP * (float) (probe->page_columns[i].index -
												   probe->page_columns[i].nfixed);
	return cost;
}

static float
testing_cost(const RfProbeSet *set, const RfProbe *probe)
{
	float cost = set->reads_pages ? walking_cost(probe) : COST_SLOT;

	if (probe->use != NULL)
		cost += (float) probe->use->key_cost;
	else if (!rf_encoding_is_integer(probe->page_columns->encoder.encoding))
		cost += COST_BYTES;
	return cost + (probe->filter->kind == RF_FILTER_BLOOM ? COST_BLOOM : 0) +
		   (probe->filter->size > CACHED_SIZE ? COST_CACHE_MISS : 0);
}

/*
 * Adds a probe that has a filter.  What it has learnt in earlier scans still holds.
 *
 * A filter starts out ahead of the quals, unless it is much dearer than they are: what
 * comes behind a probe that removes nearly all rows never sees enough of them to move up.
 */
void
rf_probe_set_add(RfProbeSet *set, RfProbe *probe)
{
	int i = set->count++;

	probe->may_pause = probe->use == NULL || (set->adaptive && !probe->use->is_guard);
	probe->cost = testing_cost(set, probe);
	for (; i > 0 && probe->use != NULL && set->probes[i - 1]->use == NULL &&
		   (!set->adaptive || probe->cost <= 2 * set->probes[i - 1]->cost);
		 i--)
		set->probes[i] = set->probes[i - 1];
	set->probes[i] = probe;
}

/* What is saved by removing a row.  One that the quals would reject goes no further. */
static float
saving(const RfProbeSet *set, const RfProbe *probe)
{
	float rejected = (float) set->rows_rejected / (float) (set->rows_stored + 1);

	if (probe->use == NULL)
		return COST_STORE + probe->cost;
	if (!set->reads_pages)
		return (float) probe->use->saving;
	return COST_STORE + walking_cost(probe) + (1 - rejected) * (float) probe->use->saving;
}

/* Ends a sample. */
void
rf_probe_judge(RfProbeSet *set, RfProbe *probe)
{
	float removed = (float) probe->sample_removed / (float) probe->sampled;
	float yield = removed / probe->cost;
	int dearness = Max((int) (probe->cost / COST_STORE), 1);

	probe->sampled = probe->sample_removed = 0;
	probe->yield = probe->yield == 0 ? yield : (3 * probe->yield + yield) / 4;
	set->needs_sorting = set->adaptive && set->count > 1;

	if (!probe->may_pause || removed * saving(set, probe) >= probe->cost)
	{
		probe->next_pause = RF_SAMPLE_ROWS;
		return;
	}
	probe->tally.filters_paused = 1;
	probe->pause_left = probe->next_pause * dearness;
	probe->next_pause = Min(probe->next_pause * 2, LONGEST_PAUSE);
}

/*
 * Narrows the rows of a page by all the probes, and adds to the tally what the filters
 * among them have done.  A row that fails a filter has a key that the join's other input
 * lacks.  May leave garbage in the current memory context.
 */
void
rf_probe_set_select(RfProbeSet *set, RfPageRows *rows, RfTally *tally)
{
	int tested = 0;

	for (int i = 0; i < set->count && rows->count > 0; i++)
	{
		RfProbe *probe = set->probes[i];
		int before = rows->count;

		if (rf_probe_is_paused(probe, before))
			continue;
		rf_page_select(rows, probe->page_columns, key_columns(probe), probe->filter);
		rf_probe_count(set, probe, before, before - rows->count);
		if (probe->use == NULL)
			continue;
		tested = Max(tested, before);
		tally->rows_removed += before - rows->count;
	}
	if (set->needs_sorting)
		rf_probe_set_sort(set);
	tally->rows_tested += tested;
	set->rows_stored += rows->count;
}

/* One pass of a bubble sort is enough, as it is repeated all through the scan. */
void
rf_probe_set_sort(RfProbeSet *set)
{
	set->needs_sorting = false;
	for (int i = set->count - 1; i > 0; i--)
	{
		RfProbe *probe = set->probes[i];

		if (probe->yield > set->probes[i - 1]->yield)
		{
			set->probes[i] = set->probes[i - 1];
			set->probes[i - 1] = probe;
		}
	}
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
		total.filters_paused += probe->tally.filters_paused;
		total.filters_degraded += probe->entry->is_degraded;
	}
	rf_stats_add(table, &total);
}

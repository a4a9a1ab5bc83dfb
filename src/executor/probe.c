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

#include "executor/probe.h"

/* Sampling then costs 3% of what testing every row would. */
#define LONGEST_PAUSE (32 * RF_SAMPLE_ROWS)

/* Rough nanoseconds per row */
#define COST_INTEGER 1.5f
#define COST_BYTES 6.0f
#define COST_FUNCTION 20.0f
#define COST_EXPRESSION 15.0f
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

static float
key_cost(const RfUseSpec *use)
{
	float cost = 0;

	for (const RfColumn *column = use->columns; column < use->columns + use->ncolumns;
		 column++)
	{
		if (rf_encoding_is_integer(column->key.encoding))
			cost += COST_INTEGER;
		else
			cost +=
				column->key.encoding == RF_ENCODE_FUNCTION ? COST_FUNCTION : COST_BYTES;
		if (!IsA(column->expr, Var))
			cost += COST_EXPRESSION;
	}
	return cost;
}

/* Adds a probe that has a filter.  What it has learnt in earlier scans still holds. */
void
rf_probe_set_add(RfProbeSet *set, RfProbe *probe, bool reads_pages)
{
	float key = key_cost(probe->use);

	probe->may_pause = set->adaptive && !probe->use->is_guard;
	probe->cost = key + (reads_pages ? 0 : COST_SLOT) +
				  (probe->filter->kind == RF_FILTER_BLOOM ? COST_BLOOM : 0) +
				  (probe->filter->size > CACHED_SIZE ? COST_CACHE_MISS : 0);

	/* The join would have had to compute the key as well. */
	probe->saving = (float) probe->use->saving + key + (reads_pages ? COST_STORE : 0);
	set->probes[set->count++] = probe;
}

/* Ends a sample. */
void
rf_probe_judge(RfProbeSet *set, RfProbe *probe)
{
	float removed = (float) probe->sample_removed / (float) probe->sampled;
	float yield = removed / probe->cost;

	probe->sampled = probe->sample_removed = 0;
	probe->yield = probe->yield == 0 ? yield : (3 * probe->yield + yield) / 4;
	set->needs_sorting = set->adaptive && set->count > 1;

	if (!probe->may_pause || removed * probe->saving >= probe->cost)
	{
		probe->next_pause = RF_SAMPLE_ROWS;
		return;
	}
	probe->tally.filters_paused = 1;
	probe->pause_left = probe->next_pause;
	probe->next_pause = Min(probe->next_pause * 2, LONGEST_PAUSE);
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

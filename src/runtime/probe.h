/*
 * probe.h
 *	  One filter at work in one place, and whether it earns its keep.
 */
#ifndef RF_PROBE_H
#define RF_PROBE_H

#include "base/stats.h"
#include "runtime/registry.h"
#include "runtime/slot_key.h"
#include "source/heap_deform.h"

/* A probe is judged each time that it has tested this many rows. */
#define RF_SAMPLE_ROWS 256

/* A scan's simple qual is a probe too, with a filter but neither use nor entry. */
typedef struct RfProbe
{
	const RfUseSpec *use;
	RfEntry *entry;
	const RfFilter *filter; /* for the current scan; NULL if there is none */
	bool is_held;			/* it tests no rows until use->awaited_join has built */
	RfTally tally;
	RfTally workers;  /* theirs, in the leader, for EXPLAIN */
	uint64 looked_up; /* the entry's generation when its indexes were weighed, or 0 */
	Oid index;		  /* that last led to its keys, if any */

	/* One of these reads the key, once the probe has had a filter */
	RfSlotKey slot_key;
	RfPageColumn *page_columns;

	/* Adaptation */
	bool may_pause;
	float cost;	 /* nanoseconds per row tested */
	float yield; /* recent share of rows removed, per unit of cost */
	int sampled;
	int sample_removed;
	int pause_left; /* rows to let by untested */
	int next_pause;
} RfProbe;

/* Probes that test the same rows, in the order in which they do. */
typedef struct RfProbeSet
{
	int count;
	RfProbe **probes;
	bool adaptive;
	bool needs_sorting;

	/* For probes that test rows in their page, ahead of the scan's quals */
	bool reads_pages;
	int64 rows_stored;	 /* that they have passed */
	int64 rows_rejected; /* of those, by the quals */
} RfProbeSet;

extern void rf_probe_init(RfProbe *probe, const RfUseSpec *use, EState *estate);
extern uint64 rf_probe_generations(const RfProbe *probes, int nprobes);
extern bool rf_probe_may_use_keys(const RfProbe *probe);
extern void rf_probe_judge(RfProbeSet *set, RfProbe *probe);

extern void rf_report_probes(Oid table, const RfProbe *probes, int nprobes,
							 const RfTally *tally);

extern void rf_probe_set_add(RfProbeSet *set, RfProbe *probe);
extern void rf_probe_set_sort(RfProbeSet *set);
extern void rf_probe_set_select(RfProbeSet *set, RfPageRows *rows, RfTally *tally);

/* Should these rows go by untested? */
static inline bool
rf_probe_is_paused(RfProbe *probe, int nrows)
{
	if (probe->pause_left <= 0)
		return false;
	probe->pause_left -= nrows;
	return true;
}

static inline void
rf_probe_count(RfProbeSet *set, RfProbe *probe, int tested, int removed)
{
	probe->tally.rows_removed += removed;
	probe->sampled += tested;
	probe->sample_removed += removed;
	if (probe->sampled >= RF_SAMPLE_ROWS)
		rf_probe_judge(set, probe);
}

#endif /* RF_PROBE_H */

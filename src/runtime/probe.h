/*
 * probe.h
 *	  One filter at work in one place.
 */
#ifndef RF_PROBE_H
#define RF_PROBE_H

#include "base/stats.h"
#include "batch/batch.h"
#include "runtime/adaptive.h"
#include "runtime/registry.h"
#include "runtime/slot_key.h"

typedef struct RfProbe
{
	RfStep step;
	const RfUseSpec *use;
	RfEntry *published; /* by the builder */
	RfEntry *entry;		/* that it tests: the same, or a preimage of it */
	struct RfPreimage *preimage;
	struct RfProbe *alternative; /* for the use's */
	const RfFilter *filter;		 /* for the current pass; NULL if there is none */
	bool is_held;				 /* it tests no rows until use->awaited_join has built */

	RfTally tally;
	RfTally workers;  /* theirs, in the leader, for EXPLAIN */
	uint64 looked_up; /* the entry's generation when its indexes were weighed, or 0 */
	Oid index;		  /* that last led to its keys, if any */

	/* One of these reads the key, once the probe has been prepared */
	RfSlotKey slot_key;
	struct RfKeyFormulas *formulas;
	RfBatchSource *slot_source; /* if those are computed for one slot at a time */
} RfProbe;

extern void rf_probe_init(RfProbe *probe, const RfUseSpec *use, EState *estate);
extern void rf_probe_fetch(RfProbe *probe, const RfDemand *demand);
extern void rf_probe_request(const RfProbe *probe);
extern void rf_probe_prepare_for_slots(RfProbe *probe, ExprContext *econtext);
extern void rf_probe_prepare_for_batches(RfProbe *probe, RfBatchSource *source);
extern void rf_probe_narrow(RfProbe *probe, RfBatchSource *source);
extern bool rf_probe_passes_formulas(RfProbe *probe, TupleTableSlot *slot);
extern uint64 rf_probe_generations(const RfProbe *probes, int nprobes);
extern bool rf_probe_may_use_keys(const RfProbe *probe);
extern void rf_report_probes(Oid table, const RfProbe *probes, int nprobes,
							 const RfTally *tally);

/* Does a row pass the filter?  May leave garbage in the probe's ExprContext. */
static pg_attribute_always_inline bool
rf_probe_passes(RfProbe *probe, TupleTableSlot *slot)
{
	const RfSlotKey *key = &probe->slot_key;
	Datum values[RF_MAX_COLUMNS];
	int64 codes[RF_MAX_COLUMNS];

	if (key->last_integer > 0)
		return rf_slot_key_read_integers(key, slot, codes) &&
			   rf_filter_contains(probe->filter, codes[0]);
	if (probe->slot_source != NULL)
		return rf_probe_passes_formulas(probe, slot);

	/* Another join may well remove the row before its key is ever read. */
	if (probe->step.may_pause && rf_slot_key_is_toasted(key, slot))
		return true;
	if (!rf_slot_key_evaluate(key, slot, values, codes))
		return false;
	for (int i = 1; i < key->ncolumns; i++)
		codes[0] = rf_combine_codes(codes[0], codes[i]);
	return rf_filter_contains(probe->filter, codes[0]);
}

#endif /* RF_PROBE_H */

/*
 * filter_builder.h
 *	  A filter and its key list while they are being built.
 */
#ifndef RF_FILTER_BUILDER_H
#define RF_FILTER_BUILDER_H

#include "filter/collector.h"
#include "runtime/registry.h"
#include "spec/spec.h"

#define RF_DRAFT_BATCH 256

typedef struct RfDraft
{
	const RfFilterSpec *spec;
	RfEntry *entry;
	int ncolumns;
	int positions[RF_MAX_COLUMNS]; /* of its columns among the build's */
	RfCollectorLimits limits;
	RfKeyListColumn *list_columns; /* NULL if no list is wanted */
	Size list_limit;
	bool is_ordered_by_code; /* the least and greatest code are those of the keys */

	/* Between rf_draft_begin() and the end */
	RfCollector *collector;
	RfKeyListBuilder *list;
	bool wants_values; /* for the list; not once the collector's bounds will do */
	int nbatched;
	int64 batch[RF_DRAFT_BATCH];
} RfDraft;

/* What one process has collected, in a form that another can read. */
typedef struct RfDraftPart
{
	Size list_offset; /* from the start of the part; 0 if its keys are unknown */
	int64 collector[FLEXIBLE_ARRAY_MEMBER];
} RfDraftPart;

typedef RfDraftPart *(*RfPartAllocator)(Size size, void *context);

extern void rf_draft_init(RfDraft *draft, const RfBuildSpec *build,
						  const RfFilterSpec *spec, RfEntry *entry, Size memory);
extern void rf_draft_begin(RfDraft *draft);
extern void rf_draft_flush(RfDraft *draft);
extern void rf_draft_list(RfDraft *draft, const Datum *values, MemoryContext scratch);
extern bool rf_draft_export(RfDraft *draft, RfPartAllocator allocate, void *context);
extern void rf_draft_import(RfDraft *draft, const RfDraftPart *part);
extern void rf_draft_publish(RfDraft *draft, RfFilterSummary *summary);

/* The code of a key, given the codes of all the build's columns. */
static inline int64
rf_draft_code(const RfDraft *draft, const int64 *codes)
{
	int64 code = codes[draft->positions[0]];

	for (int i = 1; i < draft->ncolumns; i++)
		code = rf_combine_codes(code, codes[draft->positions[i]]);
	return code;
}

static inline void
rf_draft_add(RfDraft *draft, int64 code)
{
	draft->batch[draft->nbatched++] = code;
	if (unlikely(draft->nbatched == RF_DRAFT_BATCH))
		rf_draft_flush(draft);
}

#endif /* RF_FILTER_BUILDER_H */

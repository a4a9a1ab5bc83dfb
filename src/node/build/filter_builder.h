/*
 * filter_builder.h
 *	  A filter and its key list while they are being built.
 */
#ifndef RF_FILTER_BUILDER_H
#define RF_FILTER_BUILDER_H

#include "filter/collector.h"
#include "runtime/registry.h"
#include "spec/spec.h"

#define RF_BUFFERED_CODES 256

typedef struct RfFilterBuilder
{
	const RfFilterSpec *spec;
	RfEntry *entry;
	int ncolumns;
	int positions[RF_MAX_COLUMNS]; /* of its columns among the build's */
	RfCollectorLimits limits;
	RfKeyListColumn *list_columns; /* NULL if no list is wanted */
	Size list_limit;
	bool is_ordered_by_code; /* the least and greatest code are those of the keys */

	int most_ranges; /* 0 unless the filter is made of ranges */

	/* Between rf_builder_begin() and the end */
	RfRangeSet *ranges; /* instead of all the rest */
	RfCollector *collector;
	RfKeyListBuilder *list;
	bool wants_values; /* for the list; not once the collector's bounds will do */
	int nbuffered;
	int64 buffer[RF_BUFFERED_CODES];
} RfFilterBuilder;

/* What one process has collected, in a form that another can read. */
typedef struct RfBuilderPart
{
	Size list_offset; /* from the start of the part; 0 if its keys are unknown */
	int nranges;	  /* that it has in place of a collector */
	int64 collector[FLEXIBLE_ARRAY_MEMBER];
} RfBuilderPart;

typedef RfBuilderPart *(*RfPartAllocator)(Size size, void *context);

extern void rf_builder_init(RfFilterBuilder *builder, const RfBuildSpec *build,
							const RfFilterSpec *spec, RfEntry *entry, Size memory);
extern void rf_builder_begin(RfFilterBuilder *builder);
extern void rf_builder_flush(RfFilterBuilder *builder);
extern void rf_builder_list(RfFilterBuilder *builder, const Datum *values,
							MemoryContext scratch);
extern bool rf_builder_export(RfFilterBuilder *builder, RfPartAllocator allocate,
							  void *context);
extern void rf_builder_import(RfFilterBuilder *builder, const RfBuilderPart *part);
extern void rf_builder_publish(RfFilterBuilder *builder, RfFilterSummary *summary);

/* The code of a key, given the codes of all the build's columns. */
static inline int64
rf_builder_code(const RfFilterBuilder *builder, const int64 *codes)
{
	int64 code = codes[builder->positions[0]];

	for (int i = 1; i < builder->ncolumns; i++)
		code = rf_combine_codes(code, codes[builder->positions[i]]);
	return code;
}

/* Adds the code of a key to a builder that has been begun. */
static inline void
rf_builder_add(RfFilterBuilder *builder, int64 code)
{
	Assert(builder->nbuffered < RF_BUFFERED_CODES);
	builder->buffer[builder->nbuffered++] = code;
	if (unlikely(builder->nbuffered == RF_BUFFERED_CODES))
		rf_builder_flush(builder);
}

#endif /* RF_FILTER_BUILDER_H */

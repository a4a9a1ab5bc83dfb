/*
 * filter_builder.c
 *	  A filter and its key list while they are being built.
 *
 * All that a builder allocates after rf_builder_init() is in its entry's memory context,
 * so resetting that abandons it.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "base/settings.h"
#include "batch/ordering.h"
#include "node/build/filter_builder.h"

/* A collector can make nothing of less. */
#define MIN_MEMORY 4096

/* To search more would cost a row as much as a join does. */
#define MOST_RANGES 4096

static bool
is_ordered_by_code(const RfColumn *column)
{
	return rf_encoding_is_integer(column->key.encoding) &&
		   rf_type_is_signed(column->key.type) &&
		   rf_type_is_signed(exprType((Node *) column->expr));
}

static void
init_ranges(RfFilterBuilder *builder, Oid type, Size memory)
{
	RfKeyType key;

	builder->most_ranges =
		(int) Max(Min(memory / 2 / RF_RANGE_SET_BYTES, MOST_RANGES), 1);
	if (!builder->spec->list_keys || !rf_type_is_signed(type) ||
		!rf_ordered_key_type(type, &key))
		return;
	builder->list_columns = palloc(sizeof(RfKeyListColumn));
	rf_keylist_describe(builder->list_columns, &key, type);
}

/* The filter and its key list together stay within the given memory. */
void
rf_builder_init(RfFilterBuilder *builder, const RfBuildSpec *build,
				const RfFilterSpec *spec, RfEntry *entry, Size memory)
{
	*builder = (RfFilterBuilder){.spec = spec, .entry = entry};
	if (OidIsValid(build->bounded_type))
	{
		init_ranges(builder, build->bounded_type, memory);
		return;
	}

	for (int i = 0; i < build->ncolumns; i++)
		if (spec->columns & (1 << i))
			builder->positions[builder->ncolumns++] = i;

	if (spec->list_keys)
	{
		builder->list_columns = palloc(sizeof(RfKeyListColumn) * builder->ncolumns);
		for (int i = 0; i < builder->ncolumns; i++)
		{
			const RfColumn *column = &build->columns[builder->positions[i]];

			rf_keylist_describe(&builder->list_columns[i], &column->key,
								exprType((Node *) column->expr));
		}
		builder->list_limit = Min((Size) rf_dynamic_partition_pruning_max_event_size,
								  memory / 2 / RF_KEYLIST_PEAK_FACTOR);
		if (rf_adaptive)
			builder->list_limit = Min(builder->list_limit, (Size) spec->list_size);
		builder->is_ordered_by_code =
			builder->ncolumns == 1 &&
			is_ordered_by_code(&build->columns[builder->positions[0]]);
		memory -= builder->list_limit * RF_KEYLIST_PEAK_FACTOR;
	}

	builder->limits =
		(RfCollectorLimits){.memory = Max(memory, MIN_MEMORY),
							.min_bloom_entries = rf_min_bloom_filter_entries,
							.max_bloom_entries = rf_max_bloom_filter_entries,
							.bloom_factor = rf_bloom_filter_factor};
}

/* Starts on a filter with no keys.  Any earlier one must have been withdrawn. */
void
rf_builder_begin(RfFilterBuilder *builder)
{
	MemoryContext old = MemoryContextSwitchTo(builder->entry->context);

	builder->nbuffered = 0;
	builder->list = NULL;
	if (builder->most_ranges > 0)
		builder->ranges = rf_range_set_create(builder->most_ranges);
	else
		builder->collector = rf_collector_create(&builder->limits);
	if (builder->most_ranges == 0 && builder->list_columns != NULL)
		builder->list = rf_keylist_begin(builder->list_columns, builder->ncolumns,
										 builder->list_limit);
	builder->wants_values = builder->list != NULL;
	MemoryContextSwitchTo(old);
}

/* Passes the buffered codes on to the collector. */
void
rf_builder_flush(RfFilterBuilder *builder)
{
	MemoryContext old = MemoryContextSwitchTo(builder->entry->context);

	rf_collector_add(builder->collector, builder->buffer, builder->nbuffered);
	builder->nbuffered = 0;
	MemoryContextSwitchTo(old);
}

/* Adds a key to the list, given the values of all the build's columns. */
void
rf_builder_list(RfFilterBuilder *builder, const Datum *values, MemoryContext scratch)
{
	MemoryContext old = MemoryContextSwitchTo(scratch);
	Datum own[RF_MAX_COLUMNS];

	for (int i = 0; i < builder->ncolumns; i++)
		own[i] = values[builder->positions[i]];
	if (!rf_keylist_add(builder->list, own) && builder->is_ordered_by_code)
		builder->wants_values = false;
	MemoryContextSwitchTo(old);
}

/* Gives the list the bounds of the keys that it has not been shown. */
static void
list_bounds(RfFilterBuilder *builder)
{
	int64 bounds[2];

	rf_collector_bounds(builder->collector, &bounds[0], &bounds[1]);
	for (int i = 0; i < 2; i++)
	{
		Datum value;

		(void) rf_decode_integer(builder->list_columns->key.encoding, bounds[i], &value);
		(void) rf_keylist_add(builder->list, &value);
	}
}

static bytea *
finish_list(RfFilterBuilder *builder)
{
	MemoryContext old;
	bytea *image;

	rf_builder_flush(builder);
	if (builder->list == NULL)
		return NULL;

	old = MemoryContextSwitchTo(builder->entry->context);
	if (!builder->wants_values)
		list_bounds(builder);
	image = rf_keylist_finish(builder->list);
	builder->list = NULL;
	MemoryContextSwitchTo(old);
	return image;
}

static bool
export_ranges(RfRangeSet *set, RfPartAllocator allocate, void *context)
{
	RfBuilderPart *part;

	rf_range_set_finish(set);
	part = allocate(offsetof(RfBuilderPart, collector) + sizeof(RfCodeRange) * set->count,
					context);
	if (part == NULL)
		return false;
	part->list_offset = 0;
	part->nranges = set->count;
	memcpy(part->collector, set->ranges, sizeof(RfCodeRange) * set->count);
	return true;
}

/* Ends the builder by copying it to a part, or returns false if there is no room. */
bool
rf_builder_export(RfFilterBuilder *builder, RfPartAllocator allocate, void *context)
{
	bytea *list;
	Size list_offset;
	RfBuilderPart *part;

	if (builder->ranges != NULL)
		return export_ranges(builder->ranges, allocate, context);

	list = finish_list(builder);
	list_offset = MAXALIGN(offsetof(RfBuilderPart, collector) +
						   rf_collector_export_size(builder->collector));
	part = allocate(list_offset + (list != NULL ? VARSIZE(list) : 0), context);
	if (part == NULL)
		return false;

	rf_collector_export(builder->collector, part->collector);
	part->list_offset = list != NULL ? list_offset : 0;
	if (list != NULL)
		memcpy((char *) part + list_offset, list, VARSIZE(list));
	return true;
}

/* Adds the keys of a part that rf_builder_export() has made, in any process. */
void
rf_builder_import(RfFilterBuilder *builder, const RfBuilderPart *part)
{
	MemoryContext old = MemoryContextSwitchTo(builder->entry->context);
	const char *list =
		part->list_offset > 0 ? (const char *) part + part->list_offset : NULL;

	if (builder->ranges == NULL)
		rf_collector_import(builder->collector, part->collector);
	for (int i = 0; builder->ranges != NULL && i < part->nranges; i++)
		rf_range_set_add(builder->ranges, ((const RfCodeRange *) part->collector)[i]);
	if (builder->list != NULL)
		rf_keylist_import(builder->list, (const bytea *) list);
	MemoryContextSwitchTo(old);
}

static void
publish_ranges(RfFilterBuilder *builder, RfFilterSummary *summary)
{
	RfRangeSet *set = builder->ranges;

	rf_range_set_finish(set);
	rf_registry_publish_ranges(builder->entry, set, builder->list_columns);
	*summary =
		(RfFilterSummary){.kind = set->count > 0 ? RF_FILTER_RANGES : RF_FILTER_EMPTY,
						  .keys = set->count,
						  .size = sizeof(RfCodeRange) * set->count};
	if (set->is_coarse && set->limit < MOST_RANGES)
		summary->degraded = RF_DEGRADED_BY_MEMORY;
}

static void
publish_codes(RfFilterBuilder *builder, RfFilterSummary *summary)
{
	bytea *list = finish_list(builder);
	MemoryContext old = MemoryContextSwitchTo(builder->entry->context);

	rf_registry_publish(builder->entry, rf_collector_finish(builder->collector, summary),
						list);
	MemoryContextSwitchTo(old);
}

/* Ends the builder by making it the entry's filter. */
void
rf_builder_publish(RfFilterBuilder *builder, RfFilterSummary *summary)
{
	if (builder->ranges != NULL)
		publish_ranges(builder, summary);
	else
		publish_codes(builder, summary);
	builder->entry->is_degraded = summary->degraded != RF_NOT_DEGRADED;
}

/*
 * filter_builder.c
 *	  A filter and its key list while they are being built.
 *
 * All that a draft allocates after rf_draft_init() is in its entry's memory context, so
 * resetting that abandons it.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "base/compat.h"
#include "base/settings.h"
#include "node/build/filter_builder.h"

/* A collector can make nothing of less. */
#define MIN_MEMORY 4096

static bool
is_ordered_by_code(const RfColumn *column)
{
	return rf_encoding_is_integer(column->key.encoding) &&
		   rf_type_is_signed(column->key.type) &&
		   rf_type_is_signed(exprType((Node *) column->expr));
}

/* The filter and its key list together stay within the given memory. */
void
rf_draft_init(RfDraft *draft, const RfBuildSpec *build, const RfFilterSpec *spec,
			  RfEntry *entry, Size memory)
{
	draft->spec = spec;
	draft->entry = entry;
	draft->ncolumns = 0;
	for (int i = 0; i < build->ncolumns; i++)
		if (spec->columns & (1 << i))
			draft->positions[draft->ncolumns++] = i;

	draft->list_columns = NULL;
	if (spec->list_keys)
	{
		draft->list_columns = palloc(sizeof(RfKeyListColumn) * draft->ncolumns);
		for (int i = 0; i < draft->ncolumns; i++)
		{
			const RfColumn *column = &build->columns[draft->positions[i]];

			rf_keylist_describe(&draft->list_columns[i], &column->key,
								exprType((Node *) column->expr));
		}
		draft->list_limit = Min((Size) rf_dynamic_partition_pruning_max_event_size,
								memory / 2 / RF_KEYLIST_PEAK_FACTOR);
		if (rf_adaptive)
			draft->list_limit = Min(draft->list_limit, (Size) spec->list_size);
		draft->is_ordered_by_code =
			draft->ncolumns == 1 &&
			is_ordered_by_code(&build->columns[draft->positions[0]]);
		memory -= draft->list_limit * RF_KEYLIST_PEAK_FACTOR;
	}

	draft->limits = (RfCollectorLimits){.memory = Max(memory, MIN_MEMORY),
										.min_bloom_entries = rf_min_bloom_filter_entries,
										.max_bloom_entries = rf_max_bloom_filter_entries,
										.bloom_factor = rf_bloom_filter_factor};
}

void
rf_draft_begin(RfDraft *draft)
{
	MemoryContext old = MemoryContextSwitchTo(draft->entry->context);

	draft->nbatched = 0;
	draft->collector = rf_collector_create(&draft->limits);
	draft->list = NULL;
	if (draft->list_columns != NULL)
		draft->list =
			rf_keylist_begin(draft->list_columns, draft->ncolumns, draft->list_limit);
	draft->wants_values = draft->list != NULL;
	MemoryContextSwitchTo(old);
}

void
rf_draft_flush(RfDraft *draft)
{
	MemoryContext old = MemoryContextSwitchTo(draft->entry->context);

	rf_collector_add(draft->collector, draft->batch, draft->nbatched);
	draft->nbatched = 0;
	MemoryContextSwitchTo(old);
}

/* Adds a key to the list, given the values of all the build's columns. */
void
rf_draft_list(RfDraft *draft, const Datum *values, MemoryContext scratch)
{
	MemoryContext old = MemoryContextSwitchTo(scratch);
	Datum own[RF_MAX_COLUMNS];

	for (int i = 0; i < draft->ncolumns; i++)
		own[i] = values[draft->positions[i]];
	if (!rf_keylist_add(draft->list, own) && draft->is_ordered_by_code)
		draft->wants_values = false;
	MemoryContextSwitchTo(old);
}

/* Gives the list the bounds of the keys that it has not been shown. */
static void
list_bounds(RfDraft *draft)
{
	int64 bounds[2];

	rf_collector_bounds(draft->collector, &bounds[0], &bounds[1]);
	for (int i = 0; i < 2; i++)
	{
		Datum value;

		(void) rf_decode_integer(draft->list_columns->key.encoding, bounds[i], &value);
		(void) rf_keylist_add(draft->list, &value);
	}
}

static bytea *
finish_list(RfDraft *draft)
{
	MemoryContext old;
	bytea *image;

	rf_draft_flush(draft);
	if (draft->list == NULL)
		return NULL;

	old = MemoryContextSwitchTo(draft->entry->context);
	if (!draft->wants_values)
		list_bounds(draft);
	image = rf_keylist_finish(draft->list);
	draft->list = NULL;
	MemoryContextSwitchTo(old);
	return image;
}

/* Ends the draft by copying it to a part.  Returns false if the allocator has no room. */
bool
rf_draft_export(RfDraft *draft, RfPartAllocator allocate, void *context)
{
	bytea *list = finish_list(draft);
	Size list_offset;
	RfDraftPart *part;

	list_offset = MAXALIGN(offsetof(RfDraftPart, collector) +
						   rf_collector_export_size(draft->collector));
	part = allocate(list_offset + (list != NULL ? VARSIZE(list) : 0), context);
	if (part == NULL)
		return false;

	rf_collector_export(draft->collector, part->collector);
	part->list_offset = list != NULL ? list_offset : 0;
	if (list != NULL)
		memcpy((char *) part + list_offset, list, VARSIZE(list));
	return true;
}

void
rf_draft_import(RfDraft *draft, const RfDraftPart *part)
{
	MemoryContext old = MemoryContextSwitchTo(draft->entry->context);
	const char *list =
		part->list_offset > 0 ? (const char *) part + part->list_offset : NULL;

	rf_collector_import(draft->collector, part->collector);
	if (draft->list != NULL)
		rf_keylist_import(draft->list, (const bytea *) list);
	MemoryContextSwitchTo(old);
}

/* Ends the draft by making it the entry's filter. */
void
rf_draft_publish(RfDraft *draft, RfFilterSummary *summary)
{
	bytea *list = finish_list(draft);
	MemoryContext old = MemoryContextSwitchTo(draft->entry->context);

	rf_registry_publish(draft->entry, rf_collector_finish(draft->collector, summary),
						list);
	draft->entry->is_degraded = summary->degraded != RF_NOT_DEGRADED;
	MemoryContextSwitchTo(old);
}

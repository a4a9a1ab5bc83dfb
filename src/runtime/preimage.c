/*
 * preimage.c
 *	  The filter on a column that follows from one on a monotonic function of it.
 *
 * The keys of "created_at::date = day" become ranges of created_at.  They are published
 * in an entry of their own, so whatever can use a filter on a plain column can use them.
 * Each process works them out for itself, once for all the partitions of a table.
 */
#include "postgres.h"

#include <math.h>

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "batch/monotonic.h"
#include "runtime/preimage.h"

/* To map a range of times takes microseconds, and one of integers next to nothing. */
#define MOST_TIME_RANGES 512
#define MOST_INTEGER_RANGES 8192

/* Beyond any year that a date can have */
#define LAST_YEAR 1e9

struct RfPreimage
{
	RfEntry *published;
	uint64 generation; /* of that, when this was made from it */
	bool is_known;	   /* the function has been recognized under today's settings */
	RfMonotonic function;
	bool passes_failures; /* the rows for which it might raise an error */
	RfEntry entry;
	ParamExecData params[RF_FILTER_PARAMS];
};

/* Finds or makes the preimage for a use that has a function, and gives out its entry. */
RfPreimage *
rf_preimage_for(RfEntry *published, const RfUseSpec *use, RfEntry **entry)
{
	RfPreimage *preimage = palloc0(sizeof(RfPreimage));
	ListCell *cell;

	preimage->published = published;
	preimage->is_known = rf_recognize_monotonic(use->function, &preimage->function);
	preimage->passes_failures = !use->is_remote;
	preimage->entry.params = preimage->params;

	foreach(cell, preimage->is_known ? published->preimages : NIL)
	{
		RfPreimage *other = lfirst(cell);

		if (other->is_known && other->passes_failures == preimage->passes_failures &&
			rf_same_monotonic(&other->function, &preimage->function))
		{
			pfree(preimage);
			*entry = &other->entry;
			return other;
		}
	}
	published->preimages = lappend(published->preimages, preimage);
	*entry = &preimage->entry;
	return preimage;
}

/* The code of a key that is an integer or a time, or else a year that is a number. */
static int64
code_of(const RfKeyType *key, Datum value)
{
	double year;

	if (rf_encoding_is_integer(key->encoding))
		return rf_encode(&(RfEncoder){key->encoding}, value);
	if (key->type == NUMERICOID)
		value = DirectFunctionCall1(numeric_float8_no_overflow, value);
	year = key->type == FLOAT4OID ? DatumGetFloat4(value) : DatumGetFloat8(value);
	return (int64) fmax(fmin(year, LAST_YEAR), -LAST_YEAR);
}

/* Lists the values that the function may have.  Returns false if they are not known. */
static bool
list_keys(const RfPreimage *preimage, RfRangeSet *keys)
{
	const RfFilter *filter = &preimage->published->filter;
	const RfKeyList *list = rf_registry_keys(preimage->published);

	if (filter->kind == RF_FILTER_EMPTY ||
		(preimage->function.has_codes &&
		 (filter->kind != RF_FILTER_BLOOM || list == NULL || !list->complete)))
	{
		rf_filter_list_ranges(filter, keys);
		return true;
	}

	if (list == NULL)
		return false;
	for (int row = 0, width = list->complete ? 1 : 2; row < list->nrows; row += width)
		rf_range_set_add(
			keys,
			(RfCodeRange){code_of(&list->columns->key, list->values[row]),
						  code_of(&list->columns->key, list->values[row + width - 1])});
	return true;
}

static void
derive(RfPreimage *preimage)
{
	const RfMonotonic *function = &preimage->function;
	const RfKeyType *type = &function->column_type;
	int limit = rf_type_is_integer(type->type) ? MOST_INTEGER_RANGES : MOST_TIME_RANGES;
	RfCodeRange all = rf_encoding_range(type->encoding);
	RfRangeSet *keys = rf_range_set_create(limit);
	RfRangeSet *ranges = rf_range_set_create(limit + 2);
	RfKeyListColumn column;

	if (!list_keys(preimage, keys))
		return;
	rf_range_set_finish(keys);
	for (int i = 0; i < keys->count; i++)
		rf_range_set_add(ranges, rf_range_intersect(all, rf_monotonic_preimage(
															 function, keys->ranges[i])));

	/* A join that has no keys does not evaluate the function at all. */
	if (preimage->passes_failures && keys->count > 0 && function->safe.min > all.min)
		rf_range_set_add(ranges,
						 (RfCodeRange){all.min, Min(function->safe.min - 1, all.max)});
	if (preimage->passes_failures && keys->count > 0 && function->safe.max < all.max)
		rf_range_set_add(ranges,
						 (RfCodeRange){Max(function->safe.max + 1, all.min), all.max});

	rf_range_set_finish(ranges);
	rf_keylist_describe(&column, type, type->type);
	rf_registry_publish_ranges(&preimage->entry, ranges, &column);
}

/* The preimage of the filter that the published entry has just given out, or NULL. */
const RfFilter *
rf_preimage_filter(RfPreimage *preimage)
{
	if (preimage->is_known && preimage->generation != preimage->published->generation)
	{
		MemoryContext scratch = AllocSetContextCreate(
			CurrentMemoryContext, "runtime filter preimage", ALLOCSET_SMALL_SIZES);
		MemoryContext old = MemoryContextSwitchTo(scratch);

		preimage->generation = preimage->published->generation;
		preimage->entry.context = preimage->published->context;
		rf_registry_withdraw(&preimage->entry);
		derive(preimage);
		MemoryContextSwitchTo(old);
		MemoryContextDelete(scratch);
	}
	return rf_registry_peek(&preimage->entry);
}

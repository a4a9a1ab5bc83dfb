/*
 * collector.c
 *	  Gathering codes in bounded memory, and choosing the filter that suits them.
 *
 * No estimate is involved.  Codes are listed until the end, when their number and range
 * decide the filter's kind and size.  If the list outgrows memory first, they move to a
 * bitmap or a bloom as large as memory allows, which is cut to size at the end.
 *
 *	  list --> bitmap --> bloom --> range
 *
 * Each form takes at most half of the memory limit, because the next one, or the filter,
 * is made while it still exists.  A failed allocation moves on to a weaker form.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "filter/bloom.h"
#include "filter/collector.h"

/* A bloom gives 0.13% false positives at 16 bits per key, 1% at 10.5 and 55% at 3. */
#define BLOOM_WANTED_BITS 16
#define BLOOM_DEGRADED_BITS 10.5
#define BLOOM_USELESS_BITS 3

/*
 * A bitmap is exact and needs no hash, so it is worth several times a bloom's memory, and
 * is always worth what fits the first-level cache.
 */
#define BITMAP_BYTES_PER_KEY 16
#define BITMAP_FREE_BYTES 32768

#define FIRST_LIST_SIZE 2048
#define BATCH_CODES 256

/* Room for headers, so that the limit holds for what is really allocated. */
#define OVERHEAD 512

typedef enum Form
{
	FORM_LIST,
	FORM_BITMAP,
	FORM_BLOOM,
	FORM_RANGE
} Form;

struct RfCollector
{
	RfCollectorLimits limits;
	Size max_size; /* of one form's data */
	Form form;
	uint64 count; /* codes added, duplicates included */
	int64 min;
	int64 max;
	int64 base; /* the code of a bitmap's first bit */
	Size size;	/* bytes allocated */
	Size used;	/* bytes in use */
	uint8 *data;
};

static void store(RfCollector *collector, const int64 *codes, Size ncodes);

/* An empty collector, which is always called in the current memory context. */
RfCollector *
rf_collector_create(const RfCollectorLimits *limits)
{
	RfCollector *collector = palloc0(sizeof(RfCollector));

	Assert(limits->memory / 2 >= OVERHEAD + RF_BLOOM_BLOCK_SIZE);
	collector->limits = *limits;
	collector->max_size = Min(limits->memory / 2 - OVERHEAD, RF_MAX_FILTER_SIZE);
	collector->form = FORM_LIST;
	collector->min = PG_INT64_MAX;
	collector->max = PG_INT64_MIN;
	return collector;
}

/* Fewer than were added, if a bitmap with duplicates has been imported. */
static Size
listed_codes(const RfCollector *collector)
{
	return collector->used / sizeof(int64);
}

static uint64
bitmap_size(const RfCollector *collector)
{
	return rf_code_offset(collector->max, collector->min) / 8 + 1;
}

static void
set_bits(uint8 *bitmap, int64 base, const int64 *codes, Size ncodes)
{
	for (Size i = 0; i < ncodes; i++)
	{
		uint64 bit = rf_code_offset(codes[i], base);

		bitmap[bit / 8] |= 1 << (bit % 8);
	}
}

/* Stores the contents of another collector's data, or of this one's earlier form. */
static void
store_contents(RfCollector *collector, const RfCollector *from, const uint8 *data)
{
	int64 codes[BATCH_CODES + 8];
	Size ncodes = 0;

	if (from->form == FORM_LIST)
	{
		store(collector, (const int64 *) data, listed_codes(from));
		return;
	}

	Assert(from->form == FORM_BITMAP);
	for (uint64 i = 0; i < from->used; i++)
	{
		for (uint32 bits = data[i]; bits != 0; bits &= bits - 1)
			codes[ncodes++] =
				(int64) ((uint64) from->base + i * 8 + pg_rightmost_one_pos32(bits));
		if (ncodes >= BATCH_CODES)
		{
			CHECK_FOR_INTERRUPTS();
			store(collector, codes, ncodes);
			ncodes = 0;
		}
	}
	store(collector, codes, ncodes);
}

/* Moves the contents into a later form of the given size. */
static void
change_form(RfCollector *collector, Form form, Size size)
{
	RfCollector old = *collector;

	collector->data = form == FORM_RANGE ?
						  NULL :
						  palloc_extended(size, MCXT_ALLOC_ZERO | MCXT_ALLOC_NO_OOM);
	collector->form = collector->data != NULL ? form : FORM_RANGE;
	collector->size = collector->used = collector->data != NULL ? size : 0;

	if (old.data == NULL)
		return;
	if (collector->form != FORM_RANGE)
		store_contents(collector, &old, old.data);
	pfree(old.data);
}

/* The number of blocks is a power of two, so that the bloom can be folded. */
static void
change_to_bloom(RfCollector *collector)
{
	change_form(collector, FORM_BLOOM, pg_prevpower2_64(collector->max_size));
}

/* Picks the form for codes that are too many to list. */
static void
leave_list(RfCollector *collector)
{
	uint64 slack;

	if (bitmap_size(collector) > collector->max_size / 2)
	{
		change_to_bloom(collector);
		return;
	}

	/* Later codes may fall on either side, but seldom below zero if none has yet. */
	slack = (collector->max_size - bitmap_size(collector)) / 2 * 8;
	slack =
		Min(slack, rf_code_offset(collector->min, collector->min < 0 ? PG_INT64_MIN : 0));
	collector->base = collector->min - (int64) slack;
	change_form(collector, FORM_BITMAP, collector->max_size);
}

static bool
grow_list(RfCollector *collector, Size needed)
{
	Size size = Min(Max(pg_nextpower2_64(needed), FIRST_LIST_SIZE), collector->max_size);
	uint8 *data = size < needed ? NULL : palloc_extended(size, MCXT_ALLOC_NO_OOM);

	if (data == NULL)
		return false;
	if (collector->data != NULL)
	{
		memcpy(data, collector->data, collector->used);
		pfree(collector->data);
	}
	collector->data = data;
	collector->size = size;
	return true;
}

/* Stores codes that min and max already cover. */
static void
store(RfCollector *collector, const int64 *codes, Size ncodes)
{
	Size needed = collector->used + ncodes * sizeof(int64);

	if (ncodes == 0)
		return;

	if (collector->form == FORM_LIST && needed > collector->size &&
		!grow_list(collector, needed))
		leave_list(collector);

	if (collector->form == FORM_BITMAP &&
		(collector->min < collector->base ||
		 rf_code_offset(collector->max, collector->base) / 8 >= collector->size))
		change_to_bloom(collector);

	switch (collector->form)
	{
		case FORM_LIST:
			memcpy(collector->data + collector->used, codes, ncodes * sizeof(int64));
			collector->used = needed;
			break;
		case FORM_BITMAP:
			set_bits(collector->data, collector->base, codes, ncodes);
			break;
		case FORM_BLOOM:
			rf_bloom_kernels()->add(collector->data,
									collector->size / RF_BLOOM_BLOCK_SIZE, codes, ncodes);
			break;
		case FORM_RANGE:
			break;
	}
}

/* Adds codes, which may repeat.  At its limit, the collector forgets detail instead. */
void
rf_collector_add(RfCollector *collector, const int64 *codes, Size ncodes)
{
	int64 min = collector->min;
	int64 max = collector->max;

	for (Size i = 0; i < ncodes; i++)
	{
		min = Min(min, codes[i]);
		max = Max(max, codes[i]);
	}
	collector->min = min;
	collector->max = max;
	collector->count += ncodes;
	store(collector, codes, ncodes);
}

/* The least and the greatest code.  There must be one. */
void
rf_collector_bounds(const RfCollector *collector, int64 *min, int64 *max)
{
	Assert(collector->count > 0);
	*min = collector->min;
	*max = collector->max;
}

/* The bytes that rf_collector_export() would write now. */
Size
rf_collector_export_size(const RfCollector *collector)
{
	return MAXALIGN(sizeof(RfCollector)) + collector->used;
}

/* Writes what has been collected, in a form that has no pointers. */
void
rf_collector_export(const RfCollector *collector, void *destination)
{
	memcpy(destination, collector, sizeof(RfCollector));
	if (collector->used > 0)
		memcpy((char *) destination + MAXALIGN(sizeof(RfCollector)), collector->data,
			   collector->used);
}

/* Adds what another collector with the same limits has exported. */
void
rf_collector_import(RfCollector *collector, const void *exported)
{
	const RfCollector *other = exported;
	const uint8 *data = (const uint8 *) exported + MAXALIGN(sizeof(RfCollector));

	collector->min = Min(collector->min, other->min);
	collector->max = Max(collector->max, other->max);
	collector->count += other->count;

	if (other->form == FORM_LIST || other->form == FORM_BITMAP)
	{
		store_contents(collector, other, data);
		return;
	}

	if (other->form == FORM_BLOOM && collector->form < FORM_BLOOM)
		change_to_bloom(collector);
	if (other->form == FORM_RANGE || other->size != collector->size)
		change_form(collector, FORM_RANGE, 0);
	for (Size i = 0; i < collector->size; i++)
		collector->data[i] |= data[i];
}

/* The bytes that the settings ask for a bloom of so many keys. */
static double
wanted_bloom_size(const RfCollector *collector, double keys)
{
	const RfCollectorLimits *limits = &collector->limits;
	double capacity = Max(keys * limits->bloom_factor, limits->min_bloom_entries);

	capacity = Max(Min(capacity, limits->max_bloom_entries), 1);
	return ceil(capacity * BLOOM_WANTED_BITS / 8 / RF_BLOOM_BLOCK_SIZE) *
		   RF_BLOOM_BLOCK_SIZE;
}

static bytea *
finish_exact(RfCollector *collector, RfFilter *filter, double *keys)
{
	bytea *image;

	/* Starting on one of the bitmap's own bytes lets it be copied. */
	if (collector->form == FORM_BITMAP)
		filter->min -= (int64) (rf_code_offset(filter->min, collector->base) % 8);
	filter->kind = RF_FILTER_EXACT;
	filter->size = rf_code_offset(filter->max, filter->min) / 8 + 1;
	image = rf_filter_make_image(filter);
	if (image == NULL)
		return NULL;

	if (collector->form == FORM_BITMAP)
		memcpy(filter->data,
			   collector->data + rf_code_offset(filter->min, collector->base) / 8,
			   filter->size);
	else
		set_bits(filter->data, filter->min, (int64 *) collector->data,
				 listed_codes(collector));
	*keys = (double) pg_popcount((char *) filter->data, (int) filter->size);
	return image;
}

/* Makes a bloom from the list, sized for *keys; counts the distinct keys into *keys. */
static bytea *
bloom_from_list(RfCollector *collector, RfFilter *filter, double *keys)
{
	Size room = TYPEALIGN_DOWN(RF_BLOOM_BLOCK_SIZE, collector->max_size);
	bytea *image;

	filter->size = (uint32) Min(wanted_bloom_size(collector, *keys), (double) room);
	image = rf_filter_make_image(filter);
	if (image == NULL)
		return NULL;
	*keys = (double) rf_bloom_kernels()->add(
		filter->data, filter->size / RF_BLOOM_BLOCK_SIZE, (int64 *) collector->data,
		listed_codes(collector));

	/* An overfull bloom takes new keys for old ones. */
	if (*keys * BLOOM_DEGRADED_BITS > filter->size * 8.0)
		*keys = Min(rf_bloom_count_keys(filter->data, filter->size / RF_BLOOM_BLOCK_SIZE),
					(double) collector->count);
	return image;
}

static bytea *
finish_bloom(RfCollector *collector, RfFilter *filter, double *keys)
{
	bytea *image;

	filter->kind = RF_FILTER_BLOOM;
	if (collector->form == FORM_LIST)
	{
		image = bloom_from_list(collector, filter, keys);

		/* Many duplicates made it larger than it need be. */
		if (image != NULL && wanted_bloom_size(collector, *keys) * 2 <= filter->size)
		{
			pfree(image);
			image = bloom_from_list(collector, filter, keys);
		}
		return image;
	}

	filter->size = collector->size;
	*keys = rf_bloom_count_keys(collector->data, filter->size / RF_BLOOM_BLOCK_SIZE);
	for (; wanted_bloom_size(collector, *keys) * 2 <= filter->size; filter->size /= 2)
		rf_bloom_fold(collector->data, filter->size / RF_BLOOM_BLOCK_SIZE);
	image = rf_filter_make_image(filter);
	if (image != NULL)
		memcpy(filter->data, collector->data, filter->size);
	return image;
}

static bool
suits_bitmap(const RfCollector *collector)
{
	uint64 worth = Max(collector->count * BITMAP_BYTES_PER_KEY, BITMAP_FREE_BYTES);

	return collector->form == FORM_BITMAP ||
		   (collector->form == FORM_LIST &&
			bitmap_size(collector) <= Min(worth, collector->max_size));
}

/* Says whether a finished bloom is degraded, and returns whether to keep it. */
static bool
judge_bloom(const RfCollector *collector, const RfFilter *filter,
			RfFilterSummary *summary)
{
	double bits_per_key = filter->size * 8.0 / Max(summary->keys, 1);

	if (summary->keys > collector->limits.max_bloom_entries)
	{
		summary->degraded = RF_DEGRADED_BY_MAX_ENTRIES;
		return false;
	}
	if (bits_per_key >= BLOOM_DEGRADED_BITS ||
		filter->size >= wanted_bloom_size(collector, summary->keys))
		return true;
	summary->degraded = RF_DEGRADED_BY_MEMORY;
	return bits_per_key >= BLOOM_USELESS_BITS;
}

/*
 * Returns the image of the best filter that the limits allow, and frees the collector.
 * The result is NULL only if not even a header could be allocated.
 */
bytea *
rf_collector_finish(RfCollector *collector, RfFilterSummary *summary)
{
	RfFilter filter = {.min = collector->min, .max = collector->max};
	bytea *image = NULL;

	summary->degraded = RF_NOT_DEGRADED;
	summary->keys = (double) collector->count;

	if (collector->count == 0)
	{
		filter = (RfFilter){.kind = RF_FILTER_EMPTY};
		image = rf_filter_make_image(&filter);
	}
	else if (suits_bitmap(collector))
		image = finish_exact(collector, &filter, &summary->keys);
	else if (collector->form != FORM_RANGE)
	{
		image = finish_bloom(collector, &filter, &summary->keys);
		if (image != NULL && !judge_bloom(collector, &filter, summary))
		{
			pfree(image);
			image = NULL;
		}
	}

	if (image == NULL)
	{
		if (summary->degraded == RF_NOT_DEGRADED)
			summary->degraded = RF_DEGRADED_BY_MEMORY;
		summary->keys = (double) collector->count;
		filter.kind = collector->count > 0 ? RF_FILTER_RANGE : RF_FILTER_EMPTY;
		filter.size = 0;
		image = rf_filter_make_image(&filter);
	}

	summary->kind = filter.kind;
	summary->size = filter.size;
	summary->min = collector->min;
	summary->max = collector->max;

	if (collector->data != NULL)
		pfree(collector->data);
	pfree(collector);
	return image;
}

/*
 * filter.c
 *	  A finished filter: its image, and testing codes against it.
 *
 * A filter lives in one bytea, its image, which is tested in place.  The same image is
 * handed to parallel workers and to other servers, so it holds no pointer and does not
 * depend on the byte order.  docs/remote.md describes the format.
 */
#include "postgres.h"

#include "fmgr.h"
#include "port/pg_bitutils.h"

#include "base/compat.h"
#include "filter/bloom.h"
#include "filter/filter.h"
#include "filter/hash.h"

#define IMAGE_MAGIC "RTFL"
#define IMAGE_VERSION 1

/* A longer run of codes is not searched for a member; the rows are tested sooner. */
#define WIDEST_BITMAP_GAP 2048
#define WIDEST_BLOOM_GAP 32

#define SAMPLED_CODES 8

/* Integers are little-endian, and unaligned in the image. */
typedef struct ImageHeader
{
	char magic[4];
	uint8 version;
	uint8 kind;
	uint8 padding;	/* bytes that belong to nothing, before and after the data */
	uint8 data_gap; /* how many of them come before it */
	uint64 min;
	uint64 max;
	uint64 size;
} ImageHeader;

/*
 * Allocates the image of a filter and points filter->data at its zeroed data.  Returns
 * NULL if memory is short.
 */
bytea *
rf_filter_make_image(RfFilter *filter)
{
	ImageHeader header = {.version = IMAGE_VERSION, .kind = filter->kind};
	Size length;
	bytea *image;
	char *body;

	/* Leave room to align ranges, and keep a bloom's blocks within cache lines. */
	header.padding = filter->kind == RF_FILTER_BLOOM || filter->kind == RF_FILTER_RANGES ?
						 RF_BLOOM_BLOCK_SIZE :
						 0;
	length = VARHDRSZ + sizeof(header) + header.padding + filter->size;
	image = palloc_extended(length, MCXT_ALLOC_ZERO | MCXT_ALLOC_NO_OOM);
	if (image == NULL)
		return NULL;
	SET_VARSIZE(image, length);

	body = VARDATA(image) + sizeof(header);
	if (header.padding > 0)
		header.data_gap = TYPEALIGN(RF_BLOOM_BLOCK_SIZE, body) - (uintptr_t) body;
	memcpy(header.magic, IMAGE_MAGIC, sizeof(header.magic));
	header.min = rf_little_endian((uint64) filter->min);
	header.max = rf_little_endian((uint64) filter->max);
	header.size = rf_little_endian(filter->size);
	memcpy(VARDATA(image), &header, sizeof(header));

	filter->data = (uint8 *) body + header.data_gap;
	return image;
}

/* Makes the filter of a finished set.  Returns its image, or NULL if memory is short. */
bytea *
rf_filter_of_ranges(const RfRangeSet *set, RfFilter *filter)
{
	bytea *image;

	*filter = (RfFilter){.kind = RF_FILTER_EMPTY};
	if (set->count > 0)
		*filter = (RfFilter){.kind = RF_FILTER_RANGES,
							 .min = set->ranges[0].min,
							 .max = set->ranges[set->count - 1].max,
							 .size = sizeof(RfCodeRange) * set->count};
	image = rf_filter_make_image(filter);
	if (image != NULL)
		memcpy(filter->data, set->ranges, filter->size);
	return image;
}

#define ranges_of(filter) ((const RfCodeRange *) (filter)->data)
#define count_ranges(filter) ((int) ((filter)->size / sizeof(RfCodeRange)))

static void
check_image(bool valid, const char *problem)
{
	if (unlikely(!valid))
		ereport(ERROR, (errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
						errmsg("invalid runtime filter: %s", problem)));
}

/* Would every code that the kernels let near the data find its byte there? */
static bool
size_fits_kind(const RfFilter *filter)
{
	switch (filter->kind)
	{
		case RF_FILTER_EXACT:
			return filter->size == rf_code_offset(filter->max, filter->min) / 8 + 1;
		case RF_FILTER_BLOOM:
			return filter->size > 0 && filter->size % RF_BLOOM_BLOCK_SIZE == 0;
		case RF_FILTER_RANGES:
			return count_ranges(filter) > 0;
		default:
			return filter->size == 0;
	}
}

static void
open_image(RfFilter *filter, const bytea *image, RfFilterKind last_kind)
{
	Size length = VARSIZE_ANY_EXHDR(image);
	ImageHeader header;
	uint64 size;

	check_image(length >= sizeof(header), "value is truncated");
	memcpy(&header, VARDATA_ANY(image), sizeof(header));
	check_image(memcmp(header.magic, IMAGE_MAGIC, sizeof(header.magic)) == 0,
				"value does not begin with \"" IMAGE_MAGIC "\"");
	if (header.version != IMAGE_VERSION)
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("unknown runtime filter format version %d", header.version),
				 errdetail("This server reads version %d.", IMAGE_VERSION),
				 errhint("Update runtime_filter on this server.")));

	size = rf_little_endian(header.size);
	check_image(size <= RF_MAX_FILTER_SIZE, "data is larger than any filter");
	check_image(length >= sizeof(header) + header.padding + size, "value is truncated");
	check_image(length == sizeof(header) + header.padding + size,
				"value is longer than its header says");
	check_image(header.data_gap <= header.padding, "data begins beyond its padding");
	check_image(header.kind <= last_kind, "unknown kind");

	filter->kind = header.kind;
	filter->min = (int64) rf_little_endian(header.min);
	filter->max = (int64) rf_little_endian(header.max);
	filter->size = size;
	filter->data = (uint8 *) VARDATA_ANY(image) + sizeof(header) + header.data_gap;

	check_image(filter->min <= filter->max, "minimum is above maximum");
	check_image(size_fits_kind(filter), "size of data does not fit its kind");
}

/* Points a filter into a detoasted image, which may have come from anyone. */
void
rf_filter_open_image(RfFilter *filter, const bytea *image)
{
	open_image(filter, image, RF_FILTER_BLOOM);
}

/* The same for one that this query has made. */
void
rf_filter_open_local_image(RfFilter *filter, const bytea *image)
{
	open_image(filter, image, RF_FILTER_RANGES);
}

/* The loops have no branch on the data: which rows pass is not predictable. */
static int
select_range(const RfFilter *filter, int64 *codes, uint16 *rows, int nrows, RfPacer pacer)
{
	int64 min = filter->min;
	uint64 span = rf_code_offset(filter->max, min);
	int kept = 0;

	for (int i = 0; i < nrows; i++)
	{
		int64 code = codes[i];

		rf_keep_pace(&pacer);
		codes[kept] = code;
		rows[kept] = rows[i];
		kept += rf_code_offset(code, min) <= span;
	}
	return kept;
}

/* Of an exact filter. */
RfBitmap
rf_filter_bitmap(const RfFilter *filter)
{
	return (RfBitmap){filter->data, filter->min,
					  (uint32) rf_code_offset(filter->max, filter->min)};
}

/* The bounds are cheaper to test, but come last if they seem to remove few rows. */
static int
select_bloom(const RfFilter *filter, int64 *codes, uint16 *rows, int nrows, RfPacer pacer)
{
	const RfBloomKernels *kernels = rf_bloom_kernels();
	uint32 nblocks = filter->size / RF_BLOOM_BLOCK_SIZE;
	int outside = 0;

	for (int i = 0; i < Min(nrows, SAMPLED_CODES); i++)
		outside += codes[i] < filter->min || codes[i] > filter->max;
	if (outside > SAMPLED_CODES / 4)
	{
		nrows = select_range(filter, codes, rows, nrows, pacer);
		return kernels->select(filter->data, nblocks, codes, rows, nrows,
							   rf_idle_pacer(codes));
	}
	nrows = kernels->select(filter->data, nblocks, codes, rows, nrows, pacer);
	return select_range(filter, codes, rows, nrows, rf_idle_pacer(codes));
}

/*
 * Keeps rows[i] if codes[i] may be in the filter, and returns how many are kept.
 * Scribbles on codes.
 */
int
rf_filter_select(const RfFilter *filter, int64 *codes, uint16 *rows, int nrows,
				 RfPacer pacer)
{
	switch (filter->kind)
	{
		case RF_FILTER_EMPTY:
			return 0;
		case RF_FILTER_RANGE:
			return select_range(filter, codes, rows, nrows, pacer);
		case RF_FILTER_EXACT:
			return rf_exact_select(rf_filter_bitmap(filter), codes, rows, nrows, pacer);
		case RF_FILTER_BLOOM:
			return select_bloom(filter, codes, rows, nrows, pacer);
		case RF_FILTER_RANGES:
			return rf_ranges_select(ranges_of(filter), count_ranges(filter), codes, rows,
									nrows, pacer);
	}
	pg_unreachable();
}

/* May this code be in the filter?  "No" is certain. */
bool
rf_filter_contains(const RfFilter *filter, int64 code)
{
	if (filter->kind == RF_FILTER_EMPTY || code < filter->min || code > filter->max)
		return false;
	if (filter->kind == RF_FILTER_BLOOM)
		return rf_bloom_kernels()->contains(filter->data,
											filter->size / RF_BLOOM_BLOCK_SIZE, code);
	if (filter->kind == RF_FILTER_RANGES)
		return rf_ranges_overlap(ranges_of(filter), count_ranges(filter), code, code);
	return filter->kind == RF_FILTER_RANGE ||
		   rf_exact_contains(rf_filter_bitmap(filter), code);
}

/* May some code from min to max be in the filter?  "No" is certain. */
bool
rf_filter_overlaps(const RfFilter *filter, int64 min, int64 max)
{
	uint64 span;

	min = Max(min, filter->min);
	max = Min(max, filter->max);
	if (filter->kind == RF_FILTER_EMPTY || min > max)
		return false;
	if (filter->kind == RF_FILTER_RANGES)
		return rf_ranges_overlap(ranges_of(filter), count_ranges(filter), min, max);
	span = rf_code_offset(max, min);
	if (span >= (filter->kind == RF_FILTER_EXACT ? WIDEST_BITMAP_GAP : WIDEST_BLOOM_GAP))
		return true;

	for (uint64 i = 0; i <= span; i++)
	{
		uint64 bit = rf_code_offset(min, filter->min) + i;

		if (filter->kind == RF_FILTER_EXACT && filter->data[bit / 8] == 0)
			i += 7 - bit % 8;
		else if (rf_filter_contains(filter, (int64) (min + i)))
			return true;
	}
	return false;
}

/* Adds all the codes that pass to a set; of a bloom, all between its bounds. */
void
rf_filter_list_ranges(const RfFilter *filter, RfRangeSet *set)
{
	if (filter->kind == RF_FILTER_RANGES)
		for (int i = 0; i < count_ranges(filter); i++)
			rf_range_set_add(set, ranges_of(filter)[i]);
	else if (filter->kind == RF_FILTER_EXACT)
		for (uint32 i = 0; i < filter->size; i++)
			for (uint32 bits = filter->data[i]; bits != 0; bits &= bits - 1)
			{
				int64 code = filter->min + ((int64) i * 8 + pg_rightmost_one_pos32(bits));

				rf_range_set_add(set, (RfCodeRange){code, code});
			}
	else if (filter->kind != RF_FILTER_EMPTY)
		rf_range_set_add(set, (RfCodeRange){filter->min, filter->max});
}

/* As EXPLAIN shows it. */
const char *
rf_filter_kind_name(RfFilterKind kind)
{
	static const char *const names[] = {[RF_FILTER_EMPTY] = "empty",
										[RF_FILTER_RANGE] = "min/max",
										[RF_FILTER_EXACT] = "exact",
										[RF_FILTER_BLOOM] = "bloom",
										[RF_FILTER_RANGES] = "ranges"};

	return names[kind];
}

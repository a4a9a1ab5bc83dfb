/*
 * filter.h
 *	  A finished filter: a set of codes that may hold too many, never too few.
 */
#ifndef RF_FILTER_H
#define RF_FILTER_H

#include "filter/exact.h"
#include "filter/ranges.h"

/* The values are part of the image format. */
typedef enum RfFilterKind
{
	RF_FILTER_EMPTY = 0, /* passes nothing */
	RF_FILTER_RANGE = 1, /* passes min to max */
	RF_FILTER_EXACT = 2, /* and of those, the codes whose bit is set */
	RF_FILTER_BLOOM = 3, /* and of those, the codes that the bloom may hold */

	/* Its data are finished RfCodeRanges, as this machine has them.  It is never sent. */
	RF_FILTER_RANGES = 4
} RfFilterKind;

typedef struct RfFilter
{
	RfFilterKind kind;
	int64 min;
	int64 max;
	uint32 size; /* bytes of data */
	uint8 *data; /* the bitmap, the bloom or the ranges, inside an image */
} RfFilter;

#define RF_PASS_ALL \
	((RfFilter){.kind = RF_FILTER_RANGE, .min = PG_INT64_MIN, .max = PG_INT64_MAX})

/* The most data that a filter holds; well below what a bytea can. */
#define RF_MAX_FILTER_SIZE ((Size) 256 * 1024 * 1024)

extern bytea *rf_filter_make_image(RfFilter *filter);
extern void rf_filter_open_image(RfFilter *filter, const bytea *image);
extern void rf_filter_open_local_image(RfFilter *filter, const bytea *image);
extern bytea *rf_filter_of_ranges(const RfRangeSet *set, RfFilter *filter);
extern void rf_filter_list_ranges(const RfFilter *filter, RfRangeSet *set);

extern int rf_filter_select(const RfFilter *filter, int64 *codes, uint16 *rows, int nrows,
							RfPacer pacer);
extern RfBitmap rf_filter_bitmap(const RfFilter *filter);
extern bool rf_filter_contains(const RfFilter *filter, int64 code);
extern bool rf_filter_overlaps(const RfFilter *filter, int64 min, int64 max);
extern const char *rf_filter_kind_name(RfFilterKind kind);

/* The distance from min to code, which wraps to a huge one if code is below min. */
static inline uint64
rf_code_offset(int64 code, int64 min)
{
	return (uint64) code - (uint64) min;
}

#endif /* RF_FILTER_H */

/*
 * ranges.h
 *	  Unions of ranges of codes.
 */
#ifndef RF_RANGES_H
#define RF_RANGES_H

#include "base/cpu.h"

/* Both ends belong to it.  If min is above max, it is empty. */
typedef struct RfCodeRange
{
	int64 min;
	int64 max;
} RfCodeRange;

#define RF_ALL_CODES ((RfCodeRange){PG_INT64_MIN, PG_INT64_MAX})
#define RF_NO_CODES ((RfCodeRange){PG_INT64_MAX, PG_INT64_MIN})

/* After rf_range_set_finish(), its ranges ascend and do not touch. */
typedef struct RfRangeSet
{
	MemoryContext context;
	int limit;
	bool is_coarse; /* it has closed gaps, to stay within the limit */
	int capacity;
	int count;
	RfCodeRange *ranges;
} RfRangeSet;

/* A set takes this many bytes for each range of its limit, and its filter half that. */
#define RF_RANGE_SET_BYTES (3 * sizeof(RfCodeRange))

extern RfRangeSet *rf_range_set_create(int limit);
extern void rf_range_set_add(RfRangeSet *set, RfCodeRange range);
extern void rf_range_set_finish(RfRangeSet *set);

extern bool rf_ranges_overlap(const RfCodeRange *ranges, int count, int64 min, int64 max);
extern int rf_ranges_select(const RfCodeRange *ranges, int count, const int64 *codes,
							uint16 *rows, int nrows, RfPacer pacer);

static inline RfCodeRange
rf_range_intersect(RfCodeRange a, RfCodeRange b)
{
	return (RfCodeRange){Max(a.min, b.min), Min(a.max, b.max)};
}

#endif /* RF_RANGES_H */

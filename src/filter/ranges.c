/*
 * ranges.c
 *	  Unions of ranges of codes.
 *
 * They stand for what a set of keys cannot: the rows that lie between some row's bounds,
 * or the moments of some days.  A set that outgrows its limit, or memory, closes its
 * narrowest gaps.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "filter/ranges.h"

#define FIRST_CAPACITY 16

/* An empty set, which lives in the current memory context. */
RfRangeSet *
rf_range_set_create(int limit)
{
	RfRangeSet *set = palloc(sizeof(RfRangeSet));

	*set = (RfRangeSet){.context = CurrentMemoryContext,
						.limit = Max(limit, 1),
						.capacity = FIRST_CAPACITY,
						.ranges = palloc(sizeof(RfCodeRange) * FIRST_CAPACITY)};
	return set;
}

#define ST_SORT sort_ranges
#define ST_ELEMENT_TYPE RfCodeRange
#define ST_COMPARE(a, b) (((a)->min > (b)->min) - ((a)->min < (b)->min))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* How many codes lie between a range and one that begins no earlier. */
static uint64
gap_between(RfCodeRange first, RfCodeRange second)
{
	return second.min > first.max ? (uint64) second.min - (uint64) first.max - 1 : 0;
}

/* The ranges must be sorted. */
static void
close_gaps(RfRangeSet *set, uint64 widest)
{
	RfCodeRange *last = set->ranges;

	for (int i = 1; i < set->count; i++)
		if (gap_between(*last, set->ranges[i]) <= widest)
			last->max = Max(last->max, set->ranges[i].max);
		else
			*++last = set->ranges[i];
	set->count = Min(set->count, (int) (last - set->ranges) + 1);
}

static void
shrink(RfRangeSet *set, int limit)
{
	int gaps[64] = {0}; /* by their highest bit */
	int bit = 0;

	sort_ranges(set->ranges, set->count);
	close_gaps(set, 0);
	if (set->count <= limit)
		return;

	for (int i = 1; i < set->count; i++)
		gaps[pg_leftmost_one_pos64(gap_between(set->ranges[i - 1], set->ranges[i]))]++;
	for (int left = set->count - gaps[0]; left > limit; left -= gaps[bit])
		bit++;
	close_gaps(set, PG_UINT64_MAX >> (63 - bit));
	set->is_coarse = true;
}

static void
make_room(RfRangeSet *set)
{
	int capacity = Min(2 * set->capacity, 2 * set->limit);
	RfCodeRange *ranges = NULL;

	if (capacity > set->capacity)
		ranges = MemoryContextAllocExtended(set->context, sizeof(RfCodeRange) * capacity,
											MCXT_ALLOC_NO_OOM);
	if (ranges == NULL)
	{
		shrink(set, set->capacity / 2);
		return;
	}
	memcpy(ranges, set->ranges, sizeof(RfCodeRange) * set->count);
	pfree(set->ranges);
	set->ranges = ranges;
	set->capacity = capacity;
}

/* Ranges may come in any order, overlap, or be empty. */
void
rf_range_set_add(RfRangeSet *set, RfCodeRange range)
{
	RfCodeRange *last = &set->ranges[Max(set->count - 1, 0)];

	if (range.min > range.max)
		return;
	if (set->count > 0 && range.min >= last->min && gap_between(*last, range) == 0)
	{
		last->max = Max(last->max, range.max);
		return;
	}
	if (set->count == set->capacity)
		make_room(set);
	set->ranges[set->count++] = range;
}

/* Puts the ranges in order, and within the limit.  More may be added afterwards. */
void
rf_range_set_finish(RfRangeSet *set)
{
	shrink(set, set->limit);
}

/* The last of some ranges that begins no later than a code, or else the first. */
static inline const RfCodeRange *
find_range(const RfCodeRange *ranges, int count, int64 code)
{
	for (; count > 1; count -= count / 2)
		ranges += ranges[count / 2].min <= code ? count / 2 : 0;
	return ranges;
}

/* Is some code from min to max in one of these finished ranges?  There must be one. */
bool
rf_ranges_overlap(const RfCodeRange *ranges, int count, int64 min, int64 max)
{
	const RfCodeRange *range = find_range(ranges, count, max);

	return range->min <= max && range->max >= min;
}

/*
 * Keeps rows[i] if codes[i] is in one of them, and returns how many are kept.  Rows often
 * lie in the order of their codes, so that few of the ranges need to be searched.
 */
int
rf_ranges_select(const RfCodeRange *ranges, int count, const int64 *codes, uint16 *rows,
				 int nrows, RfPacer pacer)
{
	RfCodeRange span = RF_NO_CODES;
	const RfCodeRange *first;
	const RfCodeRange *last;
	int kept = 0;

	for (int i = 0; i < nrows; i++)
	{
		rf_keep_pace(&pacer);
		span = (RfCodeRange){Min(span.min, codes[i]), Max(span.max, codes[i])};
	}
	first = find_range(ranges, count, span.min);
	last = find_range(ranges, count, span.max);
	if (last->min > span.max || last->max < span.min)
		return 0;
	if (first->min <= span.min && first->max >= span.max)
		return nrows;

	for (int i = 0; i < nrows; i++)
	{
		const RfCodeRange *range = find_range(first, (int) (last - first) + 1, codes[i]);

		rows[kept] = rows[i];
		kept += (codes[i] >= range->min) & (codes[i] <= range->max);
	}
	return kept;
}

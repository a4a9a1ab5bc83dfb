/*
 * numbering.c
 *	  Giving 64-bit codes the numbers 1, 2, 3 and so on.
 *
 * Codes that lie close together index an array, and any others a hash table.  The choice
 * is made anew whenever a code does not fit.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "compute/numbering.h"
#include "compute/room.h"

/* An array may span this many codes, or so many for each one that it holds. */
#define SMALL_SPAN 16384
#define SPAN_PER_CODE 8

#define FEWEST_SLOTS 64

/* 2^64 divided by the golden ratio, which spreads evenly spaced codes best */
#define MULTIPLIER UINT64CONST(0x9E3779B97F4A7C15)

/* The slot of a hash table that has a code's number, or else would get it. */
static inline int32 *
hashed_slot(const RfNumbering *numbering, int64 code)
{
	uint64 place = ((uint64) code * MULTIPLIER) >> numbering->shift;

	while (numbering->slots[place] != 0 &&
		   numbering->codes[numbering->slots[place]] != code)
		place = (place + 1) & (numbering->nslots - 1);
	return &numbering->slots[place];
}

static inline int32
look_up(const RfNumbering *numbering, int64 code)
{
	uint64 place = (uint64) code - (uint64) numbering->base;

	if (numbering->shift != 0)
		return *hashed_slot(numbering, code);
	return place < numbering->nslots ? numbering->slots[place] : 0;
}

/* Returns false if the slots have no room for a number. */
static inline bool
enter(RfNumbering *numbering, int32 number)
{
	int64 code = numbering->codes[number];
	uint64 place = (uint64) code - (uint64) numbering->base;

	if (numbering->shift != 0 ? 2 * (uint64) number > numbering->nslots :
								place >= numbering->nslots)
		return false;
	*(numbering->shift != 0 ? hashed_slot(numbering, code) : &numbering->slots[place]) =
		number;
	return true;
}

/*
 * Makes new slots for the codes as they are now, with room for more.  Returns false if
 * memory is short, and leaves the old slots.
 */
bool
rf_numbering_rebuild(RfNumbering *numbering)
{
	int64 min = PG_INT64_MAX;
	int64 max = PG_INT64_MIN;
	uint64 span;
	uint64 nslots;
	bool is_array;
	int32 *slots;

	if (numbering->last == 0)
		return true;
	for (int number = 1; number <= numbering->last; number++)
	{
		min = Min(min, numbering->codes[number]);
		max = Max(max, numbering->codes[number]);
	}
	span = (uint64) max - (uint64) min;
	is_array = span < Max(SMALL_SPAN, SPAN_PER_CODE * (uint64) numbering->last);
	nslots = is_array ? 2 * span + FEWEST_SLOTS :
						pg_nextpower2_64(4 * (uint64) numbering->last - 4 + FEWEST_SLOTS);
	slots = palloc_extended(sizeof(int32) * nslots,
							MCXT_ALLOC_HUGE | MCXT_ALLOC_NO_OOM | MCXT_ALLOC_ZERO);
	if (slots == NULL)
		return false;

	if (numbering->slots != NULL)
		pfree(numbering->slots);
	numbering->slots = slots;
	numbering->nslots = nslots;
	numbering->base = (int64) ((uint64) min - (nslots - span) / 2);
	numbering->shift = is_array ? 0 : 64 - pg_leftmost_one_pos64(nslots);
	for (int number = 1; number <= numbering->last; number++)
		(void) enter(numbering, number);
	return true;
}

static int32
add_new(RfNumbering *numbering, int64 code)
{
	if (!rf_make_room(numbering->codes, numbering->capacity, numbering->last + 2))
		return 0;
	numbering->codes[++numbering->last] = code;
	if (enter(numbering, numbering->last) || rf_numbering_rebuild(numbering))
		return numbering->last;
	numbering->last--;
	return 0;
}

/* Returns a code's number, which is the next if it is new, or zero if memory is short. */
int32
rf_numbering_add(RfNumbering *numbering, int64 code)
{
	int32 number = look_up(numbering, code);

	return number != 0 ? number : add_new(numbering, code);
}

/* The same for some entries.  If it returns false, their numbers mean nothing. */
bool
rf_numbering_assign(RfNumbering *numbering, const int64 *codes, const RfEntries *entries,
					int32 *numbers)
{
	RfNumbering copy = *numbering; /* for the registers */
	int i;

	rf_foreach_entry(i, entries)
	{
		numbers[i] = look_up(&copy, codes[i]);
		if (likely(numbers[i] != 0))
			continue;
		numbers[i] = add_new(numbering, codes[i]);
		if (numbers[i] == 0)
			return false;
		copy = *numbering;
	}
	return true;
}

/* Gets the numbers of some entries' codes, and zero for those that have none. */
void
rf_numbering_find(const RfNumbering *numbering, const int64 *codes,
				  const RfEntries *entries, int32 *numbers)
{
	RfNumbering copy = *numbering;
	int i;

	rf_foreach_entry(i, entries)
		numbers[i] = look_up(&copy, codes[i]);
}

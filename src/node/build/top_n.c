/*
 * top_n.c
 *	  The best keys that a bounded Sort has been given.
 *
 * Once it has N rows, a row whose first key is worse than all of theirs cannot be among
 * its first N.  One that ties may be, by a later key; and so may one that has the same
 * code, which need not mean the same value.
 */
#include "postgres.h"

#include "lib/binaryheap.h"
#include "miscadmin.h"

#include "node/build/top_n.h"

/* With more, the heap does not stay in the processor's cache. */
#define MOST_KEYS 20000

struct RfTopN
{
	int64 flip;		  /* the bits to invert, so that the least code is the best */
	binaryheap *heap; /* of addresses in "codes", with the worst on top */
	int64 codes[FLEXIBLE_ARRAY_MEMBER];
};

static int
compare_codes(Datum a, Datum b, void *unused)
{
	int64 first = *(const int64 *) DatumGetPointer(a);
	int64 second = *(const int64 *) DatumGetPointer(b);

	return (first > second) - (first < second);
}

/* Makes room for so many, or returns NULL if they are none or too many. */
RfTopN *
rf_top_n_create(int64 count, bool is_descending)
{
	RfTopN *best;

	if (count <= 0 || count > MOST_KEYS ||
		count * (sizeof(int64) + sizeof(Datum)) > (Size) work_mem * 1024)
		return NULL;
	best = palloc(offsetof(RfTopN, codes) + sizeof(int64) * count);
	best->flip = is_descending ? ~INT64CONST(0) : 0;
	best->heap = binaryheap_allocate((int) count, compare_codes, NULL);
	return best;
}

/* Takes a row's code.  If fewer codes are wanted from now on, says which. */
bool
rf_top_n_add(RfTopN *best, int64 code, RfCodeRange *wanted)
{
	binaryheap *heap = best->heap;
	int64 *worst;

	code ^= best->flip;
	if (heap->bh_size < heap->bh_space)
	{
		best->codes[heap->bh_size] = code;
		binaryheap_add(heap, PointerGetDatum(&best->codes[heap->bh_size]));
		if (heap->bh_size < heap->bh_space)
			return false;
	}
	else
	{
		worst = (int64 *) DatumGetPointer(binaryheap_first(heap));
		if (code >= *worst)
			return false;
		*worst = code;
		binaryheap_replace_first(heap, PointerGetDatum(worst));
	}

	worst = (int64 *) DatumGetPointer(binaryheap_first(heap));
	*wanted = best->flip != 0 ? (RfCodeRange){~*worst, PG_INT64_MAX} :
								(RfCodeRange){PG_INT64_MIN, *worst};
	return true;
}

/*
 * packed.c
 *	  Reading a packed column into a vector.
 */
#include "postgres.h"

#include "base/cpu.h"
#include "batch/kernels.h"
#include "cache/packed.h"

/* Is compiled once for each width. */
static pg_attribute_always_inline void
gather(const void *distances, int width, int64 base, const uint16 *rows, int nrows,
	   int64 *values)
{
	for (int i = 0; i < nrows; i++)
		values[i] = (int64) (base + rf_distance(distances, width, rows[i]));
}

/* Has no branch on the data. */
static void
read_nulls(const RfPacked *packed, int first, const uint16 *rows, RfVector *vector)
{
	const uint64 *bitmap = packed->nulls;

	for (int start = 0; start < vector->count; start += 64)
	{
		uint64 nulls = 0;

		for (int i = Min(start + 64, vector->count) - 1; i >= start; i--)
		{
			uint32 row = first + rows[i];
			uint64 is_null = bitmap[row / 64] >> (row % 64) & 1;

			vector->values[i] &= (int64) (is_null - 1);
			nulls = 2 * nulls + is_null;
		}
		vector->nulls.words[start / 64] = nulls;
		vector->has_nulls |= nulls != 0;
	}
}

/* Reads the rows first + rows[i], which ascend, and of which there is at least one. */
void
rf_packed_read(const RfPacked *packed, int first, const uint16 *rows, int nrows,
			   RfVector *vector)
{
	const char *distances =
		(const char *) packed->distances + (Size) first * packed->width;
	int64 base = packed->base;
	int64 *values = vector->values;
	int span = (rows[nrows - 1] + 1) * packed->width;
	bool is_dense = packed->width > 0 && rows[nrows - 1] == nrows - 1;

	/* The next batch is likely to follow this one, and to want as many of its rows. */
	vector->pacer = is_dense ? (RfPacer){(uintptr_t) distances + span, packed->width} :
							   rf_idle_pacer(vector);
	if (!is_dense && nrows * RF_CACHE_LINE > span / 2)
		for (int at = span; at < 2 * span; at += RF_CACHE_LINE)
			rf_prefetch(distances + at);

	if (packed->width == 0)
		gather(distances, 0, base, rows, nrows, values);
	else if (is_dense)
		rf_kernels()->widen(distances, packed->width, base, nrows, values);
	else if (packed->width == sizeof(uint8))
		gather(distances, sizeof(uint8), base, rows, nrows, values);
	else if (packed->width == sizeof(uint16))
		gather(distances, sizeof(uint16), base, rows, nrows, values);
	else if (packed->width == sizeof(uint32))
		gather(distances, sizeof(uint32), base, rows, nrows, values);
	else
		gather(distances, sizeof(uint64), base, rows, nrows, values);

	vector->count = nrows;
	vector->by_value = packed->by_value;
	vector->dictionary = base;
	vector->dictionary_size = packed->dictionary_size;
	vector->has_nulls = false;
	if (packed->nulls != NULL)
		read_nulls(packed, first, rows, vector);
	else
		rf_mask_fill(&vector->nulls, nrows, false);
}

/*
 * Narrows such rows to those whose values are in a bitmap.  Returns false, and does
 * nothing, unless they are all the first so many and their distances are narrow.
 */
bool
rf_packed_select(const RfPacked *packed, int first, RfBitmap bitmap, uint16 *rows,
				 int *nrows)
{
	RfNarrowCodes codes = {(const char *) packed->distances +
							   (Size) first * packed->width,
						   packed->width, packed->base};
	int count;

	if (!packed->by_value || packed->width == 0 || packed->width == sizeof(uint64) ||
		rows[*nrows - 1] != *nrows - 1)
		return false;
	count = rf_exact_select_narrow(bitmap, codes, rows, *nrows);

	*nrows = packed->nulls != NULL ? 0 : count;
	for (int i = 0; packed->nulls != NULL && i < count; i++)
	{
		rows[*nrows] = rows[i];
		*nrows += !rf_packed_is_null(packed, first + rows[i]);
	}
	return true;
}

/*
 * exact.h
 *	  The kernels of an exact filter, which has a bit for each code from min to max.
 */
#ifndef RF_EXACT_H
#define RF_EXACT_H

#include "base/cpu.h"

/* Bit 0 of its first byte stands for min, and it has bytes up to bit "span". */
typedef struct RfBitmap
{
	const uint8 *data;
	int64 min;
	uint32 span;
} RfBitmap;

/* Codes as their distances from a base, which are unsigned and 1, 2 or 4 bytes wide. */
typedef struct RfNarrowCodes
{
	const void *distances;
	int width;
	int64 base;
} RfNarrowCodes;

extern int rf_exact_select_narrow(RfBitmap bitmap, RfNarrowCodes codes, uint16 *rows,
								  int nrows);
extern int rf_exact_select_portable(RfBitmap bitmap, const int64 *codes, uint16 *rows,
									int nrows, RfPacer pacer);
extern int rf_exact_select(RfBitmap bitmap, const int64 *codes, uint16 *rows, int nrows,
						   RfPacer pacer);

/* Has no branch on the code: which ones pass is not predictable. */
static inline bool
rf_exact_contains(RfBitmap bitmap, int64 code)
{
	uint64 offset = (uint64) code - (uint64) bitmap.min;
	uint64 bit = Min(offset, bitmap.span);

	return (offset <= bitmap.span) & (bitmap.data[bit / 8] >> (bit % 8));
}

#endif /* RF_EXACT_H */

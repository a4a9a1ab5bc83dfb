/*
 * kernels.h
 *	  The inner loops of conditions, with and without vector instructions.
 */
#ifndef RF_KERNELS_H
#define RF_KERNELS_H

#include "batch/vector.h"

typedef struct RfKernels
{
	/* Adds to a mask the entries whose code lies from min to max, where min <= max. */
	void (*add_range)(const int64 *codes, int count, int64 min, int64 max, RfMask *mask);

	/* Adds a base to unsigned integers that are 1, 2, 4 or 8 bytes wide. */
	void (*widen)(const void *integers, int width, int64 base, int count, int64 *sums);
} RfKernels;

extern const RfKernels rf_portable_kernels;

extern const RfKernels *rf_kernels(void);

#endif /* RF_KERNELS_H */

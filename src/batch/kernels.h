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
} RfKernels;

extern const RfKernels rf_portable_kernels;

extern const RfKernels *rf_kernels(void);

#endif /* RF_KERNELS_H */

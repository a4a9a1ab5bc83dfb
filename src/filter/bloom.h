/*
 * bloom.h
 *	  The kernels of a split-block bloom filter.
 */
#ifndef RF_BLOOM_H
#define RF_BLOOM_H

#include "base/cpu.h"

#define RF_BLOOM_BLOCK_SIZE 32

/* A key sets this many bits, one in each 32-bit word of its block. */
#define RF_BLOOM_WORDS 8

typedef struct RfBloomKernels
{
	/* Adds codes; returns how many of them were not in the filter before. */
	Size (*add)(uint8 *blocks, uint32 nblocks, const int64 *codes, Size ncodes);

	/* Keeps rows[i] and codes[i] if that may be in the filter; returns how many. */
	int (*select)(const uint8 *blocks, uint32 nblocks, int64 *codes, uint16 *rows,
				  int nrows, RfPacer pacer);

	/* The same for one code. */
	bool (*contains)(const uint8 *blocks, uint32 nblocks, int64 code);
} RfBloomKernels;

extern const RfBloomKernels rf_bloom_portable;

extern const RfBloomKernels *rf_bloom_kernels(void);

extern void rf_bloom_fold(uint8 *blocks, uint32 nblocks);
extern double rf_bloom_count_keys(const uint8 *blocks, uint32 nblocks);

#endif /* RF_BLOOM_H */

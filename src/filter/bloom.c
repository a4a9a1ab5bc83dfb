/*
 * bloom.c
 *	  The kernels of a split-block bloom filter.
 *
 * The upper half of a code's hash picks a 256-bit block, and the lower half picks one bit
 * in each of the block's eight words, so a test touches one cache line and is a handful
 * of vector instructions (Putze, Sanders and Singler, "Cache-, Hash- and Space-Efficient
 * Bloom Filters").  Words are little-endian on every machine.
 *
 * The AVX2 kernels and the portable ones set and test the very same bits.
 */
#include "postgres.h"

#include <math.h>

#include "port/pg_bitutils.h"

#include "filter/bloom.h"
#include "filter/hash.h"

/* Odd multipliers, one per word; these are the Parquet format's. */
static const uint32 salts[RF_BLOOM_WORDS] = {0x47b6137b, 0x44974d91, 0x8824ad5b,
											 0xa2b7289d, 0x705495c7, 0x2df1424b,
											 0x9efc4947, 0x5c6bfb31};

/* The top five bits of a salted hash pick the bit in a word. */
#define BIT_SHIFT 27

/* Scales rather than masks, so that the number of blocks need not be a power of two. */
static inline Size
block_offset(uint64 hash, uint32 nblocks)
{
	return (Size) (((hash >> 32) * nblocks) >> 32) * RF_BLOOM_BLOCK_SIZE;
}

static inline uint32
bit_in_block(uint64 hash, int word)
{
	return word * 32 + (((uint32) hash * salts[word]) >> BIT_SHIFT);
}

static inline bool
block_has(const uint8 *block, uint64 hash)
{
	uint32 found = 1;

	for (int word = 0; word < RF_BLOOM_WORDS; word++)
	{
		uint32 bit = bit_in_block(hash, word);

		found &= block[bit / 8] >> (bit % 8);
	}
	return found != 0;
}

static Size
add_portable(uint8 *blocks, uint32 nblocks, const int64 *codes, Size ncodes)
{
	Size added = 0;

	for (Size i = 0; i < ncodes; i++)
	{
		uint64 hash = rf_hash_code(codes[i]);
		uint8 *block = blocks + block_offset(hash, nblocks);

		added += !block_has(block, hash);
		for (int word = 0; word < RF_BLOOM_WORDS; word++)
		{
			uint32 bit = bit_in_block(hash, word);

			block[bit / 8] |= 1 << (bit % 8);
		}
	}
	return added;
}

static inline bool
contains_portable(const uint8 *blocks, uint32 nblocks, int64 code)
{
	uint64 hash = rf_hash_code(code);

	return block_has(blocks + block_offset(hash, nblocks), hash);
}

static int
select_portable(const uint8 *blocks, uint32 nblocks, int64 *codes, uint16 *rows,
				int nrows, RfPacer pacer)
{
	int kept = 0;

	for (int i = 0; i < nrows; i++)
	{
		int64 code = codes[i];

		rf_keep_pace(&pacer);
		codes[kept] = code;
		rows[kept] = rows[i];
		kept += contains_portable(blocks, nblocks, code);
	}
	return kept;
}

const RfBloomKernels rf_bloom_portable = {add_portable, select_portable,
										  contains_portable};

#ifdef RF_HAVE_AVX2

#include <immintrin.h>

static inline RF_TARGET_AVX2 __m256i
block_mask(uint64 hash)
{
	__m256i salted = _mm256_mullo_epi32(_mm256_set1_epi32((int32) hash),
										_mm256_loadu_si256((const __m256i *) salts));

	return _mm256_sllv_epi32(_mm256_set1_epi32(1), _mm256_srli_epi32(salted, BIT_SHIFT));
}

static RF_TARGET_AVX2 Size
add_avx2(uint8 *blocks, uint32 nblocks, const int64 *codes, Size ncodes)
{
	Size added = 0;

	for (Size i = 0; i < ncodes; i++)
	{
		uint64 hash = rf_hash_code(codes[i]);
		__m256i *block = (__m256i *) (blocks + block_offset(hash, nblocks));
		__m256i bits = _mm256_loadu_si256(block);
		__m256i mask = block_mask(hash);

		added += !_mm256_testc_si256(bits, mask);
		_mm256_storeu_si256(block, _mm256_or_si256(bits, mask));
	}
	return added;
}

static inline RF_TARGET_AVX2 bool
contains_avx2(const uint8 *blocks, uint32 nblocks, int64 code)
{
	uint64 hash = rf_hash_code(code);
	const __m256i *block = (const __m256i *) (blocks + block_offset(hash, nblocks));

	return _mm256_testc_si256(_mm256_loadu_si256(block), block_mask(hash));
}

static RF_TARGET_AVX2 int
select_avx2(const uint8 *blocks, uint32 nblocks, int64 *codes, uint16 *rows, int nrows,
			RfPacer pacer)
{
	int kept = 0;

	for (int i = 0; i < nrows; i++)
	{
		int64 code = codes[i];

		rf_keep_pace(&pacer);
		codes[kept] = code;
		rows[kept] = rows[i];
		kept += contains_avx2(blocks, nblocks, code);
	}
	return kept;
}

static const RfBloomKernels avx2_kernels = {add_avx2, select_avx2, contains_avx2};

#endif /* RF_HAVE_AVX2 */

/* The fastest kernels that this processor can run. */
const RfBloomKernels *
rf_bloom_kernels(void)
{
#ifdef RF_HAVE_AVX2
	if (rf_cpu_has_avx2())
		return &avx2_kernels;
#endif
	return &rf_bloom_portable;
}

/*
 * Halves a filter with an even number of blocks in place.  By block_offset(), a key of
 * block i belongs in block i / 2 of the smaller filter.
 */
void
rf_bloom_fold(uint8 *blocks, uint32 nblocks)
{
	Assert(nblocks % 2 == 0);

	for (Size i = 0; i < nblocks / 2; i++)
	{
		const uint8 *pair = blocks + 2 * i * RF_BLOOM_BLOCK_SIZE;

		for (int j = 0; j < RF_BLOOM_BLOCK_SIZE; j++)
			blocks[i * RF_BLOOM_BLOCK_SIZE + j] = pair[j] | pair[j + RF_BLOOM_BLOCK_SIZE];
	}
}

/* Estimates the distinct keys in a filter from the share of its bits that are set. */
double
rf_bloom_count_keys(const uint8 *blocks, uint32 nblocks)
{
	int size = (int) nblocks * RF_BLOOM_BLOCK_SIZE;
	double bits = (double) size * BITS_PER_BYTE;
	double clear = bits - (double) pg_popcount((const char *) blocks, size);

	return rint(bits / RF_BLOOM_WORDS * log(bits / Max(clear, 1)));
}

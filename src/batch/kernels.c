/*
 * kernels.c
 *	  The inner loops of conditions, with and without vector instructions.
 *
 * Both kinds give the very same masks.  The library is built for any processor of its
 * architecture, so the choice is made at run time.
 */
#include "postgres.h"

#include "base/cpu.h"
#include "batch/kernels.h"
#include "filter/filter.h"

/* One bit for each of at most 64 codes.  Has no branch on the data. */
static inline uint64
range_bits(const int64 *codes, int count, int64 min, int64 max)
{
	uint64 span = rf_code_offset(max, min);
	uint64 bits = 0;

	for (int i = count - 1; i >= 0; i--)
		bits = 2 * bits + (rf_code_offset(codes[i], min) <= span);
	return bits;
}

static void
add_range_portable(const int64 *codes, int count, int64 min, int64 max, RfMask *mask)
{
	Assert(min <= max);
	for (int first = 0; first < count; first += 64)
		mask->words[first / 64] |=
			range_bits(codes + first, Min(count - first, 64), min, max);
}

#define widen_from(type) \
	for (int i = 0; i < count; i++) \
	sums[i] = (int64) ((uint64) base + ((const type *) integers)[i])

static void
widen_portable(const void *integers, int width, int64 base, int count, int64 *sums)
{
	if (width == sizeof(uint8))
		widen_from(uint8);
	else if (width == sizeof(uint16))
		widen_from(uint16);
	else if (width == sizeof(uint32))
		widen_from(uint32);
	else
		widen_from(uint64);
}

const RfKernels rf_portable_kernels = {add_range_portable, widen_portable};

#ifdef RF_HAVE_AVX2

#include <immintrin.h>

#define LANES 4

static RF_TARGET_AVX2 void
add_range_avx2(const int64 *codes, int count, int64 min, int64 max, RfMask *mask)
{
	__m256i mins = _mm256_set1_epi64x(min);
	__m256i maxes = _mm256_set1_epi64x(max);

	Assert(min <= max);
	for (int first = 0; first < count; first += 64)
	{
		int length = Min(count - first, 64);
		int i = length - length % LANES;

		/* From the last code to the first, so that the bits can be shifted in. */
		uint64 bits = range_bits(codes + first + i, length - i, min, max);

		while ((i -= LANES) >= 0)
		{
			__m256i lanes = _mm256_loadu_si256((const __m256i *) (codes + first + i));
			__m256i outside = _mm256_or_si256(_mm256_cmpgt_epi64(mins, lanes),
											  _mm256_cmpgt_epi64(lanes, maxes));

			bits = bits << LANES | (_mm256_movemask_pd(_mm256_castsi256_pd(outside)) ^
									((1 << LANES) - 1));
		}
		mask->words[first / 64] |= bits;
	}
}

/* Is compiled once for each width.  The count is a multiple of LANES. */
static pg_attribute_always_inline RF_TARGET_AVX2 void
widen_lanes(const char *integers, int width, int64 base, int count, int64 *sums)
{
	__m256i bases = _mm256_set1_epi64x(base);

	for (int i = 0; i < count; i += LANES, integers += (Size) LANES * width)
	{
		__m128i narrow = _mm_setzero_si128();
		__m256i wide;

		memcpy(&narrow, integers, Min((Size) LANES * width, sizeof(narrow)));
		wide = width == sizeof(uint64) ? _mm256_loadu_si256((const __m256i *) integers) :
			   width == sizeof(uint8)  ? _mm256_cvtepu8_epi64(narrow) :
			   width == sizeof(uint16) ? _mm256_cvtepu16_epi64(narrow) :
										 _mm256_cvtepu32_epi64(narrow);
		_mm256_storeu_si256((__m256i *) (sums + i), _mm256_add_epi64(wide, bases));
	}
}

static RF_TARGET_AVX2 void
widen_avx2(const void *integers, int width, int64 base, int count, int64 *sums)
{
	int done = count - count % LANES;

	if (width == sizeof(uint8))
		widen_lanes(integers, sizeof(uint8), base, done, sums);
	else if (width == sizeof(uint16))
		widen_lanes(integers, sizeof(uint16), base, done, sums);
	else if (width == sizeof(uint32))
		widen_lanes(integers, sizeof(uint32), base, done, sums);
	else
		widen_lanes(integers, sizeof(uint64), base, done, sums);
	widen_portable((const char *) integers + (Size) done * width, width, base,
				   count - done, sums + done);
}

static const RfKernels avx2_kernels = {add_range_avx2, widen_avx2};

#endif /* RF_HAVE_AVX2 */

/* The fastest kernels that this processor can run. */
const RfKernels *
rf_kernels(void)
{
#ifdef RF_HAVE_AVX2
	if (rf_cpu_has_avx2())
		return &avx2_kernels;
#endif
	return &rf_portable_kernels;
}

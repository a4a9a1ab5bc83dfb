/*
 * exact.c
 *	  The kernels of an exact filter, which has a bit for each code from min to max.
 *
 * With its columns cached, this is where a scan spends most of its time.  The AVX2 kernel
 * and the portable one keep the very same rows.
 */
#include "postgres.h"

#include "filter/exact.h"

/* Goes on from rows[first], when so many of those before it have been kept. */
static inline int
select_rest(RfBitmap bitmap, const int64 *codes, uint16 *rows, int nrows, int first,
			int kept, RfPacer pacer)
{
	for (int i = first; i < nrows; i++)
	{
		rf_keep_pace(&pacer);
		rows[kept] = rows[i];
		kept += rf_exact_contains(bitmap, codes[i]);
	}
	return kept;
}

/* Keeps rows[i] if codes[i] is in the bitmap, and returns how many are kept. */
int
rf_exact_select_portable(RfBitmap bitmap, const int64 *codes, uint16 *rows, int nrows,
						 RfPacer pacer)
{
	return select_rest(bitmap, codes, rows, nrows, 0, 0, pacer);
}

#ifdef RF_HAVE_AVX2

#define LANES 8

/* For each set of lanes, the shuffle of bytes that brings their rows to the front. */
static uint16 shuffles[1 << LANES][LANES];

static void
make_shuffles(void)
{
	for (int set = 0; set < 1 << LANES; set++)
		for (int lane = 0, kept = 0; lane < LANES; lane++)
			if (set >> lane & 1)
				shuffles[set][kept++] = 2 * lane | (2 * lane + 1) << 8;
}

/* The even or the odd halves of eight 64-bit integers, in the order 0 1 4 5 2 3 6 7. */
#define halves(a, b, which) \
	_mm256_castps_si256( \
		_mm256_shuffle_ps(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b), \
						  _MM_SHUFFLE(2 + (which), which, 2 + (which), which)))

/*
 * A bit is loaded in a word of four bytes, none of which may lie past the bitmap's end.
 */
static RF_TARGET_AVX2 int
select_avx2(RfBitmap bitmap, const int64 *codes, uint16 *rows, int nrows, RfPacer pacer)
{
	__m256i mins = _mm256_set1_epi64x(bitmap.min);
	__m256i spans = _mm256_set1_epi32((int32) bitmap.span);
	Size size = bitmap.span / 8 + 1;
	uint32 padded = 0;
	const int *data = size < sizeof(padded) ? memcpy(&padded, bitmap.data, size) :
											  (const void *) bitmap.data;
	__m256i last_words = _mm256_set1_epi32((int32) (size - Min(size, sizeof(uint32))));
	int kept = 0;
	int i;

	pacer.stride *= LANES;
	for (i = 0; i + LANES <= nrows; i += LANES)
	{
		const __m256i *next = (const __m256i *) (codes + i);
		__m256i a = _mm256_sub_epi64(_mm256_loadu_si256(next), mins);
		__m256i b = _mm256_sub_epi64(_mm256_loadu_si256(next + 1), mins);
		__m256i offsets = halves(a, b, 0);
		__m256i bits = _mm256_min_epu32(offsets, spans);
		__m256i excess =
			_mm256_or_si256(_mm256_xor_si256(bits, offsets), halves(a, b, 1));
		__m256i bytes = _mm256_min_epu32(_mm256_srli_epi32(bits, 3), last_words);
		__m256i words = _mm256_mask_i32gather_epi32(
			_mm256_setzero_si256(), data, bytes,
			_mm256_cmpeq_epi32(excess, _mm256_setzero_si256()), 1);
		__m256i signs = _mm256_slli_epi32(
			_mm256_srlv_epi32(words, _mm256_sub_epi32(bits, _mm256_slli_epi32(bytes, 3))),
			31);
		int set = _mm256_movemask_ps(_mm256_castsi256_ps(
			_mm256_permute4x64_epi64(signs, _MM_SHUFFLE(3, 1, 2, 0))));

		rf_keep_pace(&pacer);
		_mm_storeu_si128(
			(__m128i *) (rows + kept),
			_mm_shuffle_epi8(_mm_loadu_si128((const __m128i *) (rows + i)),
							 _mm_loadu_si128((const __m128i *) shuffles[set])));
		kept += __builtin_popcount(set);
	}
	return select_rest(bitmap, codes, rows, nrows, i, kept, rf_idle_pacer(rows));
}

#endif /* RF_HAVE_AVX2 */

/* The same, as fast as this processor can. */
int
rf_exact_select(RfBitmap bitmap, const int64 *codes, uint16 *rows, int nrows,
				RfPacer pacer)
{
#ifdef RF_HAVE_AVX2
	if (rf_cpu_has_avx2())
	{
		if (unlikely(shuffles[1][0] == 0))
			make_shuffles();
		return select_avx2(bitmap, codes, rows, nrows, pacer);
	}
#endif
	return rf_exact_select_portable(bitmap, codes, rows, nrows, pacer);
}

/*
 * vector.h
 *	  One column of the selected rows of a batch, and sets of those rows.
 *
 * Entry i of a vector or a mask belongs to entry i of the selection, so neither outlasts
 * a change of that.
 */
#ifndef RF_VECTOR_H
#define RF_VECTOR_H

#include "port/pg_bitutils.h"

#include "base/cpu.h"

/* The most rows in a batch; a multiple of 64. */
#define RF_BATCH_ROWS 1280

/* One bit for each entry.  In the last word that is in use, the spare bits are zero. */
typedef struct RfMask
{
	uint64 words[RF_BATCH_ROWS / 64];
} RfMask;

typedef struct RfVector
{
	int count;
	bool by_value; /* is the column's type passed by value? */
	bool has_nulls;
	RfMask nulls; /* valid even if there are none */

	/*
	 * If the size is not zero, all addresses lie in this span, and none is of a toasted
	 * value.
	 */
	int64 dictionary;
	uint32 dictionary_size;

	/* Whoever tests the entries should keep this pace, for the next batch's sake. */
	RfPacer pacer;

	/* The value, sign-extended, or else its address.  Zero for a NULL. */
	int64 values[RF_BATCH_ROWS];
} RfVector;

#define rf_mask_words(count) (((count) + 63) / 64)

/* Sets the int "i" to each entry of a mask in turn.  The body must not use "break". */
#define rf_foreach_in_mask(i, mask, count) \
	for (int word_ = 0, nwords_ = rf_mask_words(count); word_ < nwords_; word_++) \
		for (uint64 bits_ = (mask)->words[word_]; \
			 bits_ != 0 && ((i) = word_ * 64 + pg_rightmost_one_pos64(bits_), true); \
			 bits_ &= bits_ - 1)

/* The bits of a mask's word that stand for one of so many entries. */
static inline uint64
rf_mask_used_bits(int word, int count)
{
	Assert(word * 64 < count);
	return PG_UINT64_MAX >> Max((word + 1) * 64 - count, 0);
}

/* Makes a mask hold all of so many entries, or none. */
static inline void
rf_mask_fill(RfMask *mask, int count, bool all)
{
	for (int word = 0; word < rf_mask_words(count); word++)
		mask->words[word] = all ? rf_mask_used_bits(word, count) : 0;
}

/* Does a mask hold all of so many entries, or (if "all" is false) none? */
static inline bool
rf_mask_is(const RfMask *mask, int count, bool all)
{
	for (int word = 0; word < rf_mask_words(count); word++)
		if (mask->words[word] != (all ? rf_mask_used_bits(word, count) : 0))
			return false;
	return true;
}

/* Adds an entry if "member" is true, without a branch. */
static inline void
rf_mask_add(RfMask *mask, uint32 i, bool member)
{
	mask->words[i / 64] |= (uint64) member << (i % 64);
}

/* Adds those of another mask's so many entries. */
static inline void
rf_mask_unite(RfMask *mask, const RfMask *other, int count)
{
	for (int word = 0; word < rf_mask_words(count); word++)
		mask->words[word] |= other->words[word];
}

static inline bool
rf_mask_has(const RfMask *mask, uint32 i)
{
	return (mask->words[i / 64] >> (i % 64)) & 1;
}

/* An entry of a vector as a Datum of the column's type. */
static inline Datum
rf_vector_datum(const RfVector *vector, int i)
{
	return (Datum) vector->values[i];
}

/* The other way round, given the length of a type that is passed by value. */
static inline int64
rf_datum_value(Datum datum, int length)
{
	int spare_bits = length == 1 || length == 2 || length == 4 ? 64 - 8 * length : 0;

	return (int64) ((uint64) datum << spare_bits) >> spare_bits;
}

#endif /* RF_VECTOR_H */

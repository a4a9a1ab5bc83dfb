/*
 * packer.c
 *	  Making a part from the values of a range's blocks.
 *
 * Values are copied, and never passed to a function of their type, so this cannot fail.
 * A block that has a long or toasted value is left out of the part.
 */
#include "postgres.h"

#include "access/tupmacs.h"

#include "base/compat.h"
#include "cache/packer.h"
#include "filter/hash.h"
#include "filter/key.h"
#include "filter/order_codes.h"

/* In bytes.  A vector of longer ones would be no quicker to read than the heap. */
#define LONGEST_VALUE 256

/* Once a dictionary has so many values, the rest are added without looking for them. */
#define MOST_SHARED_VALUES 768

#define MOST_ROWS (RF_RANGE_BLOCKS * (int) MaxHeapTuplesPerPage)
#define DICTIONARY_SIZE ((Size) RF_RANGE_BLOCKS * BLCKSZ)

typedef struct Word
{
	RfBytes bytes;
	int64 code; /* of a numeric, since that takes longer to compute than to look up */
	uint32 hash;
	char status;
} Word;

#define SH_PREFIX words
#define SH_ELEMENT_TYPE Word
#define SH_KEY_TYPE RfBytes
#define SH_KEY bytes
#define SH_HASH_KEY(table, key) ((uint32) XXH3_64bits((key).data, (key).length))
#define SH_EQUAL(table, a, b) rf_same_bytes(a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, word) ((word)->hash)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

struct RfPacker
{
	int length;
	bool by_value;
	char alignment;
	RfOrdering ordering;

	/* By row of the range.  A value in the dictionary is given by its place there. */
	int64 *values;
	uint64 *nulls;
	int added_rows; /* those before have a value, though perhaps of no meaning */

	char *dictionary;
	Size used;
	words_hash *words;

	RfBounds stored; /* of the values, as integers */
	RfPart part;
};

/*
 * Returns NULL if memory is short.  What has been allocated in the current context is
 * then lost.
 */
RfPacker *
rf_packer_create(const FormData_pg_attribute *attribute, RfOrdering ordering)
{
	RfPacker *packer = palloc0(sizeof(RfPacker));

	packer->length = attribute->attlen;
	packer->by_value = attribute->attbyval;
	packer->alignment = attribute->attalign;
	packer->ordering = ordering;
	packer->nulls = palloc0(sizeof(uint64) * rf_mask_words(MOST_ROWS));
	packer->values = palloc_extended(sizeof(int64) * MOST_ROWS, MCXT_ALLOC_NO_OOM);
	if (packer->values == NULL || packer->by_value)
		return packer->values != NULL ? packer : NULL;

	/* In a table that stays half empty, few insertions have to move other words. */
	packer->words = words_create(CurrentMemoryContext, 2 * MOST_SHARED_VALUES, NULL);
	packer->dictionary = palloc_extended(DICTIONARY_SIZE, MCXT_ALLOC_NO_OOM);
	return packer->dictionary != NULL ? packer : NULL;
}

/* Must be called before each range. */
void
rf_packer_reset(RfPacker *packer)
{
	memset(packer->nulls, 0, sizeof(uint64) * rf_mask_words(packer->added_rows));
	packer->added_rows = 0;
	packer->used = 0;
	if (packer->words != NULL)
		words_reset(packer->words);
	packer->stored = RF_NO_VALUES;
	packer->part = (RfPart){.is_filled = true};
	for (int zone = 0; zone < RF_RANGE_ZONES; zone++)
		packer->part.bounds[zone] = RF_NO_VALUES;
}

static void
widen_bounds(RfBounds *bounds, const int64 *values, const RfVector *vector)
{
	int64 min = bounds->min;
	int64 max = bounds->max;

	for (int i = 0, count = vector->count; i < count; i++)
		if (!vector->has_nulls || !rf_mask_has(&vector->nulls, i))
		{
			min = Min(min, values[i]);
			max = Max(max, values[i]);
		}
	*bounds = (RfBounds){min, max, bounds->has_nulls || vector->has_nulls};
}

/* Most values are so short that a call of memcpy() would take as long as all else. */
static inline void
copy_bytes(char *to, RfBytes from)
{
	if (from.length >= 8 && from.length <= 16)
	{
		memcpy(to, from.data, 8);
		memcpy(to + from.length - 8, from.data + from.length - 8, 8);
	}
	else if (from.length >= 4 && from.length < 8)
	{
		memcpy(to, from.data, 4);
		memcpy(to + from.length - 4, from.data + from.length - 4, 4);
	}
	else
		memcpy(to, from.data, from.length);
}

/*
 * Returns the place in the dictionary of the value that a vector's entry points to, or -1
 * if it cannot have one.  A numeric's entry is replaced by its code.
 */
static inline int64
enter_value(RfPacker *packer, int64 *entry)
{
	const char *value = DatumGetPointer((Datum) *entry);
	bool is_numeric = packer->ordering == RF_ORDER_NUMERIC;
	Word *word = NULL;
	RfBytes bytes = {value, att_addlength_pointer(0, packer->length, value)};
	Size place = att_align_datum(packer->used, packer->alignment, packer->length,
								 PointerGetDatum(value));

	if (bytes.length > LONGEST_VALUE || place + bytes.length > DICTIONARY_SIZE ||
		(packer->length == -1 && rf_is_toasted(value)))
		return -1;

	if (packer->words->members < MOST_SHARED_VALUES)
	{
		bool found;

		word = words_insert(packer->words, bytes, &found);
		if (found)
		{
			if (is_numeric)
				*entry = word->code;
			return word->bytes.data - packer->dictionary;
		}
	}

	if (is_numeric)
		*entry = rf_numeric_code(value);
	if (word != NULL)
	{
		word->bytes.data = packer->dictionary + place;
		word->code = *entry;
	}
	copy_bytes(packer->dictionary + place, bytes);
	packer->used = place + bytes.length;
	return (int64) place;
}

static bool
enter_values(RfPacker *packer, RfVector *vector, int64 *places)
{
	for (int i = 0; i < vector->count; i++)
	{
		places[i] = vector->values[i] != 0 ? enter_value(packer, &vector->values[i]) : 0;
		if (places[i] < 0)
			return false;
	}
	return true;
}

static void
skip_to(RfPacker *packer, int row)
{
	Assert(row >= packer->added_rows && row <= MOST_ROWS);
	memset(packer->values + packer->added_rows, 0,
		   sizeof(int64) * (row - packer->added_rows));
	packer->added_rows = row;
}

/*
 * Adds all the rows of the block at this place in the range; blocks come in order.
 * Scribbles on the vector.
 */
void
rf_packer_add(RfPacker *packer, int place, int first_row, RfVector *vector)
{
	RfBounds *bounds = &packer->part.bounds[place / RF_ZONE_BLOCKS];
	int64 *values = packer->values + first_row;
	RfMask unreadable;
	int i;

	skip_to(packer, first_row);
	if (packer->by_value)
		memcpy(values, vector->values, sizeof(int64) * vector->count);
	else if (!enter_values(packer, vector, values))
		return;
	packer->added_rows += vector->count;
	packer->part.covered |= rf_bit(place);
	rf_foreach_in_mask(i, &vector->nulls, vector->count)
		packer->nulls[(first_row + i) / 64] |= rf_bit((first_row + i) % 64);

	/* Numerics have their codes by now.  No value is toasted, so none is unreadable. */
	if (packer->ordering != RF_ORDER_NUMERIC)
		rf_order_vector(packer->ordering, vector, &unreadable);
	if (packer->ordering != RF_ORDER_NONE)
		widen_bounds(bounds, vector->values, vector);

	if (packer->by_value && packer->ordering == RF_ORDER_INTEGER)
		packer->stored = (RfBounds){Min(packer->stored.min, bounds->min),
									Max(packer->stored.max, bounds->max),
									packer->stored.has_nulls || vector->has_nulls};
	else
		widen_bounds(&packer->stored, values, vector);
}

static uint8
width_for(uint64 distance)
{
	if (distance > PG_UINT16_MAX)
		return distance > PG_UINT32_MAX ? sizeof(uint64) : sizeof(uint32);
	return distance > PG_UINT8_MAX ? sizeof(uint16) : distance > 0;
}

/*
 * Describes the part for a range of so many rows, as yet without values.  Returns the
 * size of its data, which may be zero.
 */
Size
rf_packer_finish(RfPacker *packer, int nrows, RfPart *part)
{
	RfBounds *stored = &packer->stored;
	RfPacking *packing = &part->packing;
	Size size;

	skip_to(packer, nrows);
	if (stored->min > stored->max)
		stored->min = stored->max = 0;
	if (!packer->by_value)
		stored->min = 0;

	*part = packer->part;
	packing->by_value = packer->by_value;
	packing->dictionary_size = packer->used;
	packing->has_nulls = stored->has_nulls;
	packing->width = width_for((uint64) stored->max - (uint64) stored->min);
	packing->nulls_at = MAXALIGN((Size) nrows * packing->width);
	size = packing->nulls_at +
		   (packing->has_nulls ? sizeof(uint64) * rf_mask_words(nrows) : 0);
	packing->base = packer->by_value ? stored->min : (int64) size;
	return size + packer->used;
}

#define write_distances(type) \
	for (int row = 0; row < nrows; row++) \
	((type *) data)[row] = (type) (values[row] - base)

/* Writes the data of the part that has been finished. */
void
rf_packer_write(const RfPacker *packer, const RfPacking *packing, char *data)
{
	const int64 *values = packer->values;
	uint64 base = (uint64) packer->stored.min;
	int nrows = packer->added_rows;

	if (packing->width == sizeof(uint8))
		write_distances(uint8);
	else if (packing->width == sizeof(uint16))
		write_distances(uint16);
	else if (packing->width == sizeof(uint32))
		write_distances(uint32);
	else if (packing->width == sizeof(uint64))
		write_distances(uint64);

	if (packing->has_nulls)
		memcpy(data + packing->nulls_at, packer->nulls,
			   sizeof(uint64) * rf_mask_words(nrows));
	if (!packer->by_value)
		memcpy(data + packing->base, packer->dictionary, packer->used);
}

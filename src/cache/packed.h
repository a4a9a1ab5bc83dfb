/*
 * packed.h
 *	  One column of a range's rows, as the cache keeps it.
 *
 * Each row has a *distance* from a base, in as few bytes as the greatest of them needs.
 * For a type that is passed by value, the sum is the value.  For any other it is the
 * address of the value in a dictionary, where it lies just as it would in a tuple.  So
 * both are read alike, and every type can be cached.
 */
#ifndef RF_PACKED_H
#define RF_PACKED_H

#include "batch/vector.h"
#include "filter/exact.h"

/* Describes the data, which is the distances, a bitmap of NULLs, and the dictionary. */
typedef struct RfPacking
{
	int64 base; /* for a dictionary, where it begins in the data */
	uint32 nulls_at;
	uint32 dictionary_size;
	uint8 width; /* of a distance: 0, 1, 2, 4 or 8 */
	bool has_nulls;
	bool by_value;
} RfPacking;

/* The same, with the addresses that it has in this process. */
typedef struct RfPacked
{
	int64 base;
	const void *distances;
	const uint64 *nulls; /* NULL if there are none */
	uint32 dictionary_size;
	int width;
	bool by_value;
} RfPacked;

extern void rf_packed_read(const RfPacked *packed, int first, const uint16 *rows,
						   int nrows, RfVector *vector);
extern bool rf_packed_select(const RfPacked *packed, int first, RfBitmap bitmap,
							 uint16 *rows, int *nrows);

static inline RfPacked
rf_packed_open(const RfPacking *packing, const char *data)
{
	return (RfPacked){
		.base = packing->base + (packing->by_value ? 0 : (int64) (uintptr_t) data),
		.distances = data,
		.nulls = packing->has_nulls ? (const uint64 *) (data + packing->nulls_at) : NULL,
		.dictionary_size = packing->dictionary_size,
		.width = packing->width,
		.by_value = packing->by_value};
}

static pg_attribute_always_inline uint64
rf_distance(const void *distances, int width, int row)
{
	switch (width)
	{
		case sizeof(uint8):
			return ((const uint8 *) distances)[row];
		case sizeof(uint16):
			return ((const uint16 *) distances)[row];
		case sizeof(uint32):
			return ((const uint32 *) distances)[row];
		case sizeof(uint64):
			return ((const uint64 *) distances)[row];
		default:
			return 0;
	}
}

/* A row's value as a vector has it.  That of a NULL is anything. */
static inline int64
rf_packed_value(const RfPacked *packed, int row)
{
	return (int64) (packed->base + rf_distance(packed->distances, packed->width, row));
}

static inline bool
rf_packed_is_null(const RfPacked *packed, uint32 row)
{
	return packed->nulls != NULL && (packed->nulls[row / 64] >> (row % 64) & 1);
}

#endif /* RF_PACKED_H */

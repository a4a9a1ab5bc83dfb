/*
 * hash.h
 *	  XXH3, inlined from the system's xxHash.
 *
 * Filters travel between servers, so a hash never depends on the byte order.
 */
#ifndef RF_HASH_H
#define RF_HASH_H

#include "port/pg_bswap.h"

#if defined(__has_include)
#if !__has_include(<xxhash.h>)
#error "xxhash.h is missing: install libxxhash-dev (Debian, Ubuntu) or xxhash-devel (RPM)"
#endif
#endif

#define XXH_INLINE_ALL
#include <xxhash.h>

#if XXH_VERSION_NUMBER < 800
#error "xxHash 0.8 or later is needed: earlier versions compute a different XXH3"
#endif

/* Converts between the machine's byte order and little-endian, either way. */
static inline uint64
rf_little_endian(uint64 value)
{
#ifdef WORDS_BIGENDIAN
	return pg_bswap64(value);
#else
	return value;
#endif
}

static inline uint64
rf_hash_code(int64 code)
{
	uint64 bytes = rf_little_endian((uint64) code);

	return XXH3_64bits(&bytes, sizeof(bytes));
}

#endif /* RF_HASH_H */

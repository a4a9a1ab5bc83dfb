/*
 * arenas.h
 *	  The column cache's shared memory, and the one lock on it.
 */
#ifndef RF_ARENAS_H
#define RF_ARENAS_H

#include "storage/lwlock.h"

/* Some pages of an arena, under a name that holds in every process. */
typedef uint32 RfChunk;

#define RF_NO_CHUNK ((RfChunk) 0)

extern bool rf_cache_lock(LWLockMode mode);
extern void rf_cache_unlock(void);

/* With the lock, or a reference to the chunk */
extern void *rf_chunk_address(RfChunk chunk);
extern Size rf_chunk_size(RfChunk chunk);
extern void rf_chunk_retain(RfChunk chunk);

/* With the lock */
extern Size rf_arenas_size(void);
extern bool rf_arenas_are_full(void);

/* With the exclusive lock */
extern RfChunk rf_chunk_allocate(Size size);
extern void rf_chunk_drop(RfChunk chunk);
extern void rf_arenas_note_full(void);
extern void rf_arenas_trim(void);

/* Without it */
extern void rf_chunk_release(RfChunk chunk);
extern Size rf_arenas_limit(void);
extern bool rf_arenas_need_attention(void);
extern Size rf_arenas_next_size(Size chunk_size);
extern bool rf_arenas_grow(Size size);

#endif /* RF_ARENAS_H */

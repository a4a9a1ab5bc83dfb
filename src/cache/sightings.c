/*
 * sightings.c
 *	  Remembering which columns have been scanned before.
 *
 * A table that is scanned once should take no memory, so this is a small bloom filter
 * that is cleared when it gets crowded.  If it errs, a column is cached a scan sooner or
 * later.  So it needs no lock.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "base/shared_memory.h"
#include "cache/sightings.h"

#define NWORDS 2048
#define MOST_SIGHTINGS (4 * NWORDS)

typedef struct Sightings
{
	pg_atomic_uint32 count;
	pg_atomic_uint32 words[NWORDS];
} Sightings;

static Sightings *sightings = NULL;

static void
initialize(void *memory)
{
	Sightings *new = memory;

	pg_atomic_init_u32(&new->count, 0);
	for (int i = 0; i < NWORDS; i++)
		pg_atomic_init_u32(&new->words[i], 0);
}

/* Returns the word that has a column's bits, or NULL if there is no shared memory. */
static pg_atomic_uint32 *
locate(const RfTableIdentity *identity, AttrNumber column, uint32 *bits)
{
	uint32 key[] = {identity->database, identity->table, identity->xmin, (uint32) column};
	uint32 hash = hash_bytes((const unsigned char *) key, sizeof(key));

	if (sightings == NULL)
		sightings =
			rf_shared_struct("runtime_filter sightings", sizeof(Sightings), initialize);
	*bits = 1U << (hash & 31) | 1U << (hash >> 5 & 31) | 1U << (hash >> 10 & 31);
	return sightings != NULL ? &sightings->words[(hash >> 15) % NWORDS] : NULL;
}

/* Notes that a scan would have gained by having a column in the cache. */
void
rf_note_sighting(const RfTableIdentity *identity, AttrNumber column)
{
	uint32 bits;
	pg_atomic_uint32 *word = locate(identity, column, &bits);

	if (word == NULL || (pg_atomic_read_u32(word) & bits) == bits)
		return;
	if (pg_atomic_add_fetch_u32(&sightings->count, 1) % MOST_SIGHTINGS == 0)
		for (int i = 0; i < NWORDS; i++)
			pg_atomic_write_u32(&sightings->words[i], 0);
	pg_atomic_fetch_or_u32(word, bits);
}

/* Has that been noted lately? */
bool
rf_was_sighted(const RfTableIdentity *identity, AttrNumber column)
{
	uint32 bits;
	pg_atomic_uint32 *word = locate(identity, column, &bits);

	return word != NULL && (pg_atomic_read_u32(word) & bits) == bits;
}

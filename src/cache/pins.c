/*
 * pins.c
 *	  References to chunks that are given up when a query fails.
 *
 * Like pins on buffers, they belong to a resource owner.  That is released at an error,
 * and when the process is told to exit; if it dies, all shared memory is made anew.
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#include "cache/pins.h"

struct RfPins
{
	dlist_node node;
	ResourceOwner owner;
	int count;
	RfChunk chunks[FLEXIBLE_ARRAY_MEMBER];
};

static dlist_head all_pins = DLIST_STATIC_INIT(all_pins);

static void
release_owner(ResourceReleasePhase phase, bool is_commit, bool is_top_level, void *unused)
{
	dlist_mutable_iter iterator;

	if (phase != RESOURCE_RELEASE_BEFORE_LOCKS)
		return;
	dlist_foreach_modify(iterator, &all_pins)
	{
		RfPins *pins = dlist_container(RfPins, node, iterator.cur);

		if (pins->owner != CurrentResourceOwner)
			continue;
		if (is_commit)
			elog(WARNING, "column cache pin leak");
		rf_pins_destroy(pins);
	}
}

/* Makes so many empty places for references, under the current resource owner. */
RfPins *
rf_pins_create(int count)
{
	static bool is_registered = false;
	RfPins *pins;

	if (!is_registered)
		RegisterResourceReleaseCallback(release_owner, NULL);
	is_registered = true;

	pins = MemoryContextAllocZero(TopMemoryContext,
								  offsetof(RfPins, chunks) + sizeof(RfChunk) * count);
	pins->owner = CurrentResourceOwner;
	pins->count = count;
	dlist_push_head(&all_pins, &pins->node);
	return pins;
}

/* Puts a reference that the caller has taken in an empty place. */
void
rf_pins_put(RfPins *pins, int i, RfChunk chunk)
{
	Assert(i < pins->count && pins->chunks[i] == RF_NO_CHUNK);
	pins->chunks[i] = chunk;
}

/* The chunk in a place, or RF_NO_CHUNK. */
RfChunk
rf_pins_get(const RfPins *pins, int i)
{
	return pins->chunks[i];
}

/* Empties all the places.  Must be called without the cache's lock. */
void
rf_pins_release_all(RfPins *pins)
{
	for (int i = 0; i < pins->count; i++)
	{
		RfChunk chunk = pins->chunks[i];

		pins->chunks[i] = RF_NO_CHUNK;
		if (chunk != RF_NO_CHUNK)
			rf_chunk_release(chunk);
	}
}

/* The same, and frees them. */
void
rf_pins_destroy(RfPins *pins)
{
	rf_pins_release_all(pins);
	dlist_delete(&pins->node);
	pfree(pins);
}

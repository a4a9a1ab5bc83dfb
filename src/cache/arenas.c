/*
 * arenas.c
 *	  The column cache's shared memory, and the one lock on it.
 *
 * Memory is taken an *arena* at a time: a pinned segment, whose pages a FreePageManager
 * hands out in *chunks*.  A chunk counts its references, so one that is evicted lasts for
 * as long as a scan reads it.  An arena is given back when its last chunk is.  Its pages
 * are free at once, but its segment *lingers* until every idle process has unmapped it.
 * Parallel queries need segments too, so only a few may linger, and further empty arenas
 * are kept for later.
 *
 * Core's DSA would do much of this, but it raises an error, with its locks held, when the
 * file system is full; it doubles its size as it grows; and it cannot take pages away
 * from an idle process.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/atomics.h"
#include "utils/freepage.h"

#include "base/internals/dsm_storage.h"
#include "base/settings.h"
#include "base/shared_memory.h"
#include "cache/arenas.h"

#define CACHE_NAME "runtime_filter cache"

/* Arenas double in size until each has this share of the limit. */
#define ARENAS_PER_LIMIT 64
#define MOST_ARENAS 112
#define MOST_LINGERING 32
#define FIRST_ARENA_SIZE ((Size) 1024 * 1024)

/* Of an arena's size; a multiple of any system's page size */
#define ARENA_UNIT ((Size) 64 * 1024)

/* The cache takes at most this share of its file system, and leaves as much free... */
#define FILE_SYSTEM_SHARE 4

/* ...or this much, if that is less. */
#define AMPLE_SPACE ((uint64) 1024 * 1024 * 1024)

/* A chunk's name is the number of its arena and that of its first page. */
#define PAGE_BITS 24
#define arena_of(chunk) ((chunk) >> PAGE_BITS)
#define page_of(chunk) ((Size) (chunk) % (1 << PAGE_BITS))

#define MANAGER_PAGES fpm_size_to_pages(sizeof(FreePageManager))

typedef struct Arena
{
	dsm_handle handle; /* DSM_HANDLE_INVALID if it has been given back */
	pg_atomic_uint32 nmappings;
	uint32 nchunks;
	Size size;
} Arena;

typedef struct Control
{
	LWLock lock;
	uint64 epoch; /* counts the arenas that have been made or given back */
	Size size;
	bool is_full; /* no chunk has been freed since one could not be had */
	Arena arenas[MOST_ARENAS];
} Control;

typedef struct ChunkHeader
{
	pg_atomic_uint32 references;
	uint32 npages;
} ChunkHeader;

#define HEADER_SIZE MAXALIGN(sizeof(ChunkHeader))

static Control *control = NULL;

/* This process's mappings, which are those of all the arenas at this epoch */
static dsm_segment *segments[MOST_ARENAS];
static uint64 mapped_epoch = 0;

static void
initialize_control(void *memory)
{
	Control *new = memory;

	LWLockInitialize(&new->lock, LWLockNewTrancheId());
	for (int i = 0; i < MOST_ARENAS; i++)
		pg_atomic_init_u32(&new->arenas[i].nmappings, 0);
}

static bool
attach_control(void)
{
	control = rf_shared_struct(CACHE_NAME, sizeof(Control), initialize_control);
	if (control != NULL)
		LWLockRegisterTranche(control->lock.tranche, "RuntimeFilterCache");
	return control != NULL;
}

/* Is also called when the process exits. */
static void
forget_mapping(dsm_segment *segment, Datum number)
{
	segments[DatumGetInt32(number)] = NULL;
	pg_atomic_fetch_sub_u32(&control->arenas[DatumGetInt32(number)].nmappings, 1);
}

static void
remember_mapping(dsm_segment *segment, int number)
{
	on_dsm_detach(segment, forget_mapping, Int32GetDatum(number));
	segments[number] = segment;
	pg_atomic_fetch_add_u32(&control->arenas[number].nmappings, 1);
}

static bool
is_lingering(int number)
{
	return control->arenas[number].handle == DSM_HANDLE_INVALID &&
		   pg_atomic_read_u32(&control->arenas[number].nmappings) > 0;
}

static bool
map_arenas(void)
{
	for (int i = 0; i < MOST_ARENAS; i++)
	{
		dsm_handle handle = control->arenas[i].handle;
		dsm_segment *segment;

		if (segments[i] != NULL && handle == DSM_HANDLE_INVALID)
			dsm_detach(segments[i]);
		if (segments[i] != NULL || handle == DSM_HANDLE_INVALID)
			continue;
		if ((segment = rf_attach_segment(handle)) == NULL)
			return false;
		remember_mapping(segment, i);
	}
	mapped_epoch = control->epoch;
	return true;
}

/*
 * Takes the lock, and makes every chunk addressable.  Returns false, without the lock, if
 * this process cannot have the memory; it must then do without the cache.
 */
bool
rf_cache_lock(LWLockMode mode)
{
	if (control == NULL && !attach_control())
		return false;
	LWLockAcquire(&control->lock, mode);
	if (mapped_epoch == control->epoch || map_arenas())
		return true;
	LWLockRelease(&control->lock);
	return false;
}

/* After this, only chunks to which the process has a reference may be touched. */
void
rf_cache_unlock(void)
{
	LWLockRelease(&control->lock);
}

static FreePageManager *
manager_of(uint32 arena)
{
	return dsm_segment_address(segments[arena]);
}

static ChunkHeader *
header_of(RfChunk chunk)
{
	Assert(chunk != RF_NO_CHUNK);
	return (ChunkHeader *) ((char *) manager_of(arena_of(chunk)) +
							page_of(chunk) * FPM_PAGE_SIZE);
}

/* Where a chunk's contents are in this process.  They are aligned for any type. */
void *
rf_chunk_address(RfChunk chunk)
{
	return (char *) header_of(chunk) + HEADER_SIZE;
}

/* The memory that a chunk takes. */
Size
rf_chunk_size(RfChunk chunk)
{
	return (Size) header_of(chunk)->npages * FPM_PAGE_SIZE;
}

/* Adds a reference. */
void
rf_chunk_retain(RfChunk chunk)
{
	/* A page fault on a read maps the neighbouring pages too; one on a write does not. */
	(void) pg_atomic_read_u32(&header_of(chunk)->references);
	pg_atomic_fetch_add_u32(&header_of(chunk)->references, 1);
}

/* Returns a chunk with one reference, or RF_NO_CHUNK if no arena has room. */
RfChunk
rf_chunk_allocate(Size size)
{
	Size npages = fpm_size_to_pages(HEADER_SIZE + size);
	Size page;

	Assert(LWLockHeldByMeInMode(&control->lock, LW_EXCLUSIVE));
	for (uint32 i = 0; i < MOST_ARENAS; i++)
		if (control->arenas[i].handle != DSM_HANDLE_INVALID &&
			fpm_largest(manager_of(i)) >= npages &&
			FreePageManagerGet(manager_of(i), npages, &page))
		{
			RfChunk chunk = i << PAGE_BITS | (uint32) page;

			control->arenas[i].nchunks++;
			pg_atomic_init_u32(&header_of(chunk)->references, 1);
			header_of(chunk)->npages = npages;
			return chunk;
		}
	return RF_NO_CHUNK;
}

static void
give_back(int number)
{
	Arena *arena = &control->arenas[number];

	rf_dsm_discard(segments[number]);
	dsm_unpin_segment(arena->handle);
	dsm_detach(segments[number]);
	control->size -= arena->size;
	control->epoch++;
	arena->handle = DSM_HANDLE_INVALID;
}

static bool
may_give_back(void)
{
	int lingering = 0;

	for (int i = 0; i < MOST_ARENAS; i++)
		lingering += is_lingering(i);
	return lingering < MOST_LINGERING || control->size > rf_arenas_limit();
}

static void
free_chunk(RfChunk chunk)
{
	uint32 arena = arena_of(chunk);

	Assert(LWLockHeldByMeInMode(&control->lock, LW_EXCLUSIVE));
	FreePageManagerPut(manager_of(arena), page_of(chunk), header_of(chunk)->npages);
	control->is_full = false;
	if (--control->arenas[arena].nchunks == 0 && may_give_back())
		give_back((int) arena);
}

/* Gives up a reference, and frees the chunk if that was the last. */
void
rf_chunk_drop(RfChunk chunk)
{
	if (pg_atomic_sub_fetch_u32(&header_of(chunk)->references, 1) == 0)
		free_chunk(chunk);
}

/* The same without the lock.  Cannot fail. */
void
rf_chunk_release(RfChunk chunk)
{
	Assert(!LWLockHeldByMe(&control->lock));
	if (pg_atomic_sub_fetch_u32(&header_of(chunk)->references, 1) > 0)
		return;
	LWLockAcquire(&control->lock, LW_EXCLUSIVE);
	free_chunk(chunk);
	LWLockRelease(&control->lock);
}

/* Of all the arenas together. */
Size
rf_arenas_size(void)
{
	return control->size;
}

/* The most that they may take. */
Size
rf_arenas_limit(void)
{
	uint64 limit =
		Min((uint64) rf_cache_size * 1024, rf_dsm_space().total / FILE_SYSTEM_SHARE);

	return (Size) Min(limit, SIZE_MAX / 2);
}

/*
 * Are the arenas over the limit, or has this process some to unmap?  Takes no lock, so
 * that a session which has no use for the cache maps none of it.
 */
bool
rf_arenas_need_attention(void)
{
	if (control == NULL && !attach_control())
		return false;
	return (mapped_epoch != 0 && mapped_epoch != control->epoch) ||
		   (control->size > 0 && control->size > rf_arenas_limit());
}

/* Records that a chunk could not be had by any means. */
void
rf_arenas_note_full(void)
{
	control->is_full = true;
}

/* Has that happened, with no memory freed or added since? */
bool
rf_arenas_are_full(void)
{
	return control->is_full;
}

/* Gives back all the arenas that are empty. */
void
rf_arenas_trim(void)
{
	for (int i = 0; i < MOST_ARENAS; i++)
		if (control->arenas[i].handle != DSM_HANDLE_INVALID &&
			control->arenas[i].nchunks == 0)
			give_back(i);
}

/*
 * The size of the arena to add for a chunk, or 0 if there must be no more.  Only
 * rf_arenas_grow() has the last word, so this does not take the lock.
 */
Size
rf_arenas_next_size(Size chunk_size)
{
	RfDsmSpace space = rf_dsm_space();
	Size limit = rf_arenas_limit();
	Size taken = control->size;
	Size least =
		TYPEALIGN(ARENA_UNIT, MANAGER_PAGES * FPM_PAGE_SIZE + HEADER_SIZE + chunk_size);
	Size size = Max(Max(Min(taken, limit / ARENAS_PER_LIMIT), FIRST_ARENA_SIZE), least);

	size = TYPEALIGN_DOWN(ARENA_UNIT, Min(size, limit - Min(taken, limit)));
	if (size < least ||
		space.available < size + Min(space.total / FILE_SYSTEM_SHARE, AMPLE_SPACE))
		return 0;
	return size;
}

/* Adds an arena of that size, or returns false. */
bool
rf_arenas_grow(Size size)
{
	Size limit = rf_arenas_limit();
	dsm_segment *segment = rf_create_segment(size);
	int number = 0;

	if (segment == NULL)
		return false;
	if (rf_cache_lock(LW_EXCLUSIVE))
	{
		while (number < MOST_ARENAS && (segments[number] != NULL || is_lingering(number)))
			number++;
		if (number < MOST_ARENAS && control->size + size <= limit)
		{
			FreePageManager *manager = dsm_segment_address(segment);

			remember_mapping(segment, number);
			dsm_pin_segment(segment);
			FreePageManagerInitialize(manager, (char *) manager);
			FreePageManagerPut(manager, MANAGER_PAGES,
							   size / FPM_PAGE_SIZE - MANAGER_PAGES);
			control->arenas[number].handle = dsm_segment_handle(segment);
			control->arenas[number].size = size;
			control->size += size;
			control->is_full = false;
			control->epoch++;
			rf_cache_unlock();
			return true;
		}
		rf_cache_unlock();
	}
	dsm_detach(segment);
	return false;
}

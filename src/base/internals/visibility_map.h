/*
 * visibility_map.h
 *	  Reading many bits of a table's visibility map at once.
 *
 * Assumes: the layout that is private to core's visibilitymap.c, which is a pair of bits
 * for each block from the start of a page's contents.  It is what tables hold, so it does
 * not change within a major version, and the first bit of each read is checked.
 */
#ifndef RF_VISIBILITY_MAP_H
#define RF_VISIBILITY_MAP_H

#include "access/visibilitymap.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

/* The blocks that one read covers.  They start at a multiple of this, on one page. */
#define RF_MAP_WORD_BLOCKS 32

#define RF_MAP_PAGE_BLOCKS \
	((BLCKSZ - MAXALIGN(SizeOfPageHeaderData)) * BITS_PER_BYTE / BITS_PER_HEAPBLOCK)

StaticAssertDecl(RF_MAP_PAGE_BLOCKS % RF_MAP_WORD_BLOCKS == 0, "a word is on one page");

/*
 * Returns a bit for each block that is all-visible, and gives the LSN that the map's page
 * has with those.  *map is as for visibilitymap_get_status().
 */
static inline uint32
rf_read_map_word(Relation table, BlockNumber first, Buffer *map, XLogRecPtr *lsn)
{
	const uint8 *pairs;
	uint32 bits = 0;
	bool agrees;

	*lsn = InvalidXLogRecPtr;
	(void) visibilitymap_get_status(table, first, map);
	if (!BufferIsValid(*map))
		return 0;

	/* Whoever sets a bit holds the lock until the LSN has moved too. */
	LockBuffer(*map, BUFFER_LOCK_SHARE);
	pairs = (const uint8 *) PageGetContents(BufferGetPage(*map)) +
			first % RF_MAP_PAGE_BLOCKS * BITS_PER_HEAPBLOCK / BITS_PER_BYTE;
	for (int i = 0; i < RF_MAP_WORD_BLOCKS / 4; i++)
		bits |= (uint32) ((pairs[i] & 1) | (pairs[i] >> 1 & 2) | (pairs[i] >> 2 & 4) |
						  (pairs[i] >> 3 & 8))
				<< 4 * i;
	*lsn = BufferGetLSNAtomic(*map);
	agrees = (bits & 1) == VM_ALL_VISIBLE(table, first, map);
	LockBuffer(*map, BUFFER_LOCK_UNLOCK);
	return agrees ? bits : 0;
}

#endif /* RF_VISIBILITY_MAP_H */

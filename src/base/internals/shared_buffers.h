/*
 * shared_buffers.h
 *	  Taking scanned buffers out of a parallel worker's page tables.
 */
#ifndef RF_SHARED_BUFFERS_H
#define RF_SHARED_BUFFERS_H

#include "storage/block.h"
#include "storage/buf.h"

/* Shared buffers, holding a table's blocks in order, that a scan has come through. */
typedef struct RfTrail
{
	bool unmaps;
	Buffer first;
	BlockNumber first_block;
} RfTrail;

extern void rf_trail_extend(RfTrail *trail, Buffer buffer, BlockNumber block);

#endif /* RF_SHARED_BUFFERS_H */

/*
 * shared_buffers.h
 *	  Two ways to spend less on coming through shared buffers.
 */
#ifndef RF_SHARED_BUFFERS_H
#define RF_SHARED_BUFFERS_H

#include "storage/block.h"
#include "storage/buf.h"
#include "utils/relcache.h"

/* Shared buffers, holding a table's blocks in order, that a scan has come through. */
typedef struct RfTrail
{
	bool unmaps;
	Buffer first;
	BlockNumber first_block;
} RfTrail;

extern bool rf_pin_guessed_buffer(Relation table, BlockNumber block, int64 guess,
								  BufferAccessStrategy strategy);
extern void rf_trail_extend(RfTrail *trail, Buffer buffer, BlockNumber block);

#endif /* RF_SHARED_BUFFERS_H */

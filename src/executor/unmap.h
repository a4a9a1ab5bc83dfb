/*
 * unmap.h
 *	  Taking scanned buffers out of a parallel worker's page tables.
 */
#ifndef RF_UNMAP_H
#define RF_UNMAP_H

#include "storage/buf.h"

/* Shared buffers that a scan has come through in ascending order. */
typedef struct RfTrail
{
	bool unmaps;
	Buffer first;
	Buffer last;
} RfTrail;

extern void rf_trail_extend(RfTrail *trail, Buffer buffer);

#endif /* RF_UNMAP_H */

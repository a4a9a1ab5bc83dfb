/*
 * blocks.h
 *	  Choosing the blocks of a table that can hold a filter's keys.
 */
#ifndef RF_BLOCKS_H
#define RF_BLOCKS_H

#include "access/heapam.h"

#include "executor/probe.h"

/* The last choice, which holds for as long as the filters do. */
typedef struct RfBlockChoice
{
	MemoryContext context;
	uint64 generations;
	BlockNumber nblocks;
	Bitmapset *blocks;
} RfBlockChoice;

extern const Bitmapset *rf_choose_blocks(RfBlockChoice *choice, HeapScanDesc scan,
										 RfProbe *probes, int nprobes, int nprocesses);

#endif /* RF_BLOCKS_H */

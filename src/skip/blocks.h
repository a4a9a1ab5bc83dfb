/*
 * blocks.h
 *	  Choosing the blocks and rows of a table that can hold a filter's keys.
 */
#ifndef RF_BLOCKS_H
#define RF_BLOCKS_H

#include "skip/lookup.h"

/* What the indexes have left of a table.  Starts out zeroed. */
typedef struct RfBlockChoice
{
	MemoryContext context;
	RfSearch search;
	Bitmapset *blocks; /* NULL for all; otherwise it also has one beyond the last */

	/* For rf_chosen_rows() */
	TBMPrivateIterator *iterator;
	BlockNumber asked_block;
	BlockNumber next_block;
	int noffsets;
	OffsetNumber offsets[MaxHeapTuplesPerPage];
} RfBlockChoice;

extern void rf_restart_choice(RfBlockChoice *choice, TableScanDesc scan,
							  BlockNumber nblocks, RfProbe *probes, int nprobes,
							  double cached_share, int nprocesses);
extern bool rf_can_narrow_choice(const RfProbe *probes, int nprobes);
extern void rf_narrow_choice(RfBlockChoice *choice, RfProbe *probes, int nprobes);
extern uint64 rf_chosen_blocks(const RfBlockChoice *choice, BlockNumber first);
extern int rf_chosen_rows(RfBlockChoice *choice, BlockNumber block,
						  const OffsetNumber **offsets);

#endif /* RF_BLOCKS_H */

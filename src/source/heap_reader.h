/*
 * heap_reader.h
 *	  Pinning a heap's pages one after the other.
 */
#ifndef RF_HEAP_READER_H
#define RF_HEAP_READER_H

#include "base/internals/heap_scan.h"
#include "base/internals/shared_buffers.h"
#include "skip/blocks.h"
#include "source/heap_page.h"

/* The blocks from "first" up to, but not including, "end". */
typedef struct RfStretch
{
	BlockNumber first;
	BlockNumber end;
} RfStretch;

typedef struct RfHeapReader
{
	TableScanDesc scan;
	RfHeapRoute route;
	RfBlockChoice choice; /* of the only blocks and rows to read */
	bool awaits_choice;	  /* so it should not read ahead yet */
	RfTally *tally;
	int nprocesses;

	/* Its user may claim the blocks instead, and steer it to some of them */
	bool is_steered;
	RfStretch stretch;

	BlockNumber claimed; /* blocks that this process has read or skipped in this pass */
	BlockNumber npinned; /* those that it has read */
	bool is_at_end;		 /* there is none left to claim */
	ReadStream *stream;	 /* NULL while all have been in shared buffers */
	Buffer last_buffer;	 /* that was pinned, and may not be any more */
	BlockNumber last_block;
	RfTrail trail;

	Buffer next; /* pinned ahead of the current page, or InvalidBuffer */
	RfHeapPage page;
} RfHeapReader;

extern void rf_heap_reader_begin(RfHeapReader *reader, Relation table, Snapshot snapshot,
								 ParallelTableScanDesc parallel, int nprocesses,
								 RfTally *tally);
extern bool rf_heap_reader_claim(RfHeapReader *reader, BlockNumber unit,
								 RfStretch *stretch);
extern BlockNumber rf_heap_reader_share(const RfHeapReader *reader);
extern void rf_heap_reader_steer(RfHeapReader *reader, RfStretch stretch);
extern Buffer rf_heap_reader_peek(RfHeapReader *reader, BlockNumber block);
extern bool rf_heap_reader_turn(RfHeapReader *reader);
extern bool rf_heap_reader_next(RfHeapReader *reader);
extern void rf_heap_reader_rescan(RfHeapReader *reader);
extern void rf_heap_reader_end(RfHeapReader *reader);

#endif /* RF_HEAP_READER_H */

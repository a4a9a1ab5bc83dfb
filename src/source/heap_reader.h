/*
 * heap_reader.h
 *	  Pinning a heap's pages one after the other.
 */
#ifndef RF_HEAP_READER_H
#define RF_HEAP_READER_H

#include "base/internals/shared_buffers.h"
#include "skip/blocks.h"

typedef struct RfHeapReader
{
	HeapScanDesc scan;	  /* holds the current page, and lists its visible tuples */
	RfBlockChoice choice; /* of the only blocks and rows to read */
	bool awaits_choice;	  /* so it should not read far ahead yet */
	RfTally *tally;
	BlockNumber claimed; /* blocks that this process has read or skipped */
	ReadStream *stream;	 /* NULL while all have been in shared buffers */
	RfTrail trail;
} RfHeapReader;

extern void rf_heap_reader_begin(RfHeapReader *reader, Relation table, Snapshot snapshot,
								 ParallelTableScanDesc parallel, RfTally *tally);
extern bool rf_heap_reader_next(RfHeapReader *reader);
extern void rf_heap_reader_rescan(RfHeapReader *reader);
extern void rf_heap_reader_end(RfHeapReader *reader);

#endif /* RF_HEAP_READER_H */

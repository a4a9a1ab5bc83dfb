/*
 * heap_reader.c
 *	  Pinning a heap's pages one after the other.
 *
 * An ordinary heap scan is begun, which takes the predicate lock and settles where to
 * start and how to use shared buffers, and it works out visibility.  But we turn its
 * pages, for two reasons.  An index may have ruled out some of them.  And looking a block
 * up in the buffer mapping table is a third of a filtered scan's time, though it is most
 * often in the buffer after the previous one.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/syncscan.h"
#include "access/tableam.h"
#include "executor/instrument.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "source/heap_reader.h"

void
rf_heap_reader_begin(RfHeapReader *reader, Relation table, Snapshot snapshot,
					 ParallelTableScanDesc parallel, RfTally *tally)
{
	TableScanDesc scan = parallel != NULL ? table_beginscan_parallel(table, parallel) :
											table_beginscan(table, snapshot, 0, NULL);

	/* Only a snapshot that is not MVCC, which no query has, would have cleared this. */
	scan->rs_flags |= SO_ALLOW_PAGEMODE;
	*reader = (RfHeapReader){.scan = (HeapScanDesc) scan, .tally = tally};

	/* A worker comes through its part of a parallel scan only once. */
	reader->trail.unmaps = parallel != NULL && IsParallelWorker();
}

static BlockNumber
claim_block(RfHeapReader *reader)
{
	HeapScanDesc scan = reader->scan;
	Relation table = scan->rs_base.rs_rd;
	ParallelBlockTableScanDesc shared =
		(ParallelBlockTableScanDesc) scan->rs_base.rs_parallel;
	uint64 block = (uint64) scan->rs_startblock + reader->claimed++;

	if (shared != NULL)
	{
		if (reader->claimed == 1)
			table_block_parallelscan_startblock_init(table, scan->rs_parallelworkerdata,
													 shared);
		return table_block_parallelscan_nextpage(table, scan->rs_parallelworkerdata,
												 shared);
	}

	/* A synchronized scan starts anywhere, and its last report is where it started. */
	if (block >= scan->rs_nblocks)
		block -= scan->rs_nblocks;
	if (scan->rs_base.rs_flags & SO_ALLOW_SYNC)
		ss_report_location(table, (BlockNumber) block);
	return reader->claimed <= scan->rs_nblocks ? (BlockNumber) block : InvalidBlockNumber;
}

/* Passes over the unchosen blocks that follow this one, if they are all ours to claim. */
static void
skip_ahead(RfHeapReader *reader, BlockNumber block)
{
	HeapScanDesc scan = reader->scan;
	BlockNumber gap;

	if (scan->rs_base.rs_parallel != NULL)
		return;
	gap = bms_next_member(reader->choice.blocks, (int) block) - block - 1;
	gap = Min(gap, scan->rs_nblocks - reader->claimed);
	reader->claimed += gap;
	reader->tally->blocks_skipped += gap;
}

/*
 * A block that is skipped has no row with one of a filter's keys.  It does no harm if the
 * processes of a parallel scan disagree on which those are.
 */
static BlockNumber
next_block(ReadStream *stream, void *context, void *buffer_data)
{
	RfHeapReader *reader = context;

	for (;; reader->tally->blocks_skipped++)
	{
		BlockNumber block = claim_block(reader);

		if (block == InvalidBlockNumber || reader->choice.blocks == NULL ||
			bms_is_member((int) block, reader->choice.blocks))
			return block;
		skip_ahead(reader, block);
	}
}

/*
 * A scan of a large table reads into a small ring of buffers.  The few blocks that an
 * index leads to deserve to stay cached, as they do after an index scan.
 */
static BufferAccessStrategy
strategy(const RfHeapReader *reader)
{
	if (reader->choice.blocks != NULL &&
		reader->choice.search.left.blocks < NBuffers / 2.0)
		return NULL;
	return reader->scan->rs_strategy;
}

static Buffer
pin_next(RfHeapReader *reader, Buffer previous)
{
	HeapScanDesc scan = reader->scan;
	int64 reads = pgBufferUsage.shared_blks_read + pgBufferUsage.local_blks_read;
	BlockNumber block;
	Buffer buffer;
	int64 guess;

	if (reader->stream != NULL)
		return read_stream_next_buffer(reader->stream, NULL);

	block = next_block(NULL, reader, NULL);
	if (block == InvalidBlockNumber)
		return InvalidBuffer;
	guess = (int64) previous + block - scan->rs_cblock;
	if (previous > 0 &&
		rf_pin_guessed_buffer(scan->rs_base.rs_rd, block, guess, strategy(reader)))
		return (Buffer) guess;

	/* Once there is I/O to wait for, reading ahead matters more. */
	buffer = ReadBufferExtended(scan->rs_base.rs_rd, MAIN_FORKNUM, block, RBM_NORMAL,
								strategy(reader));
	if (pgBufferUsage.shared_blks_read + pgBufferUsage.local_blks_read > reads &&
		!reader->awaits_choice)
	{
		reader->stream = rf_begin_read_stream(
			scan, strategy(reader), reader->choice.blocks == NULL, next_block, reader);

		/* The buffers that are read into form a ring, and will be touched again. */
		reader->trail.unmaps = false;
	}
	return buffer;
}

/* As heap_prepare_pagescan(), but lists only the visible members of these HOT chains. */
static void
list_chosen_rows(HeapScanDesc scan, const OffsetNumber *roots, int nroots)
{
	Relation table = scan->rs_base.rs_rd;
	int count = 0;

	heap_page_prune_opt(table, scan->rs_cbuf);
	LockBuffer(scan->rs_cbuf, BUFFER_LOCK_SHARE);
	for (int i = 0; i < nroots; i++)
	{
		HeapTupleData tuple;
		ItemPointerData tid;

		ItemPointerSet(&tid, scan->rs_cblock, roots[i]);
		if (heap_hot_search_buffer(&tid, table, scan->rs_cbuf, scan->rs_base.rs_snapshot,
								   &tuple, NULL, true))
			scan->rs_vistuples[count++] = ItemPointerGetOffsetNumber(&tid);
	}
	LockBuffer(scan->rs_cbuf, BUFFER_LOCK_UNLOCK);
	scan->rs_ntuples = count;
}

/* Once this has returned false, rescan or end. */
bool
rf_heap_reader_next(RfHeapReader *reader)
{
	HeapScanDesc scan = reader->scan;
	Buffer previous = scan->rs_cbuf;
	const OffsetNumber *roots;
	int nroots;

	if (BufferIsValid(previous))
		ReleaseBuffer(previous);
	scan->rs_cbuf = InvalidBuffer;
	CHECK_FOR_INTERRUPTS();

	scan->rs_cbuf = pin_next(reader, previous);
	if (!BufferIsValid(scan->rs_cbuf))
		return false;
	scan->rs_cblock = BufferGetBlockNumber(scan->rs_cbuf);
	nroots = rf_chosen_rows(&reader->choice, scan->rs_cblock, &roots);
	if (nroots > 0)
		list_chosen_rows(scan, roots, nroots);
	else
		heap_prepare_pagescan(&scan->rs_base);
	if (reader->trail.unmaps)
		rf_trail_extend(&reader->trail, scan->rs_cbuf, scan->rs_cblock);
	rf_count_tuples_returned(scan->rs_base.rs_rd, scan->rs_ntuples);
	return true;
}

static void
end_stream(RfHeapReader *reader)
{
	if (reader->stream != NULL)
		read_stream_end(reader->stream);
	reader->stream = NULL;
}

void
rf_heap_reader_rescan(RfHeapReader *reader)
{
	end_stream(reader);
	table_rescan(&reader->scan->rs_base, NULL);
	reader->claimed = 0;
}

void
rf_heap_reader_end(RfHeapReader *reader)
{
	end_stream(reader);
	table_endscan(&reader->scan->rs_base);
	if (reader->choice.context != NULL)
		MemoryContextDelete(reader->choice.context);
}

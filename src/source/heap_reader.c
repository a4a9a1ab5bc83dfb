/*
 * heap_reader.c
 *	  Pinning a heap's pages one after the other.
 *
 * An ordinary heap scan is begun, which takes the predicate lock and settles where to
 * start and how to use shared buffers.  But we turn its pages, for three reasons.  An
 * index may have ruled out some of them.  Looking a block up in the buffer mapping table
 * is a third of a filtered scan's time, though it is most often in the buffer after the
 * previous one.  And the next page can be prefetched only once it is known where it is.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/syncscan.h"
#include "access/tableam.h"
#include "executor/instrument.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "source/heap_reader.h"
#include "source/heap_visibility.h"

/* A pass that ends within so many pages pins none that PostgreSQL's scan would not. */
#define PAGES_BEFORE_PREFETCH 8

/* With fewer, a page has so few tuples that most of it is never looked at. */
#define FEWEST_PACES 48

/*
 * Of a process's share of the blocks that are left, it claims at most one part in so
 * many.
 */
#define CLAIMS_PER_SHARE 4

/* Begins a scan under an MVCC snapshot.  Blocks that it skips are added to the tally. */
void
rf_heap_reader_begin(RfHeapReader *reader, Relation table, Snapshot snapshot,
					 ParallelTableScanDesc parallel, int nprocesses, RfTally *tally)
{
	TableScanDesc scan = parallel != NULL ? table_beginscan_parallel(table, parallel) :
											table_beginscan(table, snapshot, 0, NULL);

	*reader = (RfHeapReader){.scan = scan,
							 .route = rf_heap_route(scan),
							 .tally = tally,
							 .nprocesses = nprocesses};

	/* A worker comes through its part of a parallel scan only once. */
	reader->trail.unmaps = parallel != NULL && IsParallelWorker();
}

static BlockNumber
claim_block(RfHeapReader *reader)
{
	const RfHeapRoute *route = &reader->route;
	Relation table = reader->scan->rs_rd;
	ParallelBlockTableScanDesc shared =
		(ParallelBlockTableScanDesc) reader->scan->rs_parallel;
	uint64 block = (uint64) route->first_block + reader->claimed++;

	if (shared != NULL)
	{
		if (reader->claimed == 1)
			table_block_parallelscan_startblock_init(table, route->worker, shared);
		return table_block_parallelscan_nextpage(table, route->worker, shared);
	}

	/* A synchronized scan starts anywhere, and its last report is where it started. */
	if (block >= route->nblocks)
		block -= route->nblocks;
	if (reader->scan->rs_flags & SO_ALLOW_SYNC)
		ss_report_location(table, (BlockNumber) block);
	return reader->claimed <= route->nblocks ? (BlockNumber) block : InvalidBlockNumber;
}

static BlockNumber
next_of_stretch(RfStretch *stretch)
{
	return stretch->first < stretch->end ? stretch->first++ : InvalidBlockNumber;
}

/* The most blocks that this process should take at once, if others are not to wait. */
BlockNumber
rf_heap_reader_share(const RfHeapReader *reader)
{
	uint64 nblocks = reader->route.nblocks;
	BlockNumber first_block;
	uint64 taken;

	if (reader->scan->rs_parallel == NULL)
		return MaxBlockNumber;
	taken = pg_atomic_read_u64(rf_parallel_scan_counter(
		(ParallelBlockTableScanDesc) reader->scan->rs_parallel, &first_block));
	return (nblocks - Min(taken, nblocks)) / CLAIMS_PER_SHARE / reader->nprocesses + 1;
}

/*
 * Claims the pass's next blocks, up to a multiple of "unit" at most, for the caller to
 * read as it likes.  Returns false if there are none left.
 */
bool
rf_heap_reader_claim(RfHeapReader *reader, BlockNumber unit, RfStretch *stretch)
{
	Relation table = reader->scan->rs_rd;
	ParallelBlockTableScanDesc shared =
		(ParallelBlockTableScanDesc) reader->scan->rs_parallel;
	uint64 nblocks = reader->route.nblocks;
	BlockNumber start = reader->route.first_block;
	pg_atomic_uint64 *counter = NULL;
	uint64 taken = reader->claimed;
	uint64 first;
	uint64 count;

	if (shared != NULL)
	{
		if (reader->claimed == 0)
			table_block_parallelscan_startblock_init(table, reader->route.worker, shared);
		counter = rf_parallel_scan_counter(shared, &start);
		taken = pg_atomic_read_u64(counter);
	}
	do
	{
		first = taken < nblocks ? (start + taken) % nblocks : start;
		count = Min(unit - first % unit, nblocks - Min(Max(first, taken), nblocks));
		count = Min(count, rf_heap_reader_share(reader));
	} while (count > 0 && counter != NULL &&
			 !pg_atomic_compare_exchange_u64(counter, &taken, taken + count));

	if (reader->scan->rs_flags & SO_ALLOW_SYNC)
		ss_report_location(table, (BlockNumber) first);
	*stretch = (RfStretch){first, first + count};
	reader->claimed += count;
	return count > 0;
}

/* Passes over the unchosen blocks that follow this one, if they are all ours to claim. */
static void
skip_ahead(RfHeapReader *reader, BlockNumber block)
{
	BlockNumber gap;

	if (reader->scan->rs_parallel != NULL && !reader->is_steered)
		return;
	gap = bms_next_member(reader->choice.blocks, (int) block) - block - 1;
	if (reader->is_steered)
	{
		gap = Min(gap, reader->stretch.end - reader->stretch.first);
		reader->stretch.first += gap;
	}
	else
	{
		gap = Min(gap, reader->route.nblocks - reader->claimed);
		reader->claimed += gap;
	}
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
		BlockNumber block =
			reader->is_steered ? next_of_stretch(&reader->stretch) : claim_block(reader);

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
	return reader->route.strategy;
}

/* Pins any block, beside those that the reader comes to.  The caller releases it. */
Buffer
rf_heap_reader_peek(RfHeapReader *reader, BlockNumber block)
{
	Relation table = reader->scan->rs_rd;
	int64 guess = (int64) reader->last_buffer + block - reader->last_block;

	if (reader->last_buffer > 0 &&
		rf_pin_guessed_buffer(table, block, guess, strategy(reader)))
		reader->last_buffer = (Buffer) guess;
	else
		reader->last_buffer =
			ReadBufferExtended(table, MAIN_FORKNUM, block, RBM_NORMAL, strategy(reader));
	reader->last_block = block;
	return reader->last_buffer;
}

/*
 * Each stretch has a stream of its own.  Were each to begin with small reads, a pass that
 * fills the cache would spend most of its time waiting for those.
 */
static int
stream_flags(const RfHeapReader *reader)
{
	if (reader->choice.blocks != NULL)
		return READ_STREAM_DEFAULT;
	if (reader->is_steered && reader->npinned > PAGES_BEFORE_PREFETCH)
		return READ_STREAM_SEQUENTIAL | READ_STREAM_FULL;
	return READ_STREAM_SEQUENTIAL;
}

static Buffer
pin_block(RfHeapReader *reader, BlockNumber block)
{
	int64 reads = pgBufferUsage.shared_blks_read + pgBufferUsage.local_blks_read;
	Buffer buffer = rf_heap_reader_peek(reader, block);

	/* Once there is I/O to wait for, reading ahead matters more. */
	if (pgBufferUsage.shared_blks_read + pgBufferUsage.local_blks_read > reads &&
		!reader->awaits_choice)
	{
		reader->stream = rf_begin_read_stream(stream_flags(reader), strategy(reader),
											  reader->scan->rs_rd, next_block, reader);

		/* The buffers that are read into form a ring, and will be touched again. */
		reader->trail.unmaps = false;
	}
	return buffer;
}

/* Returns InvalidBuffer at the end of the pass, however often it is called then. */
static Buffer
pin_next(RfHeapReader *reader)
{
	Buffer buffer = InvalidBuffer;
	BlockNumber block;

	if (reader->is_at_end)
		return InvalidBuffer;
	if (reader->stream != NULL)
		buffer = read_stream_next_buffer(reader->stream, NULL);
	else if ((block = next_block(NULL, reader, NULL)) != InvalidBlockNumber)
		buffer = pin_block(reader, block);
	reader->is_at_end = buffer == InvalidBuffer;
	reader->npinned++;
	return buffer;
}

/*
 * Has the loops over the current page prefetch the next one, supposing that they come to
 * as many tuples as those over the last did.
 */
static void
start_prefetching(RfHeapReader *reader)
{
	RfHeapPage *page = &reader->page;
	int paces = page->paces;

	page->paces = 0;
	page->pacer = rf_idle_pacer(page->bytes);
	if (reader->npinned <= PAGES_BEFORE_PREFETCH || reader->awaits_choice ||
		(reader->next = pin_next(reader)) == InvalidBuffer)
		return;

	/* Its header and first line pointers are sure to be wanted. */
	rf_prefetch(BufferGetPage(reader->next));
	if (paces >= FEWEST_PACES)
		page->pacer = (RfPacer){(uintptr_t) BufferGetPage(reader->next),
								(BLCKSZ + paces - 1) / paces};
}

/* Pins the next page instead of the current one, or returns false if there is none. */
bool
rf_heap_reader_turn(RfHeapReader *reader)
{
	RfHeapPage *page = &reader->page;

	if (page->buffer != InvalidBuffer)
		ReleaseBuffer(page->buffer);
	page->buffer = reader->next;
	reader->next = InvalidBuffer;
	CHECK_FOR_INTERRUPTS();
	if (page->buffer == InvalidBuffer &&
		(page->buffer = pin_next(reader)) == InvalidBuffer)
		return false;
	page->block = BufferGetBlockNumber(page->buffer);
	page->bytes = BufferGetPage(page->buffer);
	start_prefetching(reader);
	if (reader->trail.unmaps)
		rf_trail_extend(&reader->trail, page->buffer, page->block);
	return true;
}

/* The same, and lists its tuples. */
bool
rf_heap_reader_next(RfHeapReader *reader)
{
	RfHeapPage *page = &reader->page;
	bool is_prefetched = page->pacer.stride > 0 && page->pacer.stride <= RF_CACHE_LINE;
	const OffsetNumber *roots;
	int nroots;

	if (!rf_heap_reader_turn(reader))
		return false;
	nroots = rf_chosen_rows(&reader->choice, page->block, &roots);
	if (nroots > 0)
		rf_list_visible_chains(page, reader->scan, roots, nroots);
	else
		rf_list_visible_tuples(page, reader->scan);
	for (int i = 0; !is_prefetched && i < page->ntuples; i++)
		rf_prefetch(&rf_page_tuple(page->bytes, page->positions[i])->t_hoff);

	rf_count_tuples_returned(reader->scan->rs_rd, page->ntuples);
	return true;
}

static void
release_buffers(RfHeapReader *reader)
{
	if (reader->page.buffer != InvalidBuffer)
		ReleaseBuffer(reader->page.buffer);
	if (reader->next != InvalidBuffer)
		ReleaseBuffer(reader->next);
	if (reader->stream != NULL)
		read_stream_end(reader->stream);
	reader->page.buffer = reader->next = InvalidBuffer;
	reader->stream = NULL;
}

/*
 * Has the reader come to the chosen blocks of a stretch, and then end, until it is
 * steered again.
 */
void
rf_heap_reader_steer(RfHeapReader *reader, RfStretch stretch)
{
	release_buffers(reader);
	reader->is_steered = true;
	reader->stretch = stretch;
	reader->is_at_end = false;
}

/* Begins another pass, at any point of the last one.  The choice of blocks is kept. */
void
rf_heap_reader_rescan(RfHeapReader *reader)
{
	release_buffers(reader);
	table_rescan(reader->scan, NULL);
	reader->route = rf_heap_route(reader->scan);
	reader->claimed = reader->npinned = 0;
	reader->is_at_end = reader->is_steered = false;
}

/* Ends the scan, at any point of a pass. */
void
rf_heap_reader_end(RfHeapReader *reader)
{
	release_buffers(reader);
	table_endscan(reader->scan);
	if (reader->choice.context != NULL)
		MemoryContextDelete(reader->choice.context);
}

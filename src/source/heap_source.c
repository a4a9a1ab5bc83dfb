/*
 * heap_source.c
 *	  Batches from the pages of a heap.
 *
 * A batch is the visible tuples of one page, which stays pinned until the next batch.
 * heap_reader.c turns the pages and heap_deform.c reads the columns; this file decides
 * when the filters' keys are looked up in indexes.
 */
#include "postgres.h"

#include "base/costs.h"
#include "source/heap_source.h"

/* The share of its blocks in which a scan looks for a first row before it uses indexes */
#define PATIENCE_SHARE 0.01

StaticAssertDecl(MaxHeapTuplesPerPage <= RF_BATCH_ROWS, "a page fits in a batch");

static double
prepare_column(RfBatchSource *source, AttrNumber column)
{
	return rf_deformer_prepare(((RfHeapSource *) source)->deformer, column);
}

static void
start(RfBatchSource *source)
{
	RfHeapSource *heap = (RfHeapSource *) source;
	const RfSourceRequest *request = &heap->request;
	RfHeapReader *reader = &heap->reader;

	if (heap->has_started)
		rf_heap_reader_rescan(reader);
	heap->has_started = true;
	rf_restart_choice(&reader->choice, reader->scan, reader->route.nblocks,
					  request->probes, request->nprobes, heap->cached_share,
					  request->nprocesses);
	heap->lookup_at = InvalidBlockNumber;
	reader->awaits_choice = false;
	source->nselected = 0;
}

/*
 * Has the indexes weighed before the next page is read.  A scan whose first row may be
 * all that is wanted reads on for a moment instead, as that is likely to find one if the
 * lookups would find many.
 */
static void
skip_by_filters(RfBatchSource *source, bool may_stop_at_first_row)
{
	RfHeapSource *heap = (RfHeapSource *) source;
	const RfSearch *search = &heap->reader.choice.search;

	if (!rf_can_narrow_choice(heap->request.probes, heap->request.nprobes))
		return;
	heap->lookup_at = 0;
	if (may_stop_at_first_row)
		heap->lookup_at = (BlockNumber) Min(search->nblocks * PATIENCE_SHARE,
											RF_UNNOTICED_COST / search->block_cost);
	heap->reader.awaits_choice = true;
}

/*
 * Makes the lookups if their time has come.  They are weighed against a whole scan, so
 * they are left once half of it is done.
 */
void
rf_heap_source_look_up(RfHeapSource *heap)
{
	RfHeapReader *reader = &heap->reader;

	if (likely(reader->claimed < heap->lookup_at))
		return;

	if ((double) reader->claimed * heap->request.nprocesses <=
		reader->route.nblocks / 2.0)
		rf_narrow_choice(&reader->choice, heap->request.probes, heap->request.nprobes);
	heap->lookup_at = InvalidBlockNumber;
	reader->awaits_choice = false;
}

static bool
next_batch(RfBatchSource *source)
{
	RfHeapSource *heap = (RfHeapSource *) source;

	source->nselected = 0;
	rf_heap_source_look_up(heap);
	if (!rf_heap_reader_next(&heap->reader))
		return false;
	rf_deformer_reset(heap->deformer);
	rf_batch_select_all(source, heap->reader.page.ntuples);
	return true;
}

static void
read_column(RfBatchSource *source, AttrNumber column, RfVector *vector)
{
	rf_deformer_read(((RfHeapSource *) source)->deformer, column, source->selection,
					 source->nselected, vector);
}

static void
store_row(RfBatchSource *source, int row, TupleTableSlot *slot)
{
	RfHeapSource *heap = (RfHeapSource *) source;
	const RfHeapPage *page = &heap->reader.page;
	Page contents = (Page) page->bytes;
	ItemId item = PageGetItemId(contents, page->offsets[row]);

	Assert(row < page->ntuples);
	heap->tuple.t_data = (HeapTupleHeader) PageGetItem(contents, item);
	heap->tuple.t_len = ItemIdGetLength(item);
	ItemPointerSet(&heap->tuple.t_self, page->block, page->offsets[row]);
	ExecStoreBufferHeapTuple(&heap->tuple, slot, page->buffer);
}

static bool
claim_vectors(RfBatchSource *source)
{
	return true;
}

static double
progress(const RfBatchSource *source)
{
	const RfHeapSource *heap = (const RfHeapSource *) source;

	return heap->request.nprocesses * (heap->reader.claimed + 1.0) /
		   Max(heap->reader.route.nblocks, 1);
}

static void
end(RfBatchSource *source)
{
	rf_heap_reader_end(&((RfHeapSource *) source)->reader);
}

const RfSourceMethods rf_heap_methods = {.prepare_column = prepare_column,
										 .start = start,
										 .skip_by_filters = skip_by_filters,
										 .next_batch = next_batch,
										 .read_column = read_column,
										 .store_row = store_row,
										 .claim_vectors = claim_vectors,
										 .progress = progress,
										 .end = end};

/* As the next, in memory that is zeroed, for a source that builds on this one. */
void
rf_heap_source_init(RfHeapSource *heap, const RfSourceRequest *request)
{
	heap->base.methods = &rf_heap_methods;
	heap->request = *request;
	rf_heap_reader_begin(&heap->reader, request->table, request->snapshot,
						 request->parallel, request->nprocesses, request->tally);
	heap->deformer = rf_deformer_create(request->desc, &heap->reader.page);
	heap->tuple.t_tableOid = RelationGetRelid(request->table);
}

/* Begins a scan of a heap.  Its rows go in a slot with TTSOpsBufferHeapTuple. */
RfBatchSource *
rf_heap_source_create(const RfSourceRequest *request)
{
	RfHeapSource *heap = palloc0(sizeof(RfHeapSource));

	rf_heap_source_init(heap, request);
	return &heap->base;
}

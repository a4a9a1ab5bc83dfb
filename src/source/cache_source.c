/*
 * cache_source.c
 *	  Batches from the column cache, and from the heap where that has none.
 *
 * This is a heap source that takes some of its blocks elsewhere, as cache_route.c
 * decides.  Rows come in the same order either way.  A cached batch is the rows of some
 * consecutive blocks.  If all the columns that anyone reads are cached, a row is made of
 * them, with NULL for the others.  If only those that are tested are, its tuple is
 * fetched from the heap.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"

#include "base/costs.h"
#include "base/settings.h"
#include "cache/coverage.h"
#include "source/cache_route.h"
#include "source/cache_source.h"
#include "source/heap_source.h"

/* The heap's blocks are read ahead within a stretch, which is at most this long. */
#define LONGEST_STRETCH 4096

/* With rows to return in this share of the blocks, the columns are worth caching... */
#define SHARE_TO_CACHE 0.01

/* ...and with this, reading the blocks is quicker than fetching the rows. */
#define SHARE_TO_READ 0.4

/* More rows of a batch lie so close that the processor prefetches their values. */
#define MOST_PREFETCHED 128

typedef enum BatchKind
{
	NO_BATCH,
	HEAP_BATCH,
	COMPLETE_BATCH,
	PARTIAL_BATCH
} BatchKind;

/* How many blocks have been in batches, and how many of them had a row to return. */
typedef struct Yield
{
	int64 blocks;
	int64 returning;
} Yield;

typedef struct CacheSource
{
	RfHeapSource heap;
	List *tested;	   /* columns, until the view is made */
	List *codes;	   /* columns of its keys' hashes */
	RfCacheView *view; /* from the first pass on */
	bool is_routed;	   /* otherwise this pass is the heap source's */
	RfCacheRoute route;
	int most_blocks; /* in a batch; few at first, in case few rows are wanted */
	Yield yield;
	Yield judged; /* when fetching was last weighed */
	int64 rows;	  /* in all its batches */

	/* The current batch */
	BatchKind kind;
	RfBlockSet blocks;
	int first_row;	 /* in the range */
	int place;		 /* of the block that a row was last stored from, or of the first */
	bool has_stored; /* from that block */
	Buffer fetched;	 /* that block, if it is pinned */

	bool slot_is_blank; /* the columns that are not the view's are NULL there */
} CacheSource;

static double
prepare_column(RfBatchSource *source, AttrNumber column)
{
	CacheSource *cache = (CacheSource *) source;

	/* The keys of filters that arrive later have been listed already. */
	if (cache->view == NULL)
		cache->tested = list_append_unique_int(cache->tested, column);
	return rf_heap_methods.prepare_column(source, column);
}

static bool
has_indexes(const RfSourceRequest *request)
{
	for (int i = 0; i < request->nprobes; i++)
		if (request->probes[i].use->indexes != NIL)
			return true;
	return false;
}

/* The least that PostgreSQL's own plan spends on a row beyond what ours does. */
static double
saving(const CacheSource *cache)
{
	double cost = RF_ROW_COST - RF_TEST_COST;

	/* Until a key's hashes are cached, we too must compute them. */
	if (cache->codes != NIL)
		cost -= RF_HASH_COST;

	/* The nodes above it would have computed with each column of an absorbed row. */
	cost += (double) cache->heap.base.rows_absorbed / Max(cache->rows, 1) *
			list_length(cache->heap.request.columns) * RF_OPERATOR_COST;
	return cost + RF_DEFORM_COST * cache->route.policy.last_tested +
		   (cache->heap.request.nprobes > 0 ? RF_HASH_CALL_COST : RF_OPERATOR_COST);
}

static void
create_view(CacheSource *cache)
{
	const RfSourceRequest *request = &cache->heap.request;
	List *columns = list_copy(cache->tested);
	RfPolicy *policy = &cache->route.policy;
	ListCell *cell;

	if (!request->needs_tuples)
		columns = list_concat_unique_int(columns, request->columns);
	cache->view = rf_view_create(
		request->table, rf_snapshot_horizon(request->snapshot),
		list_truncate(list_concat_copy(columns, cache->codes), RF_CACHE_COLUMNS - 1));
	*policy = (RfPolicy){.view = cache->view,
						 .ntested = 1 + list_length(cache->tested),
						 .is_forced = rf_is_forced()};
	foreach(cell, cache->tested)
		policy->last_tested = Max(policy->last_tested, lfirst_int(cell));

	/* With nothing to test, every tuple would be fetched. */
	if (request->needs_tuples && cache->tested == NIL)
		return;
	cache->is_routed = rf_view_visit(cache->view);
	if (cache->is_routed && has_indexes(request))
		cache->heap.cached_share = rf_cached_share(request->table, columns);
	rf_policy_admit(policy);
	cache->is_routed |= policy->admitted != 0;
}

static void
leave_batch(CacheSource *cache)
{
	if (BufferIsValid(cache->fetched))
		ReleaseBuffer(cache->fetched);
	cache->fetched = InvalidBuffer;
	cache->has_stored = false;
}

/* Only a scan's first pass fills. */
static void
stop_filling(RfCacheRoute *route)
{
	if (route->filler != NULL)
		rf_filler_destroy(route->filler);
	route->filler = NULL;
}

static void
start(RfBatchSource *source)
{
	CacheSource *cache = (CacheSource *) source;
	RfCacheRoute *route = &cache->route;
	bool is_first = cache->view == NULL;

	if (is_first)
		create_view(cache);
	else
		stop_filling(route);
	rf_heap_methods.start(source);
	if (is_first && route->policy.admitted != 0)
		route->filler =
			rf_filler_create(&route->policy, route->reader, cache->heap.request.desc);

	leave_batch(cache);
	rf_route_restart(route);
	cache->kind = NO_BATCH;
	cache->most_blocks = 1;
}

static void
skip_by_filters(RfBatchSource *source, bool may_stop_at_first_row)
{
	rf_heap_methods.skip_by_filters(source, may_stop_at_first_row);
}

static bool
next_zone(CacheSource *cache)
{
	RfCacheRoute *route = &cache->route;
	Yield recent = {cache->yield.blocks - cache->judged.blocks,
					cache->yield.returning - cache->judged.returning};

	if (recent.blocks >= RF_RANGE_BLOCKS)
	{
		route->avoids_fetches = recent.returning > SHARE_TO_READ * recent.blocks;
		cache->judged = cache->yield;
	}
	if (route->filler != NULL)
		route->policy.allowance = saving(cache);
	return rf_route_next_zone(route);
}

/*
 * Passes over the zone's next blocks while they are in a set, and returns their number.
 */
static int
take_blocks(RfCacheRoute *route, RfBlockSet set, int most)
{
	RfBlockSet others = ~set >> (route->zone.first % RF_RANGE_BLOCKS);
	int count = (int) Min(route->zone.end - route->zone.first, most);

	if (others != 0)
		count = Min(count, pg_rightmost_one_pos64(others));
	route->zone.first += count;
	return count;
}

/* Steers the reader to the blocks that come next, as far as they are the heap's. */
static void
begin_heap_stretch(CacheSource *cache)
{
	RfCacheRoute *route = &cache->route;
	RfHeapReader *reader = route->reader;
	RfStretch stretch = {route->zone.first};
	BlockNumber longest =
		Min(Min(reader->claimed - 1, LONGEST_STRETCH), rf_heap_reader_share(reader));

	/* The pages that a fill has read are wanted while they are still in the ring. */
	do
	{
		take_blocks(route, ~(route->skipped | route->complete | route->partial),
					RF_RANGE_BLOCKS);
		stretch.end = route->zone.first;
	} while (stretch.end == route->zone.end && stretch.end - stretch.first < longest &&
			 !(route->was_filled && route->claim.first == route->claim.end) &&
			 next_zone(cache) && route->zone.first == stretch.end);

	rf_heap_reader_steer(reader, stretch);
	cache->kind = HEAP_BATCH;
}

static void
begin_cached_batch(CacheSource *cache, BatchKind kind, RfBlockSet set)
{
	RfBatchSource *source = &cache->heap.base;
	RfCacheRoute *route = &cache->route;
	RfCacheView *view = cache->view;
	int place = (int) (route->zone.first % RF_RANGE_BLOCKS);
	const int *starts = view->range->starts + place;
	int most = Min(cache->most_blocks, RF_RANGE_BLOCKS - place);
	int nblocks;

	while (starts[most] - starts[0] > RF_BATCH_ROWS)
		most--;
	nblocks = take_blocks(route, set, most);

	cache->kind = kind;
	cache->blocks = rf_bits(place, place + nblocks);
	cache->place = place;
	cache->first_row = starts[0];
	cache->most_blocks = Min(2 * cache->most_blocks, RF_ZONE_BLOCKS);
	cache->yield.blocks += nblocks;
	rf_batch_select_all(source, starts[nblocks] - starts[0]);
	cache->rows += source->nselected;
	rf_count_tuples_returned(view->table, source->nselected);

	if (route->was_filled)
		return;
	cache->heap.request.tally->blocks_from_cache += nblocks;
	for (int i = 0; i < (kind == COMPLETE_BATCH ? view->nplain : route->policy.ntested);
		 i++)
		view->columns[i].hits += nblocks;
}

static void
skip_blocks(CacheSource *cache)
{
	RfCacheRoute *route = &cache->route;
	int nblocks = take_blocks(route, route->skipped, RF_RANGE_BLOCKS);

	cache->heap.request.tally->blocks_skipped += nblocks;
	for (int i = 0; i < route->policy.ntested; i++)
		cache->view->columns[i].hits += nblocks;
}

static bool
next_heap_batch(CacheSource *cache)
{
	if (!rf_heap_methods.next_batch(&cache->heap.base))
		return false;
	cache->kind = HEAP_BATCH;
	cache->yield.blocks++;
	cache->rows += cache->heap.base.nselected;
	return true;
}

static bool
next_batch(RfBatchSource *source)
{
	CacheSource *cache = (CacheSource *) source;
	RfCacheRoute *route = &cache->route;

	leave_batch(cache);
	if (!cache->is_routed)
		return next_heap_batch(cache);

	source->nselected = 0;
	while (cache->kind != HEAP_BATCH || !next_heap_batch(cache))
	{
		RfBlockSet block;

		cache->kind = NO_BATCH;
		rf_heap_source_look_up(&cache->heap);
		if (route->zone.first == route->zone.end && !next_zone(cache))
		{
			stop_filling(route);
			rf_view_rest(cache->view);
			return false;
		}

		block = rf_bit(route->zone.first % RF_RANGE_BLOCKS);
		if (route->complete & block)
			begin_cached_batch(cache, COMPLETE_BATCH, route->complete);
		else if (route->partial & block)
			begin_cached_batch(cache, PARTIAL_BATCH, route->partial);
		else if (route->skipped & block)
			skip_blocks(cache);
		else
			begin_heap_stretch(cache);
		if (cache->kind > HEAP_BATCH)
			break;
	}
	return true;
}

static void
read_column(RfBatchSource *source, AttrNumber column, RfVector *vector)
{
	CacheSource *cache = (CacheSource *) source;

	if (cache->kind == HEAP_BATCH)
		rf_heap_methods.read_column(source, column, vector);
	else
		rf_packed_read(&rf_view_column(cache->view, column)->packed, cache->first_row,
					   source->selection, source->nselected, vector);
}

static bool
read_codes(RfBatchSource *source, AttrNumber column, RfEncoding encoding,
		   RfVector *vector)
{
	CacheSource *cache = (CacheSource *) source;
	const RfViewColumn *codes =
		cache->kind != HEAP_BATCH ?
			rf_view_column(cache->view, rf_codes_column(column, encoding)) :
			NULL;

	if (codes == NULL || !codes->part.has_values ||
		(codes->part.covered & cache->blocks) != cache->blocks)
		return false;
	rf_packed_read(&codes->packed, cache->first_row, source->selection, source->nselected,
				   vector);
	return true;
}

static bool
keep_in_bitmap(RfBatchSource *source, AttrNumber column, RfBitmap bitmap)
{
	CacheSource *cache = (CacheSource *) source;

	return cache->kind != HEAP_BATCH &&
		   rf_packed_select(&rf_view_column(cache->view, column)->packed,
							cache->first_row, bitmap, source->selection,
							&source->nselected);
}

/* The selected rows' values lie far apart, and so do those in a large dictionary. */
static void
prefetch_values(const CacheSource *cache)
{
	const RfBatchSource *source = &cache->heap.base;
	const RfViewColumn *columns = cache->view->columns;
	int count = Min(source->nselected, MOST_PREFETCHED);

	for (int i = 1; i < cache->view->nplain; i++)
		for (int entry = 0; entry < count; entry++)
			rf_prefetch((const char *) columns[i].packed.distances +
						(Size) (cache->first_row + source->selection[entry]) *
							columns[i].packed.width);
	for (int i = 1; i < cache->view->nplain; i++)
		for (int entry = 0; columns[i].packed.dictionary_size > 0 && entry < count;
			 entry++)
			rf_prefetch(rf_packed_value(&columns[i].packed,
										cache->first_row + source->selection[entry]));
}

static inline void
make_row(CacheSource *cache, int row, TupleTableSlot *slot)
{
	const RfCacheView *view = cache->view;

	ExecClearTuple(slot);
	if (!cache->slot_is_blank)
	{
		memset(slot->tts_values, 0, sizeof(Datum) * slot->tts_tupleDescriptor->natts);
		memset(slot->tts_isnull, true, sizeof(bool) * slot->tts_tupleDescriptor->natts);
		cache->slot_is_blank = true;
	}
	for (const RfViewColumn *column = view->columns + 1;
		 column < view->columns + view->nplain; column++)
	{
		slot->tts_values[column->number - 1] =
			(Datum) rf_packed_value(&column->packed, row);
		slot->tts_isnull[column->number - 1] = rf_packed_is_null(&column->packed, row);
	}
	ExecStoreVirtualTuple(slot);

	/* WHERE CURRENT OF looks for these, though no expression does. */
	slot->tts_tid = cache->heap.tuple.t_self;
	slot->tts_tableOid = cache->heap.tuple.t_tableOid;
}

/* The snapshot sees the tuple, so it is where it was, and stays there under a pin. */
static void
fetch_row(CacheSource *cache, TupleTableSlot *slot)
{
	HeapTuple tuple = &cache->heap.tuple;
	OffsetNumber offset = ItemPointerGetOffsetNumber(&tuple->t_self);
	Page page;
	ItemId item;

	if (!BufferIsValid(cache->fetched))
	{
		cache->fetched = rf_heap_reader_peek(cache->route.reader,
											 ItemPointerGetBlockNumber(&tuple->t_self));

		/* Someone may be pruning the page just now. */
		LockBuffer(cache->fetched, BUFFER_LOCK_SHARE);
		LockBuffer(cache->fetched, BUFFER_LOCK_UNLOCK);
	}
	page = BufferGetPage(cache->fetched);
	item = PageGetItemId(page, offset);
	if (offset > PageGetMaxOffsetNumber(page) || !ItemIdIsNormal(item))
		elog(ERROR, "cached row (%u,%u) of \"%s\" is not in its page",
			 BufferGetBlockNumber(cache->fetched), offset,
			 RelationGetRelationName(cache->view->table));
	tuple->t_data = (HeapTupleHeader) PageGetItem(page, item);
	tuple->t_len = ItemIdGetLength(item);
	ExecStoreBufferHeapTuple(tuple, slot, cache->fetched);
	cache->slot_is_blank = false;
}

static void
store_row(RfBatchSource *source, int row, TupleTableSlot *slot)
{
	CacheSource *cache = (CacheSource *) source;
	const RfCacheView *view = cache->view;

	if (cache->kind == HEAP_BATCH)
	{
		cache->yield.returning += !cache->has_stored;
		cache->has_stored = true;
		cache->slot_is_blank = false;
		rf_heap_methods.store_row(source, row, slot);
		return;
	}

	if (cache->kind == COMPLETE_BATCH && row == source->selection[0])
		prefetch_values(cache);
	row += cache->first_row;
	if (row >= view->range->starts[cache->place + 1] ||
		row < view->range->starts[cache->place])
	{
		leave_batch(cache);
		while (row < view->range->starts[cache->place])
			cache->place--;
		while (row >= view->range->starts[cache->place + 1])
			cache->place++;
	}
	cache->yield.returning += !cache->has_stored;
	cache->has_stored = true;

	ItemPointerSet(&cache->heap.tuple.t_self,
				   view->number * RF_RANGE_BLOCKS + cache->place,
				   FirstOffsetNumber + row - view->range->starts[cache->place] +
					   rf_packed_value(&view->columns[0].packed, row));
	if (cache->kind == COMPLETE_BATCH)
		make_row(cache, row, slot);
	else
		fetch_row(cache, slot);
}

static bool
claim_vectors(RfBatchSource *source)
{
	CacheSource *cache = (CacheSource *) source;

	if (cache->kind == PARTIAL_BATCH)
		return false;
	if (!cache->has_stored)
		cache->yield.returning +=
			cache->kind == HEAP_BATCH ?
				1 :
				Min(source->nselected, pg_popcount64(cache->blocks));
	cache->has_stored = true;
	return true;
}

static double
progress(const RfBatchSource *source)
{
	return rf_heap_methods.progress(source);
}

static void
end(RfBatchSource *source)
{
	CacheSource *cache = (CacheSource *) source;
	const RfSourceRequest *request = &cache->heap.request;
	int64 nblocks = cache->heap.reader.route.nblocks;

	leave_batch(cache);
	stop_filling(&cache->route);
	if (cache->view != NULL)
	{
		if (cache->yield.blocks >=
			Min(nblocks / 2 / request->nprocesses, RF_RANGE_BLOCKS))
			rf_policy_note_scan(&cache->route.policy,
								cache->yield.returning >=
									SHARE_TO_CACHE * cache->yield.blocks);
		rf_view_destroy(cache->view);
	}
	rf_heap_methods.end(source);
}

static const RfSourceMethods methods = {.prepare_column = prepare_column,
										.start = start,
										.skip_by_filters = skip_by_filters,
										.next_batch = next_batch,
										.read_column = read_column,
										.read_codes = read_codes,
										.keep_in_bitmap = keep_in_bitmap,
										.store_row = store_row,
										.claim_vectors = claim_vectors,
										.progress = progress,
										.end = end};

static void
add_key(CacheSource *cache, const RfColumn *key)
{
	RfEncoding encoding = key->key.encoding;
	ListCell *cell;

	foreach(cell, pull_var_clause((Node *) key->expr, 0))
		cache->tested =
			list_append_unique_int(cache->tested, lfirst_node(Var, cell)->varattno);
	if (IsA(key->expr, Var) && !rf_encoding_is_integer(encoding) &&
		encoding != RF_ENCODE_FUNCTION)
		cache->codes = list_append_unique_int(
			cache->codes, rf_codes_column(((Var *) key->expr)->varattno, encoding));
}

/* May a scan use the column cache? */
bool
rf_cache_may_serve(const RfSourceRequest *request)
{
	return rf_may_use_cache() && list_length(request->columns) < RF_CACHE_COLUMNS &&
		   rf_scan_obstacle(request->table, request->snapshot) == NULL;
}

/* Begins such a scan.  Its rows go in a slot with TTSOpsBufferHeapTuple. */
RfBatchSource *
rf_cache_source_create(const RfSourceRequest *request)
{
	CacheSource *cache = palloc0(sizeof(CacheSource));

	rf_heap_source_init(&cache->heap, request);
	if (!rf_table_suits_cache(cache->heap.reader.route.nblocks))
		return &cache->heap.base;

	cache->heap.base.methods = &methods;
	cache->route.source = &cache->heap.base;
	cache->route.reader = &cache->heap.reader;
	cache->route.request = &cache->heap.request;
	for (int i = 0; i < request->nprobes; i++)
		for (const RfUseSpec *use = request->probes[i].use;
			 use != NULL && use->test_rows && !use->after_quals; use = use->alternative)
			for (int k = 0; k < use->ncolumns; k++)
				add_key(cache, &use->columns[k]);
	return &cache->heap.base;
}

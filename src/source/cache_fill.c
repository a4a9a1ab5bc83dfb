/*
 * cache_fill.c
 *	  Reading ranges of a heap into the column cache.
 *
 * A range is read in one go, before the scan returns any of its rows.  Only tuples that
 * the snapshot sees are taken apart: a dead one may have columns of other types.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "cache/store.h"
#include "source/cache_fill.h"
#include "source/heap_deform.h"
#include "source/heap_visibility.h"

/* A page that is not settled puts the next attempt off by so many reads from the heap. */
#define UNSETTLED_CREDIT 8

struct RfFiller
{
	MemoryContext context;
	RfPolicy *policy;
	RfCacheView *view;
	RfHeapReader *reader;
	TupleDesc desc;
	RfDeformer *deformer;
	bool has_entry; /* rf_store_table() has succeeded */
	RfPacker *packers[RF_CACHE_COLUMNS];
	uint16 all_rows[MaxHeapTuplesPerPage];
	RfVector vector;
};

/* A filler for one pass of a reader, which it steers.  "desc" describes the tuples. */
RfFiller *
rf_filler_create(RfPolicy *policy, RfHeapReader *reader, TupleDesc desc)
{
	MemoryContext context = AllocSetContextCreate(
		CurrentMemoryContext, "runtime filter cache fill", ALLOCSET_DEFAULT_SIZES);
	MemoryContext old = MemoryContextSwitchTo(context);
	RfFiller *filler = palloc0(sizeof(RfFiller));

	filler->context = context;
	filler->policy = policy;
	filler->view = policy->view;
	filler->reader = reader;
	filler->desc = desc;
	filler->deformer = rf_deformer_create(desc, &reader->page);
	for (int row = 0; row < MaxHeapTuplesPerPage; row++)
		filler->all_rows[row] = row;
	MemoryContextSwitchTo(old);
	return filler;
}

/* Frees it. */
void
rf_filler_destroy(RfFiller *filler)
{
	MemoryContextDelete(filler->context);
}

static RfPacker *
create_packer(RfFiller *filler, const RfViewColumn *column)
{
	static const FormData_pg_attribute offsets = {.attlen = sizeof(int16),
												  .attbyval = true};
	static const FormData_pg_attribute codes = {.attlen = sizeof(int64),
												.attbyval = true};

	if (column->number == RF_OFFSET_COLUMN)
		return rf_packer_create(&offsets, column->ordering);
	if (rf_is_codes_column(column->number))
		return rf_packer_create(&codes, column->ordering);
	(void) rf_deformer_prepare(filler->deformer, column->number);
	return rf_packer_create(TupleDescAttr(filler->desc, column->number - 1),
							column->ordering);
}

/* Returns false if memory is short. */
static bool
reset_packers(RfFiller *filler, uint64 columns)
{
	MemoryContext old = MemoryContextSwitchTo(filler->context);
	bool has_memory = true;
	int i;

	rf_foreach_bit(i, columns)
	{
		if (filler->packers[i] == NULL)
			filler->packers[i] = create_packer(filler, &filler->view->columns[i]);
		if (filler->packers[i] != NULL)
			rf_packer_reset(filler->packers[i]);
		else
			has_memory = false;
	}
	MemoryContextSwitchTo(old);
	return has_memory;
}

static void
read_offsets(const RfHeapPage *page, RfVector *vector)
{
	vector->count = page->ntuples;
	vector->by_value = true;
	vector->has_nulls = false;
	rf_mask_fill(&vector->nulls, page->ntuples, false);
	for (int i = 0; i < page->ntuples; i++)
		vector->values[i] = page->offsets[i] - (FirstOffsetNumber + i);
}

static void
pack_page(RfFiller *filler, uint64 columns, int place)
{
	const RfHeapPage *page = &filler->reader->page;
	const RfCacheView *view = filler->view;
	int i;

	rf_deformer_reset(filler->deformer);
	rf_foreach_bit(i, columns)
	{
		if (view->columns[i].number == RF_OFFSET_COLUMN || page->ntuples == 0)
			read_offsets(page, &filler->vector);
		else
			rf_deformer_read(filler->deformer, view->columns[i].number, filler->all_rows,
							 page->ntuples, &filler->vector);
		rf_packer_add(filler->packers[i], place, view->range->starts[place],
					  &filler->vector);
	}
}

/* Pins the open range's next page and lists its rows.  Returns its place, or -1. */
static int
next_page(RfFiller *filler, RfPageState *state, bool *is_settled)
{
	RfHeapReader *reader = filler->reader;

	if (!rf_heap_reader_turn(reader))
		return -1;
	*is_settled = rf_list_settled_tuples(&reader->page, reader->scan,
										 &filler->view->map_buffer, state);
	return (int) (reader->page.block % RF_RANGE_BLOCKS);
}

/* Reads the rows of a range that has been begun, and these of their columns. */
static void
make_range(RfFiller *filler, uint64 columns)
{
	RfCacheView *view = filler->view;
	RfRange *range = view->range;
	RfPageState page;
	bool is_settled;
	int end = 0;

	for (int place; (place = next_page(filler, &page, &is_settled)) >= 0; end++)
	{
		Assert(place == end);
		range->starts[place + 1] = range->starts[place];
		if (!is_settled)
		{
			view->state.debt -= UNSETTLED_CREDIT * !filler->policy->is_forced;
			continue;
		}
		range->starts[place + 1] += filler->reader->page.ntuples;
		range->versions[place] = page.version;
		view->state.held |= rf_bit(place);
		view->state.all_visible |= (RfBlockSet) page.is_all_visible << place;
		pack_page(filler, columns, place);
	}
	for (; end < RF_RANGE_BLOCKS; end++)
		range->starts[end + 1] = range->starts[end];
	rf_store_range(view);
}

/* Reads more columns of a range, from the pages that still have the same rows. */
static void
extend_range(RfFiller *filler, uint64 columns)
{
	RfCacheView *view = filler->view;
	const int *starts = view->range->starts;
	RfPageState page;
	bool is_settled;

	for (int place; (place = next_page(filler, &page, &is_settled)) >= 0;)
	{
		if (!(view->state.held & rf_bit(place)))
			continue;
		rf_view_check(view, place, page);
		if (is_settled && !(view->stale & rf_bit(place)) &&
			filler->reader->page.ntuples == starts[place + 1] - starts[place])
			pack_page(filler, columns, place);
	}
}

/* Computes the view's column i from its key's values.  A NULL has no address. */
static void
derive_codes(RfFiller *filler, int i)
{
	const RfCacheView *view = filler->view;
	AttrNumber number = view->columns[i].number;
	const RfViewColumn *key = rf_view_column(view, rf_coded_column(number));
	RfEncoder encoder = {rf_codes_encoding(number)};
	const int *starts = view->range->starts;
	RfVector *vector = &filler->vector;
	int place;

	rf_foreach_bit(place, key->part.covered)
	{
		vector->count = starts[place + 1] - starts[place];
		if (vector->count > 0)
			rf_packed_read(&key->packed, starts[place], filler->all_rows, vector->count,
						   vector);
		for (int row = 0; row < vector->count; row++)
			if (vector->values[row] != 0)
				vector->values[row] = rf_encode(&encoder, rf_vector_datum(vector, row));
		rf_packer_add(filler->packers[i], place, starts[place], vector);
	}
}

static void
store_parts(RfFiller *filler, RfFillOrder order)
{
	RfCacheView *view = filler->view;
	RfPolicy *policy = filler->policy;
	int i;

	rf_foreach_bit(i, order.columns)
	{
		if (i >= view->nplain &&
			!(order.with_values &&
			  rf_view_column(view, rf_coded_column(view->columns[i].number))
				  ->part.has_values))
			continue;
		if (i >= view->nplain)
			derive_codes(filler, i);
		if (!rf_store_part(view, i, filler->packers[i], order.with_values,
						   policy->is_forced))
			policy->wants_values = order.with_values = false;
	}
}

static bool
enter_table(RfFiller *filler)
{
	RfPolicy *policy = filler->policy;

	if (!filler->has_entry)
		filler->has_entry =
			rf_store_table(filler->view, policy->admitted, filler->reader->route.nblocks,
						   policy->is_forced);
	policy->admitted &= filler->view->listed;
	return filler->has_entry;
}

/*
 * Fills what the policy wants of the range that its view has just opened, and returns
 * whether it has read the range's pages.  The reader must be between two stretches.
 */
bool
rf_fill_range(RfFiller *filler)
{
	RfPolicy *policy = filler->policy;
	RfCacheView *view = filler->view;
	BlockNumber first = view->number * RF_RANGE_BLOCKS;
	int length = (int) Min(filler->reader->route.nblocks - first, RF_RANGE_BLOCKS);
	RfFillOrder order = rf_policy_order(policy, rf_bits(0, length));
	uint64 plain;

	if (order.columns == 0)
		return false;
	if (!enter_table(filler) || (order.columns &= policy->admitted) == 0 ||
		!reset_packers(filler, order.columns) ||
		(order.is_new && !rf_begin_range(view, policy->is_forced)))
	{
		policy->admitted = 0;
		return false;
	}

	plain = order.columns & rf_bits(0, view->nplain);
	rf_heap_reader_steer(filler->reader, (RfStretch){first, first + length});
	if (order.is_new)
		make_range(filler, plain);
	else if (plain != 0)
		extend_range(filler, plain);
	store_parts(filler, order);
	return plain != 0;
}

/*
 * brin.c
 *	  Finding a filter's keys through BRIN indexes.
 *
 * Each question to a BRIN index reads all of it.  The first asks for everything between
 * the least and the greatest key.  If that is still much, the keys are split at those
 * gaps that are worth another question, so that "every March" skips the other months.
 *
 * A range is summarized from the newest version of each HOT chain.  Where a HOT update
 * can change the indexed column, the summary may thus leave out the version that we see.
 */
#include "postgres.h"

#include "access/brin.h"
#include "access/transam.h"
#include "access/visibilitymap.h"
#include "catalog/pg_am.h"
#include "utils/snapmgr.h"

#include "base/costs.h"
#include "skip/brin.h"

/* The share of the scan's cost that a question may have, when it may well be in vain. */
#define GAMBLE_SHARE 0.05

/* A lookup that leaves more of the blocks is no gain. */
#define USELESS_SHARE 0.9

#define MAX_INTERVALS 64

/* A preimage has a range at either end of its type, beside that of the keys. */
#define FEWEST_INTERVALS 3

/* Looking up the fate of more transactions than this is not worth the time. */
#define MOST_TRANSACTIONS 256

/* bringetbitmap() reports this many rows for each block. */
#define ROWS_PER_BLOCK 10

typedef struct Question
{
	RfSearch *search;
	const RfLookup *lookup;
	double cost;
	int nkeys; /* 2 for an interval; 1 if the index knows only equality */
	ScanKeyData keys[2];
	const Datum *values; /* ascending, if there is an order */
	int nvalues;
} Question;

/*
 * Adds the blocks that may hold a value from min to max, and returns how many they are.
 */
static double
ask(Question *question, Datum min, Datum max, TIDBitmap *found)
{
	IndexScanDesc scan = index_beginscan_bitmap(
		question->lookup->index, question->search->snapshot, NULL, question->nkeys);
	int64 rows;

	question->keys[0].sk_argument = min;
	question->keys[1].sk_argument = max;
	index_rescan(scan, question->keys, question->nkeys, NULL, 0);
	rows = index_getbitmap(scan, found);
	index_endscan(scan);
	return (double) rows / ROWS_PER_BLOCK;
}

/* Might a transaction have committed whose changes the snapshot does not see? */
static bool
snapshot_may_be_outdated(Snapshot snapshot)
{
	TransactionId next = ReadNextTransactionId();
	TransactionId xid = snapshot->xmin;

	for (int i = 0; i < MOST_TRANSACTIONS && TransactionIdPrecedes(xid, next); i++)
	{
		if (XidInMVCCSnapshot(xid, snapshot) && TransactionIdDidCommit(xid))
			return true;
		TransactionIdAdvance(xid);
	}
	return TransactionIdPrecedes(xid, next);
}

/*
 * Adds the blocks in which we may see a version that has been updated since, and returns
 * how many they are.  There are none unless such an update has committed, and a block
 * that is all-visible has none.  This must come after the summaries have been read: a
 * version that is current now was current whenever they were made.
 */
static double
add_doubtful_blocks(const RfSearch *search, TIDBitmap *found)
{
	Buffer map = InvalidBuffer;
	double blocks = 0;

	if (!RF_HOT_CHANGES_SUMMARIZED_COLUMNS || !snapshot_may_be_outdated(search->snapshot))
		return 0;

	for (BlockNumber block = 0; block < (BlockNumber) search->nblocks; block++)
		if (!VM_ALL_VISIBLE(search->table, block, &map))
		{
			CHECK_FOR_INTERRUPTS();
			tbm_add_page(found, block);
			blocks++;
		}
	if (BufferIsValid(map))
		ReleaseBuffer(map);
	return blocks;
}

/* Narrows the search to the answers, which lie in so many blocks, if that is any gain. */
static void
narrow(const Question *question, TIDBitmap *found, double blocks)
{
	RfSearch *search = question->search;

	if (blocks < search->nblocks * USELESS_SHARE)
		blocks += add_doubtful_blocks(search, found);
	if (blocks >= search->nblocks * USELESS_SHARE)
		return;
	question->lookup->probe->index = RelationGetRelid(question->lookup->index);
	rf_search_narrow(
		search, found,
		(RfExtent){.rows = search->nrows * blocks / search->nblocks, .blocks = blocks});
}

/* The share of the keys' span that lies between a value and the next. */
static double
gap_after(const Question *question, int i)
{
	const RfLookup *lookup = question->lookup;
	RfEncoder encoder = {lookup->list->columns[lookup->column].key.encoding};
	const Datum *values = question->values;

	if (!rf_encoding_is_integer(encoder.encoding))
		return 1.0 / (question->nvalues - 1);
	return (double) (rf_code_offset(rf_encode(&encoder, values[i + 1]),
									rf_encode(&encoder, values[i])) -
					 1) /
		   (double) rf_code_offset(rf_encode(&encoder, values[question->nvalues - 1]),
								   rf_encode(&encoder, values[0]));
}

/*
 * Asks for each run of values between gaps of at least the given share.  Gives up as soon
 * as it has found more than the given blocks.
 */
static void
ask_by_interval(Question *question, double least_gap, double most_blocks)
{
	TIDBitmap *found = rf_lookup_bitmap();
	double blocks = 0;

	for (int first = 0, last = 0; last < question->nvalues; last++)
	{
		if (last < question->nvalues - 1 && gap_after(question, last) < least_gap)
			continue;
		if (first == 0 && last == question->nvalues - 1 && question->nkeys == 2)
			return;
		blocks += ask(question, question->values[first], question->values[last], found);
		if (blocks > most_blocks)
			return;
		first = last + 1;
	}
	narrow(question, found, blocks);
}

static void
ask_in_order(Question *question)
{
	RfSearch *search = question->search;
	TIDBitmap *found = rf_lookup_bitmap();
	double blocks = ask(question, question->values[0],
						question->values[question->nvalues - 1], found);

	narrow(question, found, blocks);
	if (question->lookup->list->complete && search->left.blocks > 0)
		ask_by_interval(
			question,
			Max(2 * question->cost / (search->left.blocks * search->block_cost),
				1.0 / MAX_INTERVALS),
			blocks * USELESS_SHARE);
}

/* Its least and greatest value may well be infinite, so they are not asked for first. */
static void
ask_for_ranges(Question *question, double scan_cost)
{
	const RfKeyListColumn *column = question->lookup->list->columns;
	double most_blocks = question->search->nblocks * USELESS_SHARE;
	RfRangeSet *set = rf_range_set_create((int) Min(
		Max(scan_cost * GAMBLE_SHARE / question->cost, FEWEST_INTERVALS), MAX_INTERVALS));
	TIDBitmap *found = rf_lookup_bitmap();
	double blocks = 0;

	if (question->cost * Min(question->lookup->list->nrows / 2, set->limit) >
		scan_cost / 2)
		return;
	rf_filter_list_ranges(question->lookup->probe->filter, set);
	rf_range_set_finish(set);
	for (int i = 0; i < set->count && blocks <= most_blocks; i++)
		blocks += ask(question, rf_keylist_bound(column, set->ranges[i].min),
					  rf_keylist_bound(column, set->ranges[i].max), found);
	narrow(question, found, blocks);
}

static void
search_index(RfSearch *search, const RfLookup *lookup)
{
	const RfKeyListColumn *column = &lookup->list->columns[lookup->column];
	Relation index = lookup->index;
	Oid family = index->rd_opfamily[lookup->index_column];
	double scan_cost = search->left.blocks * search->block_cost;
	Question question = {.search = search,
						 .lookup = lookup,
						 .cost = RF_RANGE_COST * search->nblocks /
								 BrinGetPagesPerRange(index)};

	/* An index with very small ranges can cost as much to read as the table. */
	if (question.cost > scan_cost / 2)
		return;
	if (!lookup->list->has_ranges)
		question.values =
			rf_registry_column(lookup->probe->entry, lookup->column, &question.nvalues);

	if (rf_lookup_range_keys(lookup, question.keys))
	{
		question.nkeys = 2;
		if (lookup->list->has_ranges)
			ask_for_ranges(&question, scan_cost);
		else
			ask_in_order(&question);
	}
	else if (lookup->list->complete &&
			 (question.nvalues - 1) * question.cost <= scan_cost * GAMBLE_SHARE &&
			 rf_lookup_scan_key(lookup,
								get_op_opfamily_strategy(column->key.eqop, family),
								&question.keys[0]))
	{
		question.nkeys = 1;
		ask_by_interval(&question, 0, search->nblocks * USELESS_SHARE);
	}
}

/* Narrows the search by those of these BRIN indexes that pay. */
void
rf_search_brin(RfSearch *search, const List *lookups)
{
	ListCell *cell;

	foreach(cell, lookups)
		search_index(search, lfirst(cell));
}

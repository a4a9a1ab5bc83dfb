/*
 * brin.c
 *	  Finding a filter's keys through BRIN indexes.
 *
 * Each question to a BRIN index reads all of it.  The first asks for everything between
 * the least and the greatest key.  If that is still much, the keys are split at those
 * gaps that are worth another question, so that "every March" skips the other months.
 */
#include "postgres.h"

#include "access/brin.h"
#include "catalog/pg_am.h"

#include "compat.h"
#include "executor/lookup.h"

/* Rough nanoseconds to test one block range's summary */
#define RANGE_COST 150

/* The share of the scan's cost that a question may have, when it may well be in vain. */
#define GAMBLE_SHARE 0.05

/* A lookup that leaves more of the blocks is no gain. */
#define USELESS_SHARE 0.9

#define MAX_INTERVALS 64

/* bringetbitmap() reports this many rows for each block. */
#define ROWS_PER_BLOCK 10

typedef struct Question
{
	RfSearch *search;
	const RfLookup *lookup;
	double cost;
	int nkeys; /* 2 for an interval; 1 if the index knows only equality */
	ScanKeyData keys[2];
	Datum *values; /* ascending, if there is an order */
	int nvalues;
} Question;

/* Adds the blocks that may hold one of these values, and returns how many they are. */
static double
ask(Question *question, int first, int last, TIDBitmap *found)
{
	IndexScanDesc scan = index_beginscan_bitmap(
		question->lookup->index, question->search->snapshot, NULL, question->nkeys);
	int64 rows;

	question->keys[0].sk_argument = question->values[first];
	question->keys[1].sk_argument = question->values[last];
	index_rescan(scan, question->keys, question->nkeys, NULL, 0);
	rows = index_getbitmap(scan, found);
	index_endscan(scan);
	return (double) rows / ROWS_PER_BLOCK;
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
		blocks += ask(question, first, last, found);
		if (blocks > most_blocks)
			return;
		first = last + 1;
	}
	rf_search_narrow(question->search, question->lookup, found, blocks);
}

static void
ask_in_order(Question *question)
{
	RfSearch *search = question->search;
	TIDBitmap *found = rf_lookup_bitmap();
	double blocks = ask(question, 0, question->nvalues - 1, found);

	if (blocks < search->nblocks * USELESS_SHARE)
		rf_search_narrow(search, question->lookup, found, blocks);
	if (question->lookup->list->complete && search->blocks_left > 0)
		ask_by_interval(
			question,
			Max(2 * question->cost / (search->blocks_left * search->block_cost),
				1.0 / MAX_INTERVALS),
			blocks * USELESS_SHARE);
}

static void
search_index(RfSearch *search, const RfLookup *lookup)
{
	const RfKeyListColumn *column = &lookup->list->columns[lookup->column];
	Relation index = lookup->index;
	Oid family = index->rd_opfamily[lookup->index_column];
	double scan_cost = search->blocks_left * search->block_cost;
	Question question = {.search = search,
						 .lookup = lookup,
						 .cost =
							 RANGE_COST * search->nblocks / BrinGetPagesPerRange(index)};

	/* Whoever made the ranges this small did so in order that they be used. */
	if (question.cost > scan_cost / 2)
		return;
	question.values = rf_keylist_column(lookup->list, lookup->column, &question.nvalues);

	if (rf_keylist_is_ordered_as(column, family,
								 index->rd_indcollation[lookup->index_column]) &&
		rf_lookup_scan_key(lookup, BTGreaterEqualStrategyNumber, &question.keys[0]) &&
		rf_lookup_scan_key(lookup, BTLessEqualStrategyNumber, &question.keys[1]))
	{
		question.nkeys = 2;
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

void
rf_search_brin(RfSearch *search, const List *lookups)
{
	ListCell *cell;

	foreach(cell, lookups)
		search_index(search, lfirst(cell));
}

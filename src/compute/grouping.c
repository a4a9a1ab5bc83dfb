/*
 * grouping.c
 *	  Numbering the groups that the entries of a batch belong to.
 *
 * The key is divided into *parts*: all the columns that come from one dimension, or else
 * a single one.  Each part numbers its own values, and a dimension's remembers the number
 * of each row.  Then the parts are taken in turn, and the pair of a part's number and
 * that of all before it is numbered again.  As all of those are dense, a few thousand
 * groups take only lookups in arrays.
 *
 * Groups are as fine as dictionary.c makes them.  PostgreSQL's Agg merges those that are
 * equal.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "port/pg_bitutils.h"

#include "compute/call.h"
#include "compute/dictionary.h"
#include "compute/grouping.h"
#include "compute/room.h"
#include "compute/term.h"
#include "spec/spec.h"

typedef struct Part
{
	/* A single column */
	AttrNumber column;
	RfTerm *term;
	RfDictionary dictionary;

	/* Or those of a dimension */
	int dimension;
	RfGrouping *inner;
	int capacity;
	int32 *by_row; /* its number there plus one, or zero if that is not known */

	/* Unless it is the first part */
	RfNumbering pairs;
	int bits; /* the low ones of a pair's code, which are this part's number */
} Part;

struct RfGrouping
{
	List *parts;
};

static Part *
add_part(RfGrouping *grouping)
{
	grouping->parts = lappend(grouping->parts, palloc0(sizeof(Part)));
	return llast(grouping->parts);
}

static RfGrouping *
grouping_of_dimension(RfGrouping *grouping, int dimension)
{
	Part *part;
	ListCell *cell;

	foreach(cell, grouping->parts)
	{
		part = lfirst(cell);
		if (part->inner != NULL && part->dimension == dimension)
			return part->inner;
	}
	part = add_part(grouping);
	part->dimension = dimension;
	part->inner = palloc0(sizeof(RfGrouping));
	return part->inner;
}

/* Groups by those of some RfOutputSpecs that are keys, in the current memory context. */
RfGrouping *
rf_grouping_create(RfWork *work, const List *outputs)
{
	RfGrouping *grouping = palloc0(sizeof(RfGrouping));
	ListCell *cell;

	foreach(cell, outputs)
	{
		const RfOutputSpec *output = lfirst(cell);
		int dimension = rf_sole_dimension(output->value);
		Part *part;

		if (!output->is_key)
			continue;
		part = add_part(dimension < 0 ? grouping :
										grouping_of_dimension(grouping, dimension));
		part->column = output->column;
		part->term = rf_make_term(work, output->value, false);
		rf_dictionary_init(&part->dictionary, exprType((Node *) output->value));
	}
	return grouping;
}

static int
last_of_part(const Part *part)
{
	return part->inner != NULL ? rf_grouping_last(part->inner) :
								 part->dictionary.numbering.last;
}

/* The highest number so far.  Some numbers may belong to no entry. */
int
rf_grouping_last(const RfGrouping *grouping)
{
	if (list_length(grouping->parts) > 1)
		return ((const Part *) llast(grouping->parts))->pairs.last;
	return grouping->parts != NIL ? last_of_part(linitial(grouping->parts)) : 0;
}

static bool
assign_column(Part *part, RfWork *work, const RfEntries *entries, int32 *numbers)
{
	int i;

	if (!rf_dictionary_assign(&part->dictionary, rf_compute(work, part->term, entries),
							  entries, numbers))
		return false;
	if (!part->dictionary.by_value)
		rf_foreach_entry(i, entries)
			if (unlikely(numbers[i] == RF_NO_NUMBER))
			{
				numbers[i] = 0;
				rf_doubt(work, i);
			}
	return true;
}

/* A dimension's expressions are computed only for the rows that some entry has joined. */
static bool
assign_dimension(Part *part, RfWork *work, const RfEntries *entries, int32 *numbers)
{
	const RfPartners *partners = work->partners[part->dimension];
	RfEntries unknown;
	int count = 0;
	int i;

	if (!rf_make_room(part->by_row, part->capacity, partners->nrows))
		return false;
	rf_foreach_entry(i, entries)
	{
		numbers[i] = part->by_row[partners->rows[i]] - 1;
		rf_append_entry(&unknown, &count, i, numbers[i] < 0);
	}
	unknown.count = count;
	if (count == 0)
		return true;

	if (!rf_grouping_assign(part->inner, work, &unknown, numbers))
		return false;
	rf_foreach_entry(i, &unknown)
		if (!work->doubts[i])
			part->by_row[partners->rows[i]] = numbers[i] + 1;
	return true;
}

static bool
assign_part(Part *part, RfWork *work, const RfEntries *entries, int32 *numbers)
{
	return part->inner != NULL ? assign_dimension(part, work, entries, numbers) :
								 assign_column(part, work, entries, numbers);
}

#define high_of(part, code) ((code) >> (part)->bits)
#define low_of(part, code) ((code) & ((INT64CONST(1) << (part)->bits) - 1))

/* Gives the codes of a part's pairs enough low bits for its numbers. */
static bool
widen_pairs(Part *part)
{
	int bits = pg_ceil_log2_32(last_of_part(part) + 1);
	int64 *codes = part->pairs.codes;

	if (bits <= part->bits)
		return true;
	for (int pair = 1; pair <= part->pairs.last; pair++)
		codes[pair] = high_of(part, codes[pair]) << bits | low_of(part, codes[pair]);
	part->bits = bits;
	return rf_numbering_rebuild(&part->pairs);
}

/*
 * Gets the groups of some entries, or puts them in doubt.  Returns false if memory is
 * short; the groups so far can then be read, and no more.
 */
bool
rf_grouping_assign(RfGrouping *grouping, RfWork *work, const RfEntries *entries,
				   int32 *groups)
{
	int32 numbers[RF_BATCH_ROWS];
	int64 codes[RF_BATCH_ROWS];
	ListCell *cell;
	int i;

	if (grouping->parts == NIL)
		memset(groups, 0, sizeof(int32) * work->source->nselected);
	else if (!assign_part(linitial(grouping->parts), work, entries, groups))
		return false;

	for_each_from(cell, grouping->parts, 1)
	{
		Part *part = lfirst(cell);

		if (!assign_part(part, work, entries, numbers) || !widen_pairs(part))
			return false;
		rf_foreach_entry(i, entries)
			codes[i] = (int64) groups[i] << part->bits | numbers[i];
		if (!rf_numbering_assign(&part->pairs, codes, entries, groups))
			return false;
	}
	return true;
}

/* Puts the key of a group, which some entry that was not in doubt has had, in a slot. */
void
rf_grouping_read(const RfGrouping *grouping, int32 group, TupleTableSlot *slot)
{
	for (int k = list_length(grouping->parts) - 1; k >= 0; k--)
	{
		const Part *part = list_nth(grouping->parts, k);
		int32 number = group;

		if (k > 0)
		{
			number = (int32) low_of(part, part->pairs.codes[group]);
			group = (int32) high_of(part, part->pairs.codes[group]);
		}
		if (part->inner != NULL)
			rf_grouping_read(part->inner, number, slot);
		else if (!(slot->tts_isnull[part->column - 1] = number == 0))
			slot->tts_values[part->column - 1] =
				rf_dictionary_value(&part->dictionary, number);
	}
}

/*
 * dimension.c
 *	  Doing the work of one join for a batch.
 *
 * An entry has one partner or none.  If it may have several, it is put in doubt.
 */
#include "postgres.h"

#include "compute/term.h"
#include "node/aggregate/dimension.h"

/*
 * Readies a dimension for a new RfWork, in its memory context, and gives that its
 * partners. Those of the lower joins must be there.  Returns false if memory is short.
 */
bool
rf_dimension_begin(RfDimension *dimension, RfWork *work, int number)
{
	dimension->partners = IsA(dimension->join, HashJoinState) ?
							  rf_hashed_partners(dimension->hashed) :
							  rf_partners_create(dimension->spec->columns, 0);
	if (dimension->partners == NULL)
		return false;
	work->partners[number] = dimension->partners;

	dimension->keys = rf_make_terms(work, dimension->spec->keys);
	dimension->join_quals = rf_make_terms(work, dimension->spec->join_quals);
	dimension->other_quals = rf_make_terms(work, dimension->spec->other_quals);
	if (IsA(dimension->join, NestLoopState))
		dimension->lookups =
			rf_lookups_create((NestLoopState *) dimension->join, dimension->trigger,
							  dimension->partners, work, dimension->spec->keys);
	return true;
}

/* A hash join evaluates no more of a key once a part of it is NULL. */
static void
compute_keys(const RfDimension *dimension, RfWork *work, RfValues *keys)
{
	const RfEntries *entries = &work->live;
	RfEntries present;

	for (int k = 0; k < list_length(dimension->keys); k++)
	{
		keys[k] = rf_compute(work, list_nth(dimension->keys, k), entries);
		if (k + 1 < list_length(dimension->keys) && IsA(dimension->join, HashJoinState))
			entries = rf_entries_not_null(entries, keys[k], &present);
	}
	rf_work_drop_doubts(work);
}

/* Takes their partners from the entries that fail the join's further conditions. */
static void
test_partners(const RfDimension *dimension, RfWork *work, int32 *rows)
{
	RfEntries matched;
	int count = 0;
	int next = 0;
	int i;

	rf_foreach_entry(i, &work->live)
		rf_append_entry(&matched, &count, i, rows[i] != 0);
	matched.count = count;
	rf_keep_passing(work, dimension->join_quals, &matched);

	rf_foreach_entry(i, &work->live)
		if (next < matched.count && matched.entries[next] == i)
			next++;
		else
			rows[i] = 0;
	rf_work_drop_doubts(work);
}

/*
 * Narrows the live entries to those for which the join returns a row, and sets their
 * partners.  Adds the number of those that may have several to *ambiguous.  Returns false
 * if memory is short.
 */
bool
rf_dimension_join(RfDimension *dimension, RfWork *work, int *ambiguous)
{
	JoinType jointype = dimension->join->jointype;
	bool first_will_do = dimension->join_quals == NIL &&
						 (dimension->join->single_match || jointype == JOIN_ANTI);
	int32 *rows = dimension->partners->rows;
	RfValues keys[RF_MAX_COLUMNS];
	int count = 0;
	int i;

	compute_keys(dimension, work, keys);
	if (IsA(dimension->join, HashJoinState))
		*ambiguous += rf_hashed_find(dimension->hashed, work, keys, first_will_do);
	else if (!rf_lookups_find(dimension->lookups, work, keys, first_will_do, ambiguous))
		return false;
	rf_work_drop_doubts(work);

	if (dimension->join_quals != NIL)
		test_partners(dimension, work, rows);
	if (jointype != JOIN_LEFT && jointype != JOIN_FULL)
	{
		rf_foreach_entry(i, &work->live)
			rf_append_entry(&work->live, &count, i,
							(rows[i] == 0) == (jointype == JOIN_ANTI));
		work->live.count = count;
	}
	if (jointype == JOIN_RIGHT || jointype == JOIN_FULL)
		rf_hashed_mark(dimension->hashed, &work->live);

	rf_keep_passing(work, dimension->other_quals, &work->live);
	return true;
}

/*
 * absorb.c
 *	  Joining and grouping the batches of a fact table.
 *
 * A row is absorbed only if all that PostgreSQL would do with it has been done.  Any
 * other is left in the batch, and the scan returns it to the joins as usual.  So every
 * fallback is the same one, and can begin at any row.
 *
 * This runs within the scan, and the node itself gets control only when its input returns
 * a row.  When there is no room for more, one row that has joined is left for that
 * purpose, and so are all further batches until a row has come.
 */
#include "postgres.h"

#include "executor/instrument.h"
#include "executor/nodeHash.h"
#include "nodes/makefuncs.h"
#include "utils/memutils.h"

#include "base/costs.h"
#include "base/internals/executor_state.h"
#include "base/internals/hash_table.h"
#include "node/aggregate/absorb.h"

/* So many rows repay setting a round up. */
#define FEWEST_ROWS 256

/* Each node that a row is spared repays putting so many in key vectors... */
#define DIMENSION_ROWS_REPAID 2

/* ...and so many are risked for each that has come, if more are to be expected. */
#define DIMENSION_ROWS_RISKED 32

/* However near the end seems, this share of the rows so far is expected again. */
#define LEAST_SHARE_TO_COME 0.25

/* A mode is judged over so many rows. */
#define SAMPLE_ROWS 1024

/* Groups have so many rows, and this share of all, to show that they are worth it. */
#define ROWS_ON_TRIAL 4096
#define SHARE_ON_TRIAL 0.05

/* In bytes, whatever work_mem is */
#define LEAST_MEMORY ((Size) 256 * 1024)

static void
fall_back(RfAggregateState *state, RfFallback reason)
{
	state->tally.fallbacks |= 1 << reason;
}

static void
change_mode(RfPass *pass, RfAggregateMode mode)
{
	pass->mode = mode;
	pass->ends_round = true;
	pass->recent_rows = pass->recent_left = pass->recent_ambiguous = 0;
}

static void
stop_joining(RfAggregateState *state)
{
	change_mode(&state->pass,
				state->pass.mode == RF_GROUPING ? RF_REGROUPING : RF_STANDING_BY);
}

static void
stop_grouping(RfAggregateState *state)
{
	change_mode(&state->pass, state->pass.mode == RF_GROUPING && state->ndimensions > 0 ?
								  RF_JOINING :
								  RF_STANDING_BY);
}

static void
run_out_of_memory(RfAggregateState *state)
{
	fall_back(state, RF_NO_MEMORY);
	change_mode(&state->pass, RF_STANDING_BY);
}

/*
 * Roughly the share of the fact rows that this pass has come through; above zero.  Other
 * processes get on with other partitions meanwhile; a source has allowed for them.
 */
static double
progress(const RfFact *fact, const RfBatchSource *source)
{
	double before = (fact->owner->pass.share_begun - fact->share) * fact->at_once;
	double within = fact->share * Min(source->methods->progress(source), fact->at_once);

	return Min(before + within, 1);
}

static bool
any_has_toasted_keys(RfAggregateState *state)
{
	MemoryContext old = MemoryContextSwitchTo(state->pass_context);
	bool found = false;

	for (int d = 0; d < state->ndimensions && !found; d++)
		found = IsA(state->dimensions[d].join, HashJoinState) &&
				rf_has_toasted_keys((HashJoinState *) state->dimensions[d].join);
	MemoryContextSwitchTo(old);
	return found;
}

/*
 * Makes them if every hash join has built its table, and enough rows are to come.  The
 * batches' sizes do not tell that, as quals may yet remove most of their rows.
 */
static bool
make_key_vectors(RfAggregateState *state, double share_done)
{
	double rows = (double) state->pass.rows_missed;
	double to_come = rows * Max(1 / share_done - 1, LEAST_SHARE_TO_COME);
	double dimension_rows = 0;
	MemoryContext old;
	bool ok = true;

	for (int d = 0; d < state->ndimensions; d++)
	{
		const HashJoinState *join = (HashJoinState *) state->dimensions[d].join;

		if (!IsA(join, HashJoinState))
			continue;
		if (!rf_hash_join_has_table(&join->js.ps))
			return false;
		if (!rf_hash_table_is_whole(join))
		{
			fall_back(state, RF_HASH_BATCHES);
			stop_joining(state);
			return false;
		}
		dimension_rows += rf_hash_table_rows(join);
	}
	if (state->is_adaptive &&
		(rows < FEWEST_ROWS || rows * DIMENSION_ROWS_RISKED < dimension_rows ||
		 to_come * (state->ndimensions + 1) * DIMENSION_ROWS_REPAID < dimension_rows))
		return false;
	if (state->is_adaptive && any_has_toasted_keys(state))
	{
		fall_back(state, RF_UNUSUAL_VALUES);
		stop_joining(state);
		return false;
	}

	old = MemoryContextSwitchTo(state->pass_context);
	for (int d = 0; d < state->ndimensions && ok; d++)
	{
		RfDimension *dimension = &state->dimensions[d];

		if (!IsA(dimension->join, HashJoinState))
			continue;
		dimension->hashed =
			rf_hashed_create((HashJoinState *) dimension->join, dimension->spec->columns,
							 state->batch_econtext);
		ok = dimension->hashed != NULL;
	}
	MemoryContextSwitchTo(old);
	if (!ok)
		run_out_of_memory(state);
	return ok;
}

/* The "wants" of an RfFact's sink. */
bool
rf_wants_batch(RfSink *sink, const RfBatchSource *source, int nprocesses)
{
	RfFact *fact = (RfFact *) sink;
	RfPass *pass = &fact->owner->pass;

	if (pass->mode >= RF_REGROUPING || pass->awaits_row)
		return false;
	if (!fact->has_begun)
		pass->share_begun += fact->share;
	fact->has_begun = true;
	fact->at_once = fact->is_dealt_out ? nprocesses : 1;

	/* Each process makes its own. */
	if (!pass->has_key_vectors)
		pass->has_key_vectors = make_key_vectors(fact->owner, progress(fact, source));
	return pass->has_key_vectors;
}

static Size
memory_limit(void)
{
	return Max(get_hash_memory_limit(), LEAST_MEMORY);
}

/* Has a round group by the input's own columns, and total expressions of those. */
static void
group_by_input(const RfAggregateState *state, RfRound *round)
{
	const List *entries = outerPlanState(state)->plan->targetlist;
	List *outputs = NIL;
	List *measures = NIL;
	List *columns = NIL;
	ListCell *cell;

	foreach(cell, state->spec.outputs)
	{
		RfOutputSpec *output =
			memcpy(palloc(sizeof(RfOutputSpec)), lfirst(cell), sizeof(RfOutputSpec));

		output->value = (Expr *) makeVarFromTargetEntry(
			OUTER_VAR, list_nth(entries, output->column - 1));
		outputs = lappend(outputs, output);
	}
	foreach(cell, state->spec.measures)
	{
		RfMeasureSpec *measure =
			memcpy(palloc(sizeof(RfMeasureSpec)), lfirst(cell), sizeof(RfMeasureSpec));

		measure->argument = measure->input;
		measures = lappend(measures, measure);
	}
	for (int column = 1; column <= list_length(entries); column++)
		columns = lappend_int(columns, column);
	round->work.columns = columns;
	round->grouping = rf_grouping_create(&round->work, outputs);
	round->totals = rf_totals_create(&round->work, measures, state->pass.expects_long);
}

/* Returns NULL if memory is short. */
static RfRound *
begin_round(RfAggregateState *state)
{
	RfRound *round = palloc0(sizeof(RfRound));
	RfWork *work = &round->work;

	round->ndimensions = state->pass.mode == RF_REGROUPING ? 0 : state->ndimensions;
	round->next_review = ROWS_ON_TRIAL;
	work->room_for_calls = memory_limit() / 2;
	work->econtext = state->batch_econtext;
	work->scratch = AllocSetContextCreate(CurrentMemoryContext, "runtime filter batch",
										  ALLOCSET_DEFAULT_SIZES);
	work->partners = palloc(sizeof(RfPartners *) * round->ndimensions);
	for (int d = 0; d < round->ndimensions; d++)
		if (!rf_dimension_begin(&state->dimensions[d], work, d))
			return NULL;

	if (state->pass.mode == RF_REGROUPING)
		group_by_input(state, round);
	else if (state->pass.mode == RF_JOINING)
		round->joined = rf_joined_rows_create(work, state->spec.outputs,
											  ExecGetResultType(outerPlanState(state)));
	else
	{
		round->grouping = rf_grouping_create(work, state->spec.outputs);
		round->totals =
			rf_totals_create(work, state->spec.measures, state->pass.expects_long);
	}
	round->empty_size = MemoryContextMemAllocated(CurrentMemoryContext, false);
	return round;
}

/* Forgets the groups or rows, all of which must have been returned or be unwanted. */
void
rf_end_round(RfAggregateState *state)
{
	state->pass.round = NULL;
	state->pass.ends_round = false;
	MemoryContextReset(state->round_context);
}

/* The share that a round has used of the memory that it may. */
static double
fullness(const RfAggregateState *state)
{
	Size size = MemoryContextMemAllocated(state->round_context, false);

	return (double) (size - Min(size, state->pass.round->empty_size)) /
		   (double) memory_limit();
}

/* Leaves the last live entry to the joins, which will return it. */
static void
leave_last(RfWork *work)
{
	if (work->live.count > 0)
		work->doubts[work->live.entries[--work->live.count]] = true;
}

/* Leaves all those after the first that is in doubt, which they must not overtake. */
static void
leave_after_doubt(RfWork *work)
{
	const bool *doubt = memchr(work->doubts, true, work->source->nselected);

	while (doubt != NULL && work->live.count > 0 &&
		   work->live.entries[work->live.count - 1] > doubt - work->doubts)
		leave_last(work);
}

static int
count_doubts(const RfWork *work)
{
	int count = 0;

	for (int i = 0; i < work->source->nselected; i++)
		count += work->doubts[i];
	return count;
}

/* May count the joins that each entry passes.  Returns false if memory is short. */
static bool
join_dimensions(RfAggregateState *state, RfWork *work, uint8 *joins_passed,
				int *ambiguous)
{
	int i;

	if (joins_passed != NULL)
		memset(joins_passed, 0, work->source->nselected);
	for (int d = 0; d < state->pass.round->ndimensions && work->live.count > 0; d++)
	{
		if (!rf_dimension_join(&state->dimensions[d], work, ambiguous))
			return false;
		if (joins_passed != NULL)
			rf_foreach_entry(i, &work->live)
				joins_passed[i]++;
	}
	return true;
}

/* Has EXPLAIN ANALYZE count the absorbed rows in the nodes that they have bypassed. */
static void
count_in_nodes(const RfFact *fact, const RfWork *work, const uint8 *joins_passed)
{
	int joins = 0;
	ListCell *cell;

	foreach(cell, fact->nodes)
	{
		PlanState *node = lfirst(cell);
		int count = 0;

		joins += IsA(node, HashJoinState) || IsA(node, NestLoopState);
		for (int i = 0; i < work->source->nselected; i++)
			count += !work->doubts[i] && joins_passed[i] >= joins;
		InstrUpdateTupleCount(node->instrument, count);
	}
}

/*
 * Will the groups be too small to be worth making?  While few rows have met in a group,
 * the number of all groups follows from how many have, as with birthdays.
 */
static bool
are_groups_small(const RfAggregateState *state, double share_done)
{
	const RfRound *round = state->pass.round;
	double rows = (double) round->rows_absorbed;
	double groups = rf_grouping_last(round->grouping);
	double all_groups = rows * rows / (2 * Max(rows - groups, 0.5));

	return groups * RF_LEAST_GROUP_ROWS > rows &&
		   (all_groups * RF_LEAST_GROUP_ROWS > rows / share_done ||
			all_groups * fullness(state) > groups);
}

/* Gives up what most of the recent rows have been left for. */
static void
review_left_rows(RfAggregateState *state)
{
	RfPass *pass = &state->pass;

	if (pass->recent_left <= pass->recent_rows / 2)
		pass->recent_rows = pass->recent_left = pass->recent_ambiguous = 0;
	else if (pass->recent_ambiguous > pass->recent_left / 2)
		stop_joining(state);
	else if (pass->expects_long || pass->round->grouping == NULL)
		stop_grouping(state);
	else
	{
		/* The unusual values may be long numerics, which a new round can sum. */
		pass->expects_long = true;
		change_mode(pass, pass->mode);
	}
}

/* Ends the round if it is full, and gives up a mode that does not pay. */
static void
review(RfAggregateState *state, double share_done)
{
	RfPass *pass = &state->pass;
	RfRound *round = pass->round;
	bool is_full = fullness(state) > 1;

	/* Lookups can fill a round that has nothing to return. */
	if (is_full && round->rows_absorbed == 0)
	{
		rf_end_round(state);
		return;
	}
	if (is_full && round->grouping != NULL)
		fall_back(state, RF_MANY_GROUPS);
	pass->ends_round =
		is_full || round->rows_absorbed > RF_MOST_TOTALLED_ROWS - 2 * RF_BATCH_ROWS;
	if (!state->is_adaptive)
		return;

	if (round->grouping != NULL &&
		(is_full ||
		 (round->rows_absorbed >= round->next_review && share_done >= SHARE_ON_TRIAL)))
	{
		round->next_review = 2 * round->rows_absorbed;
		if (are_groups_small(state, share_done))
		{
			fall_back(state, RF_SMALL_GROUPS);
			stop_grouping(state);
		}
	}
	if (pass->recent_rows >= SAMPLE_ROWS)
		review_left_rows(state);
}

/* Computes all that the live entries need.  Returns false if memory is short. */
static bool
compute(RfRound *round, int32 *groups)
{
	RfWork *work = &round->work;

	if (round->joined != NULL)
		rf_joined_rows_compute(round->joined, work);
	else
	{
		if (!rf_grouping_assign(round->grouping, work, &work->live, groups))
			return false;
		rf_totals_compute(round->totals, work);
		if (!rf_totals_make_room(round->totals, rf_grouping_last(round->grouping)))
			return false;
	}
	rf_work_drop_doubts(work);
	return true;
}

/* Adds the live entries to the round, but for any that it puts in doubt. */
static void
accumulate(RfAggregateState *state, const int32 *groups)
{
	RfRound *round = state->pass.round;
	RfWork *work = &round->work;

	state->pass.awaits_row =
		state->pass.ends_round ||
		(round->joined != NULL && rf_joined_rows_are_full(round->joined));
	if (state->pass.awaits_row)
		leave_last(work);
	if (round->joined != NULL)
	{
		leave_after_doubt(work);
		rf_joined_rows_add(round->joined, &work->live);
		state->tally.rows_joined += work->live.count;
	}
	else
	{
		rf_totals_add(round->totals, work, groups);
		state->tally.rows_grouped += work->live.count;
	}
	round->rows_absorbed += work->live.count;
}

/* Narrows the selection to the entries that are in doubt. */
static void
leave_doubts(const RfWork *work, RfBatchSource *source)
{
	int count = 0;

	if (memchr(work->doubts, true, source->nselected) != NULL)
		for (int i = 0; i < source->nselected; i++)
			if (work->doubts[i])
				source->selection[count++] = source->selection[i];
	source->nselected = count;
}

/* Returns false, and leaves all the rows, if memory is short. */
static bool
absorb(RfAggregateState *state, const RfFact *fact, RfBatchSource *source)
{
	RfPass *pass = &state->pass;
	RfWork *work = &pass->round->work;
	bool is_explained = state->css.ss.ps.instrument != NULL;
	uint8 joins_passed[RF_BATCH_ROWS];
	int32 groups[RF_BATCH_ROWS];
	int ambiguous = 0;

	work->source = source;
	if (fact != NULL)
		work->columns = fact->sink.columns;
	rf_work_begin_batch(work);
	if (!join_dimensions(state, work, is_explained ? joins_passed : NULL, &ambiguous) ||
		!compute(pass->round, groups))
		return false;

	if (ambiguous > 0)
		fall_back(state, RF_DUPLICATE_KEYS);
	if (is_explained && count_doubts(work) > ambiguous)
		fall_back(state, RF_UNUSUAL_VALUES);
	accumulate(state, groups);
	if (is_explained && fact != NULL)
		count_in_nodes(fact, work, joins_passed);

	pass->recent_rows += source->nselected;
	leave_doubts(work, source);
	pass->recent_left += source->nselected;
	pass->recent_ambiguous += ambiguous;
	return true;
}

/* The batch is a fact's, or else the input's. */
static void
absorb_and_review(RfAggregateState *state, const RfFact *fact, RfBatchSource *source,
				  double share_done)
{
	MemoryContext old = MemoryContextSwitchTo(state->round_context);

	if (state->pass.round == NULL)
		state->pass.round = begin_round(state);
	if (state->pass.round == NULL || !absorb(state, fact, source))
		run_out_of_memory(state);
	else if (!state->pass.ends_round)
		review(state, share_done);
	MemoryContextSwitchTo(old);
}

/* The "absorb" of an RfFact's sink. */
void
rf_absorb_batch(RfSink *sink, RfBatchSource *source)
{
	const RfFact *fact = (RfFact *) sink;

	absorb_and_review(fact->owner, fact, source, progress(fact, source));
}

/* The same for the pass's batch of input rows, which is not empty. */
void
rf_absorb_input(RfAggregateState *state)
{
	RfPass *pass = &state->pass;
	double expected = Max(outerPlanState(state)->plan->plan_rows, 1);

	pass->input_rows += pass->input_batch->nselected;
	absorb_and_review(state, NULL, pass->input_batch,
					  Min(Max(pass->input_rows / expected, SHARE_ON_TRIAL), 1));
}

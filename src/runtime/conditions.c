/*
 * conditions.c
 *	  Dividing a scan's quals between vectors and PostgreSQL's evaluator.
 *
 * A row that has passed every step for certain meets only the other quals.  If a step was
 * paused, or left the row in doubt, it meets all of them, as it would in PostgreSQL's own
 * scan.  So no qual is lost, whatever the steps do.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/memutils.h"

#include "base/costs.h"
#include "batch/recognize.h"
#include "runtime/conditions.h"

/* They are numbered by the bits of a word. */
#define MOST_QUALS 64

/*
 * Returns a list with an element for each of a scan's quals: its RfCondition, or NULL if
 * it is left to the evaluator.
 *
 * An argument is evaluated once for a pass.  The value of a stable function lasts that
 * long unless a setting changes, as it can if the executor is suspended between two
 * fetches from a cursor.
 */
List *
rf_vector_quals(const List *quals, const RfScanSpec *spec, bool may_suspend)
{
	bool settings_hold =
		!spec->may_change_settings && !(may_suspend && spec->streams_to_caller);
	List *conditions = NIL;
	ListCell *cell;

	foreach(cell, quals)
	{
		bool is_allowed =
			foreach_current_index(cell) < Min(spec->movable_quals, MOST_QUALS) &&
			(settings_hold || !contain_mutable_functions(lfirst(cell)));

		conditions =
			lappend(conditions, is_allowed ? rf_recognize_condition(lfirst(cell)) : NULL);
	}
	return conditions;
}

/* The column of a leaf, or that of all the leaves which add_step() has put together. */
static AttrNumber
sole_column(const RfCondition *condition)
{
	if (condition->kind == RF_CONDITION_AND)
		condition = linitial(condition->parts);
	return condition->column;
}

/* Two bounds on a column, as BETWEEN makes, share a step so that it is read once. */
static void
add_step(RfConditions *conditions, RfCondition *condition, int number)
{
	RfConditionStep *last =
		conditions->nsteps > 0 ? &conditions->steps[conditions->nsteps - 1] : NULL;
	uint64 bit = UINT64CONST(1) << number;

	conditions->stepped_quals |= bit;
	if (last == NULL || !(last->quals & bit >> 1) ||
		condition->column == InvalidAttrNumber ||
		condition->column != sole_column(last->condition))
	{
		conditions->steps[conditions->nsteps++] =
			(RfConditionStep){.condition = condition, .quals = bit};
		return;
	}

	if (last->condition->kind != RF_CONDITION_AND)
	{
		RfCondition *both = palloc0(sizeof(RfCondition));

		both->kind = RF_CONDITION_AND;
		both->parts = list_make1(last->condition);
		last->condition = both;
	}
	last->condition->parts = lappend(last->condition->parts, condition);
	last->quals |= bit;
}

/* The evaluator may get away with a condition's first leaf, where we test them all. */
static void
prepare_step(RfConditionStep *step, RfBatchSource *source)
{
	const RfCondition *first = step->condition;

	while (first->parts != NIL)
		first = linitial(first->parts);
	step->step.cost = (float) rf_condition_prepare(step->condition, source);
	step->step.saving_if_kept = RF_OPERATOR_COST + rf_condition_test_cost(first);
	step->step.saving = RF_STORE_COST + step->step.saving_if_kept + step->step.cost;
}

/* Makes the steps for a node's quals, given what rf_vector_quals() has made of them. */
RfConditions *
rf_conditions_create(PlanState *node, const List *vector_quals, RfBatchSource *source)
{
	RfConditions *conditions = palloc0(sizeof(RfConditions));
	List *others = NIL;
	ListCell *qual;
	ListCell *condition;

	conditions->evaluator.source = source;
	conditions->evaluator.node = node;
	conditions->steps = palloc(sizeof(RfConditionStep) * list_length(vector_quals));
	forboth(qual, node->plan->qual, condition, vector_quals)
		if (lfirst(condition) != NULL)
			add_step(conditions, lfirst(condition), foreach_current_index(qual));
		else
			others = lappend(others, lfirst(qual));

	conditions->all_quals = conditions->other_quals = node->qual;
	if (conditions->nsteps == 0)
		return conditions;
	conditions->evaluator.context = AllocSetContextCreate(
		CurrentMemoryContext, "runtime filter arguments", ALLOCSET_SMALL_SIZES);
	for (int i = 0; i < conditions->nsteps; i++)
		prepare_step(&conditions->steps[i], source);

	/*
	 * A subplan has state, such as a hash table, of which there must not be two.  With no
	 * parent, the quals are not JIT-compiled a second time.
	 */
	if (!contain_subplans((Node *) others))
		conditions->other_quals = ExecInitQual(others, NULL);
	return conditions;
}

/* Tells the steps that a row which they settle need not be put in a slot at all. */
void
rf_conditions_spare_slots(RfConditions *conditions)
{
	for (int i = 0; i < conditions->nsteps; i++)
		conditions->steps[i].step.saving_if_kept = conditions->steps[i].step.saving;
}

/* Must be called before each pass, in which parameters may have new values. */
void
rf_conditions_restart(RfConditions *conditions)
{
	conditions->has_passed_row = false;
	conditions->nbound = 0;
	for (int i = 0; i < conditions->nsteps; i++)
		rf_condition_unbind(conditions->steps[i].condition);
	if (conditions->nsteps > 0)
		MemoryContextReset(conditions->evaluator.context);
}

/* Brings conditions->nbound up to date, and returns it.  Not while a batch is tested. */
int
rf_conditions_count_bound(RfConditions *conditions)
{
	while (conditions->nbound < conditions->nsteps &&
		   rf_condition_is_bound(conditions->steps[conditions->nbound].condition))
		conditions->nbound++;
	return conditions->nbound;
}

/* Must be called for each batch, while all of its rows are selected. */
void
rf_conditions_begin_batch(RfConditions *conditions)
{
	RfConditionStep *steps = conditions->steps;

	conditions->tested_quals = 0;
	rf_mask_fill(&conditions->doubts, conditions->evaluator.source->nselected, false);

	for (int i = rf_conditions_count_bound(conditions);
		 conditions->has_passed_row && i < conditions->nsteps; i++)
		rf_condition_note_evaluated(steps[i].condition, true);
}

/* Would PostgreSQL evaluate a step's quals for the first selected row? */
static bool
is_reached(const RfConditions *conditions, const RfConditionStep *step)
{
	uint64 earlier_quals = (step->quals - 1) & ~step->quals;

	return (conditions->tested_quals & earlier_quals) == earlier_quals &&
		   !rf_mask_has(&conditions->doubts, conditions->evaluator.source->selection[0]);
}

/*
 * Narrows a selection, which is not empty, to the rows that may pass a step's quals.  May
 * leave garbage in the node's ExprContext.  Returns false if PostgreSQL's evaluator has
 * yet to evaluate an argument for some of them, so that later steps must not remove them.
 */
bool
rf_conditions_narrow(RfConditions *conditions, const RfConditionStep *step)
{
	RfBatchSource *source = conditions->evaluator.source;
	RfVerdict verdict = {0};
	RfMask doubts;
	bool is_bound;
	int i;

	is_bound = rf_condition_evaluate(&conditions->evaluator, step->condition,
									 is_reached(conditions, step), &verdict);
	for (int word = 0; word < rf_mask_words(source->nselected); word++)
		doubts.words[word] = verdict.possible.words[word] & ~verdict.certain.words[word];
	rf_foreach_in_mask(i, &doubts, source->nselected)
		rf_mask_add(&conditions->doubts, source->selection[i], true);
	conditions->tested_quals |= step->quals;
	if (!rf_mask_is(&verdict.possible, source->nselected, true))
		rf_batch_keep(source, &verdict.possible);
	return is_bound;
}

/*
 * adaptive.c
 *	  Ordering and pausing the steps that remove rows, be they filters or conditions.
 *
 * A step that saves less than it costs is paused, for twice as long each time, and is
 * then sampled again, because data is often clustered.  The others run in the order of
 * the rows that they remove per unit of cost.  Costs are modelled, not timed: a clock
 * would cost more than the tests, and plans would not repeat.
 */
#include "postgres.h"

#include "base/costs.h"
#include "runtime/adaptive.h"

/* Sampling then costs 3% of what it does to store every row, however dear the step. */
#define LONGEST_PAUSE (32 * RF_SAMPLE_ROWS)

/* Makes an empty list with room for so many steps. */
void
rf_steps_init(RfStepList *list, int capacity, bool is_adaptive)
{
	*list = (RfStepList){.steps = palloc(sizeof(RfStep *) * capacity),
						 .is_adaptive = is_adaptive};
}

/*
 * Adds a step whose costs are set.  A filter starts out ahead of the conditions, unless
 * it is much dearer than they are: what comes behind a step that removes nearly all rows
 * never sees enough of them to move up.
 */
void
rf_steps_add(RfStepList *list, RfStep *step)
{
	int i = list->count++;

	Assert(step->cost > 0);
	step->may_pause = list->is_adaptive && !step->is_required;
	for (; i > 0 && step->is_filter && !list->steps[i - 1]->is_filter &&
		   (!list->is_adaptive || step->cost <= 2 * list->steps[i - 1]->cost);
		 i--)
		list->steps[i] = list->steps[i - 1];
	list->steps[i] = step;
}

/* Ends a step's sample, and pauses the step if it has not paid. */
void
rf_step_judge(RfStepList *list, RfStep *step)
{
	float removed = (float) step->sample_removed / (float) step->sampled;
	float rejected = (float) list->rows_rejected / (float) (list->rows_passed + 1);
	float saving = removed * (step->saving + (1 - rejected) * step->saving_above) +
				   (1 - removed) * step->saving_if_kept;
	float yield = removed / step->cost;

	step->sampled = step->sample_removed = 0;
	step->yield = step->yield == 0 ? yield : (3 * step->yield + yield) / 4;
	list->needs_sorting = list->is_adaptive && list->count > 1;

	if (!step->may_pause || saving >= step->cost)
	{
		step->last_pause = 0;
		return;
	}
	step->has_paused = true;
	step->last_pause = Min(Max(2 * step->last_pause, RF_SAMPLE_ROWS), LONGEST_PAUSE);
	step->pause_left = step->last_pause * Max((int) (step->cost / RF_STORE_COST), 1);
}

/* Moves the steps with a higher yield up.  Must not be called while the list is run. */
void
rf_steps_sort(RfStepList *list)
{
	/* One pass of a bubble sort is enough, as it is repeated all through the scan. */
	list->needs_sorting = false;
	for (int i = list->count - 1; i > 0; i--)
	{
		RfStep *step = list->steps[i];

		if (step->yield > list->steps[i - 1]->yield)
		{
			list->steps[i] = list->steps[i - 1];
			list->steps[i - 1] = step;
		}
	}
}

/*
 * adaptive.h
 *	  Ordering and pausing the steps that remove rows, be they filters or conditions.
 */
#ifndef RF_ADAPTIVE_H
#define RF_ADAPTIVE_H

/* A step is judged each time that it has tested this many rows. */
#define RF_SAMPLE_ROWS 256

/* What the scheme knows of a filter or a condition.  It is the first field of either. */
typedef struct RfStep
{
	/* Set by its owner; costs are nanoseconds for each row */
	bool is_filter;
	bool is_required;	  /* it must see every row */
	float cost;			  /* of testing one */
	float saving;		  /* in the scan, if it is removed */
	float saving_above;	  /* above the scan, unless the quals would have rejected it */
	float saving_if_kept; /* because it need not be tested again */

	/* Learnt as it runs, and kept from one pass to the next; starts out zeroed */
	bool may_pause;
	bool has_paused;
	float yield; /* recent share of rows removed, per unit of cost */
	int sampled;
	int sample_removed;
	int pause_left; /* rows to let by untested */
	int last_pause;
} RfStep;

/* Steps that test the same rows, in the order in which they do. */
typedef struct RfStepList
{
	RfStep **steps;
	int count;
	bool is_adaptive; /* otherwise they neither move nor pause */
	bool needs_sorting;

	/* Counted by the owner, if the scan's quals come after the steps */
	int64 rows_passed;
	int64 rows_rejected; /* of those, by the quals */
} RfStepList;

extern void rf_steps_init(RfStepList *list, int capacity, bool is_adaptive);
extern void rf_steps_add(RfStepList *list, RfStep *step);
extern void rf_steps_sort(RfStepList *list);
extern void rf_step_judge(RfStepList *list, RfStep *step);

/* Should these rows go by untested? */
static inline bool
rf_step_is_paused(RfStep *step, int nrows)
{
	if (step->pause_left <= 0)
		return false;
	step->pause_left -= nrows;
	return true;
}

/* Records what a step has done.  The list may then need sorting. */
static inline void
rf_step_count(RfStepList *list, RfStep *step, int tested, int removed)
{
	Assert(removed >= 0 && removed <= tested);
	step->sampled += tested;
	step->sample_removed += removed;
	if (step->sampled >= RF_SAMPLE_ROWS)
		rf_step_judge(list, step);
}

#endif /* RF_ADAPTIVE_H */

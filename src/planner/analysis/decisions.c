/*
 * decisions.c
 *	  The record of what was decided about each join, for runtime_filter_why().
 */
#include "postgres.h"

#include "planner/analysis/decisions.h"
#include "planner/analysis/effort.h"

/* Records a line for runtime_filter_why(), if that is what the query is planned for. */
void
rf_decide(RfPlanner *planner, RfDecision decision)
{
	RfDecision *copy;

	if (!planner->explaining)
		return;
	copy = palloc(sizeof(RfDecision));
	*copy = decision;

	/* A search that was cut short found nothing, which is not the query's fault. */
	if (rf_out_of_effort(planner) && decision.join != NULL && decision.site == NULL)
	{
		copy->reason = RF_OUT_OF_EFFORT;
		copy->setting = NULL;
	}
	planner->decisions = lappend(planner->decisions, copy);
}

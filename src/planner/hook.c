/*
 * hook.c
 *	  The planner hook.
 *
 * Filters are added after the planner, and any other extension's hook, has finished.  A
 * plan that gets no filter is returned untouched.
 */
#include "postgres.h"

#include "optimizer/planner.h"

#include "planner/planner.h"
#include "settings.h"

static planner_hook_type previous_planner = NULL;

static PlannedStmt *
plan_without_filters(Query *query, const char *text, int cursor_options,
					 ParamListInfo params)
{
	if (previous_planner != NULL)
		return previous_planner(query, text, cursor_options, params);
	return standard_planner(query, text, cursor_options, params);
}

static void
choose_filters(RfPlanner *planner, int cursor_options)
{
	ListCell *cell;

	rf_mirror_plan(planner, cursor_options);
	foreach(cell, planner->joins)
		rf_plan_join(planner, lfirst(cell));
	rf_drop_idle_chains(planner);
}

static PlannedStmt *
plan_with_filters(Query *query, const char *text, int cursor_options,
				  ParamListInfo params)
{
	PlannedStmt *stmt = plan_without_filters(query, text, cursor_options, params);

	/* It takes two range table entries to make a join. */
	if (list_length(stmt->rtable) >= 2 &&
		(rf_may_filter_rows() || rf_may_prune_partitions()))
	{
		RfPlanner planner = {.stmt = stmt};

		choose_filters(&planner, cursor_options);
		rf_rewrite_plan(&planner);
	}
	return stmt;
}

/* Plans a query only to learn what is decided about each of its joins. */
RfPlanner *
rf_plan_and_explain(Query *query, const char *text)
{
	RfPlanner *planner = palloc0(sizeof(RfPlanner));

	planner->stmt = plan_without_filters(query, text, CURSOR_OPT_PARALLEL_OK, NULL);
	planner->explaining = true;
	choose_filters(planner, CURSOR_OPT_PARALLEL_OK);
	return planner;
}

void
rf_decide(RfPlanner *planner, RfDecision decision)
{
	RfDecision *copy;

	if (!planner->explaining)
		return;
	copy = palloc(sizeof(RfDecision));
	*copy = decision;
	planner->decisions = lappend(planner->decisions, copy);
}

void
rf_planner_init(void)
{
	previous_planner = planner_hook;
	planner_hook = plan_with_filters;
}

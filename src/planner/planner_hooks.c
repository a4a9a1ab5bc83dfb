/*
 * planner_hooks.c
 *	  The planner hook.
 *
 * Filters are added after the planner, and any other extension's hook, has finished.  A
 * plan that gets no filter is returned untouched.  So is one that is too deep (depth.c),
 * and one that takes too much work gets filters for some of its joins only (effort.c).
 */
#include "postgres.h"

#include "optimizer/paths.h"
#include "optimizer/planner.h"

#include "base/settings.h"
#include "planner/planner.h"

#define TOO_DEEP "the plan is too deep for max_stack_depth to leave room for filters"
#define OUT_OF_EFFORT "the statement's filters would take too much effort to plan"

static planner_hook_type previous_planner = NULL;
static set_join_pathlist_hook_type previous_join_hook = NULL;

/* Only its growth during a run of the planner has a meaning. */
static int64 search_effort = 0;

static void
count_join(PlannerInfo *root, RelOptInfo *joinrel, RelOptInfo *outer, RelOptInfo *inner,
		   JoinType jointype, JoinPathExtraData *extra)
{
	search_effort += rf_join_search_effort(extra->restrictlist);
	if (previous_join_hook != NULL)
		previous_join_hook(root, joinrel, outer, inner, jointype, extra);
}

/*
 * Sets planner->stmt and the effort that making it has earned, and fills planner->notes.
 */
static void
plan_without_filters(RfPlanner *planner, Query *query, const char *text,
					 int cursor_options, ParamListInfo params)
{
	int64 before = search_effort;
	RfTableNotes *outer_notes;

	planner->notes->context = CurrentMemoryContext;
	outer_notes = rf_note_tables_in(planner->notes);
	PG_TRY();
	{
		if (previous_planner != NULL)
			planner->stmt = previous_planner(query, text, cursor_options, params);
		else
			planner->stmt = standard_planner(query, text, cursor_options, params);
		planner->effort = rf_start_effort(search_effort - before);
	}
	PG_FINALLY();
	{
		/* The query may belong to a function that is called while another is planned. */
		(void) rf_note_tables_in(outer_notes);
		search_effort = before;
	}
	PG_END_TRY();
}

static void
consider_join(RfPlanner *planner, RfNode *join)
{
	RfDecision refusal = {.join = join,
						  .source = rf_child(join, RF_INNER),
						  .target = rf_child(join, RF_OUTER)};

	rf_release_effort(join);
	if (rf_out_of_effort(planner))
		refusal.reason = OUT_OF_EFFORT;
	else if (rf_join_keys_have_side_effects(planner, join))
		refusal.reason = "the join's key calls a volatile function";

	if (refusal.reason != NULL)
		rf_decide(planner, refusal);
	else
		rf_plan_join(planner, join);
}

/*
 * Takes an RfPlanner that is as plan_without_filters() left it.  The plan is not changed,
 * so this can be repeated with a new RfPlanner, for as long as the effort lasts.
 */
static void
choose_filters(RfPlanner *planner, int cursor_options)
{
	ListCell *cell;

	rf_mirror_plan(planner, cursor_options);
	if (planner->too_deep)
	{
		rf_decide(planner, (RfDecision){.reason = TOO_DEEP});
		return;
	}

	rf_reserve_effort(planner);
	foreach(cell, planner->joins)
		consider_join(planner, lfirst(cell));
	rf_drop_idle_chains(planner);
}

/* Returns this planner, or a second one if some joins have been changed. */
static RfPlanner *
choose_joins_and_filters(RfPlanner *planner, int cursor_options)
{
	RfPlanner blank = *planner;
	RfPlanner *second;
	List *trades;

	choose_filters(planner, cursor_options);
	if (planner->too_deep || rf_out_of_effort(planner) ||
		(trades = rf_make_trades(planner)) == NIL)
		return planner;

	second = palloc(sizeof(RfPlanner));
	*second = blank;
	choose_filters(second, cursor_options);
	if (!rf_out_of_effort(second) && rf_confirm_trades(second, trades))
		return second;
	rf_undo_trades(trades);
	return planner;
}

static PlannedStmt *
plan_with_filters(Query *query, const char *text, int cursor_options,
				  ParamListInfo params)
{
	RfTableNotes notes = {0};
	RfPlanner planner = {.notes = &notes};

	plan_without_filters(&planner, query, text, cursor_options, params);

	/* It takes two range table entries to make a join. */
	if (list_length(planner.stmt->rtable) >= 2 &&
		(rf_may_filter_rows() || rf_may_prune_partitions()))
		rf_rewrite_plan(choose_joins_and_filters(&planner, cursor_options));
	return planner.stmt;
}

/* Plans a query only to learn what is decided about each of its joins. */
RfPlanner *
rf_plan_and_explain(Query *query, const char *text)
{
	RfPlanner *planner = palloc0(sizeof(RfPlanner));

	planner->notes = palloc0(sizeof(RfTableNotes));
	planner->explaining = true;
	plan_without_filters(planner, query, text, CURSOR_OPT_PARALLEL_OK, NULL);
	return choose_joins_and_filters(planner, CURSOR_OPT_PARALLEL_OK);
}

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
		copy->reason = OUT_OF_EFFORT;
		copy->setting = NULL;
	}
	planner->decisions = lappend(planner->decisions, copy);
}

void
rf_planner_init(void)
{
	previous_planner = planner_hook;
	planner_hook = plan_with_filters;
	previous_join_hook = set_join_pathlist_hook;
	set_join_pathlist_hook = count_join;
}

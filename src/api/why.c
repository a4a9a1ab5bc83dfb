/*
 * why.c
 *	  runtime_filter_why(), which says what was decided about each join of a query.
 *
 * The query is planned and not run.  It needs the privileges that EXPLAIN would.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "parser/parsetree.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "planner/analysis/decisions.h"
#include "planner/planner_hooks.h"

enum
{
	COLUMN_JOIN,
	COLUMN_SOURCE,
	COLUMN_TARGET,
	COLUMN_FILTERED,
	COLUMN_REASON,
	COLUMN_SETTING,
	COLUMNS
};

PG_FUNCTION_INFO_V1(rf_why);

/* Adds the names under which the query knows what a subtree reads. */
static List *
add_names(List *names, const RfPlanner *planner, const RfNode *node)
{
	Index rti = node->named_table;
	ListCell *cell;

	check_stack_depth();

	if (IsA(node->plan, CteScan) || IsA(node->plan, FunctionScan) ||
		IsA(node->plan, ValuesScan))
		rti = ((const Scan *) node->plan)->scanrelid;
	if (rti != 0)
		return list_append_unique(
			names, makeString(rt_fetch(rti, planner->stmt->rtable)->eref->aliasname));

	foreach(cell, node->children)
		names = add_names(names, planner, lfirst(cell));
	return names;
}

static const char *
describe_input(const RfPlanner *planner, const RfNode *node)
{
	StringInfoData text;
	ListCell *cell;

	if (node == NULL)
		return NULL;
	initStringInfo(&text);
	foreach(cell, add_names(NIL, planner, node))
		appendStringInfo(&text, "%s%s", text.len > 0 ? ", " : "", strVal(lfirst(cell)));
	return text.data;
}

static const char *
describe_join(const RfNode *join)
{
	if (join == NULL)
		return NULL;
	return IsA(join->plan, HashJoin)  ? "Hash Join" :
		   IsA(join->plan, MergeJoin) ? "Merge Join" :
										"Nested Loop";
}

static void
put_decision(const ReturnSetInfo *result, const RfPlanner *planner,
			 const RfDecision *decision)
{
	const RfSite *site = decision->site;
	bool filtered = site != NULL && site->accepted;
	const char *texts[COLUMNS] = {
		[COLUMN_JOIN] = describe_join(decision->join),
		[COLUMN_SOURCE] = describe_input(planner, decision->source),
		[COLUMN_TARGET] = describe_input(planner, decision->target),
		[COLUMN_REASON] = decision->reason};
	Datum values[COLUMNS];
	bool nulls[COLUMNS];

	if (filtered && !site->use.test_rows)
		texts[COLUMN_REASON] = psprintf("partition pruning only; %s", decision->reason);
	else if (filtered && site->feeds_chain)
		texts[COLUMN_REASON] = "small, but tightens another filter";
	if (decision->setting != NULL && !(filtered && site->use.test_rows))
		texts[COLUMN_SETTING] = psprintf("runtime_filter.%s", decision->setting);

	for (int i = 0; i < COLUMNS; i++)
	{
		nulls[i] = texts[i] == NULL && i != COLUMN_FILTERED;
		values[i] =
			texts[i] != NULL ? CStringGetTextDatum(texts[i]) : BoolGetDatum(filtered);
	}
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

/*
 * Raises the error that EXPLAIN would for a missing privilege.  Those on functions are
 * checked only as expressions are compiled, so the executor is started as EXPLAIN starts
 * it, and shut down without being run.
 */
static void
check_privileges(PlannedStmt *stmt, const char *sql)
{
	QueryDesc *query = CreateQueryDesc(stmt, sql, GetActiveSnapshot(), InvalidSnapshot,
									   None_Receiver, NULL, NULL, 0);

	ExecutorStart(query, EXEC_FLAG_EXPLAIN_ONLY);
	ExecutorEnd(query);
	FreeQueryDesc(query);
}

static void
explain_query(const ReturnSetInfo *result, Query *query, const char *sql)
{
	RfPlanner *planner;
	ListCell *cell;

	if (query->commandType == CMD_UTILITY)
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("runtime_filter_why() cannot explain a utility statement"),
						errhint("Pass a SELECT, INSERT, UPDATE, DELETE or MERGE.")));

	planner = rf_plan_and_explain(query, sql);
	check_privileges(planner->stmt, sql);

	if (planner->joins == NIL && !planner->too_deep)
		rf_decide(planner, (RfDecision){.reason = "the plan has no join"});
	foreach(cell, planner->decisions)
		put_decision(result, planner, lfirst(cell));
}

/* An error's position refers to the argument, not to the statement that called us. */
static void
point_into_argument(void *sql)
{
	int position = geterrposition();

	if (position <= 0)
		return;
	errposition(0);
	internalerrposition(position);
	internalerrquery(sql);
}

/* Takes the text of one statement, and returns a row for each decision. */
Datum
rf_why(PG_FUNCTION_ARGS)
{
	char *sql = text_to_cstring(PG_GETARG_TEXT_PP(0));
	ErrorContextCallback callback = {error_context_stack, point_into_argument, sql};
	List *statements;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	error_context_stack = &callback;

	statements = pg_parse_query(sql);
	if (list_length(statements) != 1)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("runtime_filter_why() takes one statement, not %d",
							   list_length(statements))));
	foreach(cell,
			pg_analyze_and_rewrite_fixedparams(linitial(statements), sql, NULL, 0, NULL))
		explain_query((ReturnSetInfo *) fcinfo->resultinfo, lfirst(cell), sql);

	error_context_stack = callback.previous;
	return (Datum) 0;
}

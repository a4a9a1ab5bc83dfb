/*
 * aggregate_explain.c
 *	  What EXPLAIN shows of a RuntimeFilterAggregate.
 *
 * Its counters are all that the processes of a parallel plan share.  The conventions are
 * those of node/explain.c.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "storage/spin.h"
#include "utils/ruleutils.h"

#include "base/explain_count.h"
#include "node/aggregate/aggregate_explain.h"
#include "node/aggregate/aggregate_state.h"

typedef struct RfSharedAggregate
{
	slock_t mutex;
	RfAggregateTally tally; /* of the workers */
} RfSharedAggregate;

static const char *const fallback_names[RF_FALLBACKS] = {
	[RF_OTHER_AGGREGATE] = "aggregate needs every row",
	[RF_DUPLICATE_KEYS] = "duplicate keys",
	[RF_UNUSUAL_VALUES] = "unusual values",
	[RF_HASH_BATCHES] = "hash join in batches",
	[RF_MANY_GROUPS] = "groups exceed work_mem",
	[RF_SMALL_GROUPS] = "few rows in each group",
	[RF_NO_MEMORY] = "out of memory"};

/* The bytes of shared memory that the node needs. */
Size
rf_aggregate_estimate_dsm(CustomScanState *node, ParallelContext *context)
{
	return sizeof(RfSharedAggregate);
}

/* Sets that memory up in the leader. */
void
rf_aggregate_initialize_dsm(CustomScanState *node, ParallelContext *context, void *memory)
{
	RfSharedAggregate *shared = memset(memory, 0, sizeof(RfSharedAggregate));

	SpinLockInit(&shared->mutex);
	((RfAggregateState *) node)->shared = shared;
}

/* Attaches a worker to it. */
void
rf_aggregate_initialize_worker(CustomScanState *node, shm_toc *toc, void *memory)
{
	((RfAggregateState *) node)->shared = memory;
}

static void
add_tally(RfAggregateTally *sum, const RfAggregateTally *tally)
{
	sum->rows_grouped += tally->rows_grouped;
	sum->groups += tally->groups;
	sum->rows_joined += tally->rows_joined;
	sum->rows_passed += tally->rows_passed;
	sum->fallbacks |= tally->fallbacks;
}

/* A worker gets here before it tells the leader that it has no more rows. */
void
rf_aggregate_shutdown(CustomScanState *node)
{
	RfAggregateState *state = (RfAggregateState *) node;
	RfSharedAggregate *shared = state->shared;

	state->shared = NULL;
	if (shared == NULL)
		return;

	SpinLockAcquire(&shared->mutex);
	if (IsParallelWorker())
		add_tally(&shared->tally, &state->tally);
	else
		add_tally(&state->tally, &shared->tally);
	SpinLockRelease(&shared->mutex);
}

static char *
deparse(Plan *plan, Node *expr, List *ancestors, ExplainState *es)
{
	return deparse_expression(expr,
							  set_deparse_context_plan(es->deparse_cxt, plan, ancestors),
							  es->verbose || list_length(es->rtable) > 1, false);
}

static char *
deparse_key(Plan *plan, List *exprs, List *ancestors, ExplainState *es)
{
	char *key = deparse(plan, (Node *) exprs, ancestors, es);

	return list_length(exprs) > 1 ? psprintf("(%s)", key) : key;
}

/* From the lowest join up: the key that is hashed, or the one that is looked up. */
static List *
list_dimensions(Plan *plan, List *ancestors, ExplainState *es)
{
	List *keys = NIL;

	for (; plan != NULL; plan = outerPlan(plan))
	{
		List *params = NIL;
		ListCell *cell;

		foreach(cell, IsA(plan, NestLoop) ? ((NestLoop *) plan)->nestParams : NIL)
			params = lappend(params, lfirst_node(NestLoopParam, cell)->paramval);
		if (params != NIL)
			keys = lcons(deparse_key(plan, params, ancestors, es), keys);

		ancestors = lcons(plan, list_copy(ancestors));
		if (IsA(plan, HashJoin))
			keys = lcons(deparse_key(innerPlan(plan),
									 ((Hash *) innerPlan(plan))->hashkeys, ancestors, es),
						 keys);
	}
	return keys;
}

static List *
list_keys(const RfAggregateState *state, List *ancestors, ExplainState *es)
{
	Plan *plan = state->css.ss.ps.plan;
	List *keys = NIL;
	ListCell *cell;

	foreach(cell, state->spec.outputs)
	{
		const RfOutputSpec *output = lfirst(cell);
		const TargetEntry *entry = list_nth(plan->targetlist, output->column - 1);

		if (output->is_key)
			keys = lappend(keys, deparse(plan, (Node *) entry->expr, ancestors, es));
	}
	return keys;
}

static void
explain_list(const char *label, List *items, ExplainState *es)
{
	if (items != NIL || es->format != EXPLAIN_FORMAT_TEXT)
		ExplainPropertyList(label, items, es);
}

/* Shows the node's properties, whether or not it has run. */
void
rf_explain_aggregate(CustomScanState *node, List *ancestors, ExplainState *es)
{
	const RfAggregateState *state = (RfAggregateState *) node;
	List *fallbacks = NIL;

	explain_list("Dimensions", list_dimensions(node->ss.ps.plan, ancestors, es), es);
	explain_list("Grouped By", list_keys(state, ancestors, es), es);
	rf_explain_count("Rows Grouped", state->tally.rows_grouped, es);
	rf_explain_count("Groups", state->tally.groups, es);
	rf_explain_count("Rows Only Joined", state->tally.rows_joined, es);
	rf_explain_count("Rows Passed On", state->tally.rows_passed, es);

	for (int reason = 0; reason < RF_FALLBACKS; reason++)
		if (state->tally.fallbacks & (1 << reason))
			fallbacks = lappend(fallbacks, unconstify(char *, fallback_names[reason]));
	explain_list("Fallback", fallbacks, es);
}

/*
 * gather.c
 *	  Starting a Gather or Gather Merge without its workers, and launching them later.
 *
 * This is the first step of ExecGather() and ExecGatherMerge(), taken in two halves.
 *
 * Assumes: that they skip that step once "initialized" is set; that a Gather looks at its
 * readers anew after each row that the leader makes; and that a Gather Merge looks at
 * them first when it is asked for a row.  Results depend on this.
 */
#include "postgres.h"

#include "executor/execParallel.h"
#include "optimizer/optimizer.h"

#include "base/compat.h"
#include "base/internals/gather.h"

/* The two nodes have these fields by the same names, but in different places. */
#define STATE(node, field) \
	(*(IsA(node, GatherState) ? &((GatherState *) (node))->field : \
								&((GatherMergeState *) (node))->field))
#define PLAN(node, field) \
	(IsA(node, GatherState) ? ((Gather *) (node)->plan)->field : \
							  ((GatherMerge *) (node)->plan)->field)

/*
 * Sets up the shared memory of a node that has never run.  Returns NULL, having done
 * nothing, if the node would launch no workers or would leave all the work to them.
 */
ParallelContext *
rf_gather_begin_alone(PlanState *node)
{
	Assert(STATE(node, pei) == NULL);
	if (PLAN(node, num_workers) == 0 || !node->state->es_use_parallel_mode ||
		!parallel_leader_participation ||
		(IsA(node, GatherState) && ((Gather *) node->plan)->single_copy))
		return NULL;

	STATE(node, pei) =
		ExecInitParallelPlan(outerPlanState(node), node->state, PLAN(node, initParam),
							 PLAN(node, num_workers), STATE(node, tuples_needed));
	STATE(node, need_to_scan_locally) = true;
	STATE(node, initialized) = true;
	return STATE(node, pei)->pcxt;
}

/* The next row of the leader's own copy of the plan, behind the node's back. */
TupleTableSlot *
rf_gather_fetch_own_row(PlanState *node)
{
	TupleTableSlot *slot;

	node->state->es_query_dsa = STATE(node, pei)->area;
	slot = ExecProcNode(outerPlanState(node));
	node->state->es_query_dsa = NULL;
	return slot;
}

/* Once at most, and for a Gather Merge only before its own code has run. */
void
rf_gather_launch(PlanState *node)
{
	ParallelExecutorInfo *info = STATE(node, pei);
	MemoryContext old = MemoryContextSwitchTo(node->state->es_query_cxt);
	int count;

	LaunchParallelWorkers(info->pcxt);
	count = info->pcxt->nworkers_launched;
	rf_count_workers(node->state, info->pcxt->nworkers_to_launch, count);
	STATE(node, nworkers_launched) = STATE(node, nreaders) = count;
	if (count > 0)
	{
		Size size = sizeof(struct TupleQueueReader *) * count;

		ExecParallelCreateReaders(info);
		STATE(node, reader) = memcpy(palloc(size), info->reader, size);
	}
	MemoryContextSwitchTo(old);
}

/*
 * prune.c
 *	  Finding out that a scan has no row to return.
 *
 * That is so if a filter is empty, or if none of its keys belongs in the scanned
 * partition, or meets the table's constraints.  Append is left alone: each partition asks
 * at its first fetch, and the first to ask works out the answer for all that have the
 * same parent.
 */
#include "postgres.h"

#include "access/hash.h"
#include "access/nbtree.h"
#include "access/table.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "partitioning/partbounds.h"
#include "partitioning/partdesc.h"
#include "partitioning/partprune.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/partcache.h"

#include "skip/constraints.h"
#include "skip/prune.h"

/* A partition that is not listed is scanned, be it one attached a moment ago. */
typedef struct Pruning
{
	const RfPruneLevel *level;
	int npruned;
	Oid pruned[FLEXIBLE_ARRAY_MEMBER]; /* ascending */
} Pruning;

#define MAX_COMPARISONS 2

/* A step that compares with the list's first row; NULL if the types cannot be. */
static PartitionPruneStepOp *
make_step(int id, StrategyNumber strategy, PartitionKey key, const RfKeyList *list,
		  const int *columns, int ncolumns)
{
	PartitionPruneStepOp *step = makeNode(PartitionPruneStepOp);

	step->step.step_id = id;
	step->opstrategy = strategy;
	for (int i = 0; i < ncolumns; i++)
	{
		const RfKeyListColumn *column = &list->columns[columns[i]];
		Oid type = column->key.type;
		Oid function =
			key->strategy == PARTITION_STRATEGY_HASH ?
				get_opfamily_proc(key->partopfamily[i], type, type, HASHEXTENDED_PROC) :
				get_opfamily_proc(key->partopfamily[i], key->partopcintype[i], type,
								  BTORDER_PROC);

		if (!OidIsValid(function))
			return NULL;
		step->cmpfns = lappend_oid(step->cmpfns, function);
		step->exprs = lappend(step->exprs, makeConst(type, -1, InvalidOid, column->typlen,
													 list->values[columns[i]], false,
													 column->typbyval));
	}
	return step;
}

static void
set_constants(PartitionPruneStepOp *step, const RfKeyList *list, const int *columns,
			  int row)
{
	const Datum *values = &list->values[(Size) row * list->ncolumns];
	ListCell *cell;

	foreach(cell, step->exprs)
		lfirst_node(Const, cell)->constvalue =
			values[columns[foreach_current_index(cell)]];
}

static Bitmapset *
all_partitions(const PartitionPruneContext *context)
{
	return bms_add_range(NULL, 0, context->nparts - 1);
}

static Bitmapset *
match_each_key(PartitionPruneContext *context, PartitionKey key, const RfKeyList *list,
			   const RfPruneLevel *level)
{
	StrategyNumber equal = key->strategy == PARTITION_STRATEGY_HASH ?
							   HTEqualStrategyNumber :
							   BTEqualStrategyNumber;
	PartitionPruneStepOp *step =
		make_step(0, equal, key, list, level->columns, level->nkeys);
	List *steps = list_make1(step);
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "runtime filter key", ALLOCSET_SMALL_SIZES);
	Bitmapset *all = all_partitions(context);
	Bitmapset *matching = NULL;

	if (step == NULL)
		return all;

	for (int row = 0; row < list->nrows && !bms_equal(matching, all); row++)
	{
		MemoryContext old = MemoryContextSwitchTo(scratch);
		Bitmapset *found;

		CHECK_FOR_INTERRUPTS();
		set_constants(step, list, level->columns, row);
		found = get_matching_partitions(context, steps);
		MemoryContextSwitchTo(old);
		matching = bms_add_members(matching, found);
		MemoryContextReset(scratch);
	}
	return matching;
}

/* By each pair of bounds on the partition key's first column. */
static Bitmapset *
match_bounds(PartitionPruneContext *context, PartitionKey key, const RfKeyList *list,
			 const RfPruneLevel *level)
{
	PartitionPruneStepCombine *both = makeNode(PartitionPruneStepCombine);
	PartitionPruneStepOp *from;
	PartitionPruneStepOp *to;
	List *steps;
	Bitmapset *matching = NULL;

	if (key->strategy == PARTITION_STRATEGY_HASH ||
		!rf_keylist_is_ordered_as(&list->columns[level->columns[0]], key->partopfamily[0],
								  key->partcollation[0]))
		return all_partitions(context);

	from = make_step(0, BTGreaterEqualStrategyNumber, key, list, level->columns, 1);
	to = make_step(1, BTLessEqualStrategyNumber, key, list, level->columns, 1);
	if (from == NULL || to == NULL)
		return all_partitions(context);

	both->step.step_id = MAX_COMPARISONS;
	both->combineOp = PARTPRUNE_COMBINE_INTERSECT;
	both->source_stepids = list_make2_int(0, 1);
	steps = list_make3(from, to, both);
	for (int row = 0; row < list->nrows && bms_num_members(matching) < context->nparts;
		 row += 2)
	{
		CHECK_FOR_INTERRUPTS();
		set_constants(from, list, level->columns, row);
		set_constants(to, list, level->columns, row + 1);
		matching = bms_join(matching, get_matching_partitions(context, steps));
	}
	return matching;
}

/* The indexes, in the descriptor, of the partitions where a key may belong. */
static Bitmapset *
match_partitions(PartitionKey key, PartitionDesc desc, const RfKeyList *list,
				 const RfPruneLevel *level)
{
	PartitionPruneContext context = {
		.strategy = (char) key->strategy,
		.partnatts = key->partnatts,
		.nparts = desc->nparts,
		.boundinfo = desc->boundinfo,
		.partcollation = key->partcollation,
		.partsupfunc = key->partsupfunc,
		.stepcmpfuncs = palloc0(sizeof(FmgrInfo) * MAX_COMPARISONS * key->partnatts),
		.ppccontext = CurrentMemoryContext};

	if (desc->nparts == 0)
		return NULL;
	return list->complete ? match_each_key(&context, key, list, level) :
							match_bounds(&context, key, list, level);
}

/* Where a row goes whose key is NULL.  Hash partitions are never pruned by bounds. */
static Bitmapset *
add_null_partitions(Bitmapset *matching, PartitionBoundInfo bounds)
{
	if (bounds != NULL && partition_bound_accepts_nulls(bounds))
		matching = bms_add_member(matching, bounds->null_index);
	if (bounds != NULL && partition_bound_has_default(bounds))
		matching = bms_add_member(matching, bounds->default_index);
	return matching;
}

static Pruning *
prune_parent(const RfProbe *probe, const RfKeyList *list, const RfPruneLevel *level)
{
	RfEntry *entry = probe->entry;
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "runtime filter pruning", ALLOCSET_DEFAULT_SIZES);
	MemoryContext old = MemoryContextSwitchTo(scratch);
	Relation parent = table_open(level->parent, AccessShareLock);
	PartitionDesc desc = RelationGetPartitionDesc(parent, false);
	Bitmapset *matching =
		match_partitions(RelationGetPartitionKey(parent), desc, list, level);
	Pruning *pruning;

	if (probe->use->passes_null)
		matching = add_null_partitions(matching, desc->boundinfo);
	MemoryContextSwitchTo(entry->context);
	pruning = palloc0(offsetof(Pruning, pruned) + sizeof(Oid) * desc->nparts);
	pruning->level = level;
	for (int i = 0; i < desc->nparts; i++)
		if (!bms_is_member(i, matching))
			pruning->pruned[pruning->npruned++] = desc->oids[i];
	qsort(pruning->pruned, pruning->npruned, sizeof(Oid), oid_cmp);
	entry->prunings = lcons(pruning, entry->prunings);

	table_close(parent, NoLock);
	MemoryContextSwitchTo(old);
	MemoryContextDelete(scratch);
	return pruning;
}

static Pruning *
prune_by_constraints(RfEntry *entry, const RfKeyList *list, const RfPruneLevel *level)
{
	bool is_refuted = rf_constraints_refute(level->child, level->checked_column, list,
											level->columns[0]);
	MemoryContext old = MemoryContextSwitchTo(entry->context);
	Pruning *pruning = palloc(offsetof(Pruning, pruned) + sizeof(Oid));

	pruning->level = level;
	pruning->npruned = is_refuted;
	pruning->pruned[0] = level->child;
	entry->prunings = lappend(entry->prunings, pruning);
	MemoryContextSwitchTo(old);
	return pruning;
}

static const Pruning *
get_pruning(const RfProbe *probe, const RfKeyList *list, const RfPruneLevel *level)
{
	RfEntry *entry = probe->entry;
	ListCell *cell;

	foreach(cell, entry->prunings)
	{
		const Pruning *pruning = lfirst(cell);

		if (pruning->level == level ||
			(OidIsValid(level->parent) && pruning->level->parent == level->parent &&
			 pruning->level->nkeys == level->nkeys &&
			 memcmp(pruning->level->columns, level->columns,
					sizeof(int) * level->nkeys) == 0))
			return pruning;
	}
	return OidIsValid(level->parent) ? prune_parent(probe, list, level) :
									   prune_by_constraints(entry, list, level);
}

static bool
is_pruned(const RfProbe *probe)
{
	const List *levels = probe->use->prune_levels;
	const RfKeyList *list;

	if (probe->filter->kind == RF_FILTER_EMPTY)
		return true;
	if (!rf_probe_may_use_keys(probe) || (list = rf_registry_keys(probe->entry)) == NULL)
		return false;

	/* From the top, so that nothing is worked out for a parent that is itself pruned. */
	for (int i = list_length(levels) - 1; i >= 0; i--)
	{
		const RfPruneLevel *level = list_nth(levels, i);
		const Pruning *pruning = get_pruning(probe, list, level);

		if (bsearch(&level->child, pruning->pruned, pruning->npruned, sizeof(Oid),
					oid_cmp))
			return true;
	}
	return false;
}

static bool
is_pruned_by_all(const RfProbe *probe)
{
	while (probe != NULL && is_pruned(probe))
		probe = probe->alternative;
	return probe == NULL;
}

/*
 * Could a row of the scan pass the filter that this probe has just been given?  If its
 * partition is pruned, that is counted in the probe and in the tally.
 */
bool
rf_filter_leaves_rows(RfProbe *probe, bool may_filter, bool may_prune, RfTally *tally)
{
	const RfUseSpec *use = probe->use;

	/* A guard works only while rows are filtered. */
	if (use->prune_levels != NIL && may_prune && (may_filter || !use->guarded) &&
		is_pruned_by_all(probe))
	{
		probe->tally.partitions_pruned++;
		tally->partitions_pruned++;
		return false;
	}
	if (!may_filter || (!use->test_rows && use->arguments == NIL))
		return true;
	while (probe != NULL && probe->filter->kind == RF_FILTER_EMPTY)
		probe = probe->alternative;
	return probe != NULL;
}

/*
 * Gives the probes their filters for a scan that is about to start.  Returns false as
 * soon as it is clear that no row of it could join; the probes must not be used then.
 */
bool
rf_fetch_filters(RfProbe *probes, int nprobes, bool may_filter, bool may_prune,
				 RfTally *tally)
{
	bool filtered = false;
	bool has_rows = true;

	for (RfProbe *probe = probes; probe < probes + nprobes && has_rows; probe++)
	{
		rf_probe_fetch(
			probe, probe->use->arrival == RF_ARRIVES_AFTER_ROW ? NULL : &RF_SOME_DEMAND);
		if (probe->filter == NULL)
			continue;
		filtered = true;
		has_rows = rf_filter_leaves_rows(probe, may_filter, may_prune, tally);
	}
	tally->scans += filtered;
	return has_rows;
}

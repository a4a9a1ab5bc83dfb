/*
 * columns.c
 *	  The columns of a scanned table that the plan reads.
 *
 * To save a projection, a scan often returns all of its table's columns, and its reader
 * picks those that it wants.  The planner's description of the table tells which.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "optimizer/optimizer.h"

#include "planner/analysis/columns.h"
#include "planner/analysis/indexes.h"

/* Is it the target list that build_physical_tlist() would make? */
static bool
is_physical(const List *targetlist, const RelOptInfo *rel)
{
	ListCell *cell;

	if (rel->reloptkind != RELOPT_BASEREL || list_length(targetlist) != rel->max_attr)
		return false;
	foreach(cell, targetlist)
	{
		const TargetEntry *entry = lfirst(cell);

		if (!IsA(entry->expr, Var) || ((Var *) entry->expr)->varattno != entry->resno)
			return false;
	}
	return true;
}

/* Either of the planner's two lists should do. */
static void
add_needed_columns(const RelOptInfo *rel, Bitmapset **read)
{
	pull_varattnos((Node *) rel->reltarget->exprs, rel->relid, read);
	for (int i = rel->min_attr; i <= rel->max_attr; i++)
		if (!bms_is_empty(rel->attr_needed[i - rel->min_attr]))
			*read = bms_add_member(*read, i - FirstLowInvalidHeapAttributeNumber);
}

/*
 * The members are offset as pull_varattnos() has them.  Returns false if one is no
 * column.
 */
static bool
list_columns(const Bitmapset *read, List **columns)
{
	bool are_plain = true;

	*columns = NIL;
	for (int member = -1; (member = bms_next_member(read, member)) >= 0;)
		if (member + FirstLowInvalidHeapAttributeNumber > 0)
			*columns = lappend_int(*columns, member + FirstLowInvalidHeapAttributeNumber);
		else
			are_plain = false;
	return are_plain;
}

/*
 * Lists the numbers of the columns that a scan's quals, filters and readers refer to.
 * Returns false if they also want a system column or the whole row, so that only a real
 * tuple will do.
 */
bool
rf_find_read_columns(const RfNode *node, List **columns)
{
	const RfTable *table = rf_find_table(node->planner, node);
	const Plan *scan = node->plan;
	Index rti = rf_scanned_table(scan);
	Bitmapset *read = NULL;
	ListCell *cell;

	pull_varattnos((Node *) scan->qual, rti, &read);
	foreach(cell, node->is_heap_scan ? node->sites : NIL)
	{
		const RfUseSpec *use = &((RfSite *) lfirst(cell))->use;

		for (int i = 0; i < use->ncolumns; i++)
			pull_varattnos((Node *) use->columns[i].expr, rti, &read);
	}

	if (table == NULL || !is_physical(scan->targetlist, table->rel))
		pull_varattnos((Node *) scan->targetlist, rti, &read);
	else
		add_needed_columns(table->rel, &read);
	return list_columns(read, columns);
}

/* The same for a source's key scan, whose builder takes the keys from its scan slot. */
bool
rf_find_key_scan_columns(const RfKeySource *source, List **columns)
{
	Index rti = rf_scanned_table(source->key_scan);
	Bitmapset *read = NULL;

	pull_varattnos((Node *) source->key_scan->qual, rti, &read);
	for (int i = 0; i < source->keys.count; i++)
		pull_varattnos((Node *) source->keys.keys[i].expr, rti, &read);
	return list_columns(read, columns);
}

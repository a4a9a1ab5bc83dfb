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

/*
 * Lists the numbers of the columns that a scan's quals, filters and readers refer to.  It
 * is the node's plan, or another scan of the same table.  Returns false if they also want
 * a system column or the whole row, so that only a real tuple will do.
 */
bool
rf_find_read_columns(const RfNode *node, const Plan *scan, List **columns)
{
	const RfTable *table = rf_find_table(node->planner, node);
	Index rti = rf_scanned_table(scan);
	Bitmapset *read = NULL;
	bool are_plain = true;
	ListCell *cell;

	pull_varattnos((Node *) scan->qual, rti, &read);
	foreach(cell, scan == node->plan ? node->sites : NIL)
	{
		const RfUseSpec *use = &((RfSite *) lfirst(cell))->use;

		for (int i = 0; i < use->ncolumns; i++)
			pull_varattnos((Node *) use->columns[i].expr, rti, &read);
	}
	if (scan != node->plan || table == NULL || !is_physical(scan->targetlist, table->rel))
		pull_varattnos((Node *) scan->targetlist, rti, &read);
	else
		for (int i = table->rel->min_attr; i <= table->rel->max_attr; i++)
			if (!bms_is_empty(table->rel->attr_needed[i - table->rel->min_attr]))
				read = bms_add_member(read, i - FirstLowInvalidHeapAttributeNumber);

	*columns = NIL;
	for (int member = -1; (member = bms_next_member(read, member)) >= 0;)
		if (member + FirstLowInvalidHeapAttributeNumber > 0)
			*columns = lappend_int(*columns, member + FirstLowInvalidHeapAttributeNumber);
		else
			are_plain = false;
	return are_plain;
}

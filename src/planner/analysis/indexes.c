/*
 * indexes.c
 *	  The indexes that a filter's keys may be looked up in.
 *
 * They are taken from the planner's own list for the table, so we honour all that it
 * does: validity, ignore_system_indexes, an index's age, its predicate, and other
 * extensions that hide one.  A finished plan has no way back to that list.  So the
 * planner's description of each table is noted as it is made, under the address of the
 * table's alias, which the plan's range table shares with the query's.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "catalog/pg_am.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
#include "parser/parsetree.h"

#include "planner/analysis/indexes.h"

static get_relation_info_hook_type previous_hook = NULL;

/* Of the innermost query that is being planned for us, if any */
static RfTableNotes *current_notes = NULL;

static void
note_table(PlannerInfo *root, Oid relid, bool inhparent, RelOptInfo *rel)
{
	RfTable *table;

	if (previous_hook != NULL)
		previous_hook(root, relid, inhparent, rel);

	/* Someone may plan a query of their own meanwhile, in memory that does not last. */
	if (current_notes == NULL || current_notes->context != CurrentMemoryContext)
		return;
	table = palloc(sizeof(RfTable));
	*table = (RfTable){planner_rt_fetch(rel->relid, root)->eref, root, rel};
	current_notes->tables = lappend(current_notes->tables, table);
}

/*
 * From now on, notes tables here, or nowhere if it is NULL.  Returns the previous place,
 * which the caller must restore even after an error.
 */
RfTableNotes *
rf_note_tables_in(RfTableNotes *notes)
{
	RfTableNotes *previous = current_notes;

	current_notes = notes;
	return previous;
}

static int
compare_aliases(const void *a, const void *b)
{
	uintptr_t first = (uintptr_t) ((const RfTable *) lfirst((const ListCell *) a))->alias;
	uintptr_t second =
		(uintptr_t) ((const RfTable *) lfirst((const ListCell *) b))->alias;

	return (first > second) - (first < second);
}

/* What the planner knew of the table that a node scans, or NULL if none was noted. */
const RfTable *
rf_find_table(const RfPlanner *planner, const RfNode *node)
{
	RfTableNotes *notes = planner->notes;
	RfTable wanted = {
		.alias = rt_fetch(rf_scanned_table(node->plan), planner->stmt->rtable)->eref};
	const ListCell *found;

	if (notes->tables == NIL)
		return NULL;
	if (!notes->is_sorted)
		qsort(notes->tables->elements, list_length(notes->tables), sizeof(ListCell),
			  compare_aliases);
	notes->is_sorted = true;

	found = bsearch(&list_make_ptr_cell(&wanted), notes->tables->elements,
					list_length(notes->tables), sizeof(ListCell), compare_aliases);
	return found != NULL ? lfirst(found) : NULL;
}

/* How many of an index's columns can be searched without the others. */
static int
searchable_columns(const IndexOptInfo *index)
{
	if (index->hypothetical || (index->indpred != NIL && !index->predOK))
		return 0;
	if (index->relam == BRIN_AM_OID)
		return index->nkeycolumns;
	return index->relam == BTREE_AM_OID || index->relam == HASH_AM_OID;
}

/* Of several b-tree or hash indexes on a column, the smallest does as well as all. */
static List *
add_column_indexes(List *specs, const RelOptInfo *rel, const RfSite *site, int i)
{
	const Var *column = (const Var *) site->table_exprs[i];
	const RfKeyType *key = &site->use.columns[i].key;
	const IndexOptInfo *smallest = NULL;
	RfIndexSpec *exact = NULL;
	ListCell *cell;

	if (column == NULL || !IsA(column, Var) || column->varattno <= 0 ||
		!rf_key_hash_is_harmless(key))
		return specs;

	foreach(cell, rel->indexlist)
	{
		const IndexOptInfo *index = lfirst(cell);

		for (int k = 0; k < searchable_columns(index); k++)
		{
			RfIndexSpec *spec;

			if (index->indexkeys[k] != column->varattno ||
				!rf_key_fits_opfamily(key, index->opfamily[k], index->indexcollations[k]))
				continue;
			spec = palloc(sizeof(RfIndexSpec));
			*spec = (RfIndexSpec){index->indexoid, k, i};
			if (index->relam == BRIN_AM_OID)
				specs = lappend(specs, spec);
			else if (smallest == NULL || index->pages < smallest->pages)
			{
				smallest = index;
				exact = spec;
			}
		}
	}
	return exact != NULL ? lappend(specs, exact) : specs;
}

/* An RfIndexSpec for each way to look up a column of the site's key in its table. */
List *
rf_site_indexes(const RfPlanner *planner, const RfSite *site)
{
	const RfTable *table;
	List *specs = NIL;

	if (!site->node->has_index || !enable_bitmapscan ||
		(table = rf_find_table(planner, site->node)) == NULL)
		return NIL;
	for (int i = 0; i < site->use.ncolumns; i++)
		specs = add_column_indexes(specs, table->rel, site, i);
	return specs;
}

/* The b-tree that a node reads from end to end, or NULL. */
static const IndexOptInfo *
walked_index(const RfPlanner *planner, const RfNode *node)
{
	const IndexScan *scan = (const IndexScan *) node->plan;
	const IndexOnlyScan *only = (const IndexOnlyScan *) node->plan;
	const RfTable *table;
	Bitmapset *searched = NULL;
	ListCell *cell;

	if ((!IsA(scan, IndexScan) && !IsA(only, IndexOnlyScan)) ||
		(table = rf_find_table(planner, node)) == NULL)
		return NULL;
	pull_varattnos((Node *) (IsA(scan, IndexScan) ? scan->indexqual : only->indexqual),
				   INDEX_VAR, &searched);
	if (bms_is_member(1 - FirstLowInvalidHeapAttributeNumber, searched))
		return NULL;

	foreach(cell, table->rel->indexlist)
	{
		const IndexOptInfo *index = lfirst(cell);

		if (index->indexoid == (IsA(scan, IndexScan) ? scan->indexid : only->indexid))
			return index->relam == BTREE_AM_OID ? index : NULL;
	}
	return NULL;
}

/*
 * If a site is above such a scan, and its key has the index's first column, a list of one
 * RfIndexSpec.
 */
List *
rf_site_walked_index(const RfPlanner *planner, const RfSite *site)
{
	const IndexOptInfo *index = walked_index(planner, site->node);

	for (int i = 0; index != NULL && i < site->use.ncolumns; i++)
	{
		const Var *column = (const Var *) site->table_exprs[i];
		const RfKeyType *key = &site->use.columns[i].key;
		RfIndexSpec *spec;

		if (column == NULL || !IsA(column, Var) || column->varattno <= 0 ||
			column->varattno != index->indexkeys[0] || !rf_key_hash_is_harmless(key) ||
			!rf_key_fits_opfamily(key, index->opfamily[0], index->indexcollations[0]))
			continue;
		spec = palloc(sizeof(RfIndexSpec));
		*spec = (RfIndexSpec){index->indexoid, 0, i};
		return list_make1(spec);
	}
	return NIL;
}

/* Hooks into the planner, when the library is loaded. */
void
rf_indexes_init(void)
{
	previous_hook = get_relation_info_hook;
	get_relation_info_hook = note_table;
}

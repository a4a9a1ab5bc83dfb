/*
 * fdw_plan.c
 *	  The query in a plan node of postgres_fdw.
 *
 * postgres_fdw has no interface for changing a query, but it runs whatever SQL a
 * ForeignScan holds, with the scan's fdw_exprs as parameters.  So a changed copy of the
 * plan node is all that it takes, and connections, transactions and errors remain
 * postgres_fdw's business.
 *
 * Assumes: the layout of its fdw_private, which rf_fdw_plan_is_plain() checks; a scan
 * with any other is sent nothing.  And that a scan takes its query from there when it
 * begins.  EXPLAIN reads the original node, so it shows the query without our conditions.
 */
#include "postgres.h"

#include "base/internals/fdw_plan.h"

/* The fdw_private of a scan of one table */
enum
{
	PRIVATE_SQL,
	PRIVATE_ATTNOS,
	PRIVATE_FETCH_SIZE,
	PRIVATE_LENGTH
};

/*
 * Is this a scan of one table, with a query that can be put under a WHERE clause with the
 * same effect on every row?  The functions below must be given no other.
 */
bool
rf_fdw_plan_is_plain(const ForeignScan *plan)
{
	const List *private = plan->fdw_private;
	const char *sql;

	if (plan->operation != CMD_SELECT || list_length(private) != PRIVATE_LENGTH ||
		!IsA(list_nth(private, PRIVATE_SQL), String) ||
		list_nth(private, PRIVATE_ATTNOS) == NULL ||
		!IsA(list_nth(private, PRIVATE_ATTNOS), IntList))
		return false;

	sql = strVal(list_nth(private, PRIVATE_SQL));
	return strstr(sql, " ORDER BY ") == NULL && strstr(sql, " LIMIT ") == NULL &&
		   strstr(sql, " OFFSET ") == NULL && strstr(sql, " FOR UPDATE") == NULL &&
		   strstr(sql, " FOR SHARE") == NULL;
}

/* The SELECT statement that is sent. */
const char *
rf_fdw_query(const ForeignScan *plan)
{
	return strVal(list_nth(plan->fdw_private, PRIVATE_SQL));
}

/* The local numbers of the columns that it returns. */
List *
rf_fdw_fetched_columns(const ForeignScan *plan)
{
	return list_nth(plan->fdw_private, PRIVATE_ATTNOS);
}

/* A flat copy of the node that sends another query, with these parameters. */
ForeignScan *
rf_fdw_plan_with_query(const ForeignScan *plan, const char *sql, List *attnos,
					   List *params)
{
	ForeignScan *copy = palloc(sizeof(ForeignScan));

	*copy = *plan;
	copy->fdw_private = list_make3(makeString(pstrdup(sql)), attnos,
								   list_nth(plan->fdw_private, PRIVATE_FETCH_SIZE));
	copy->fdw_exprs = params;
	return copy;
}

/*
 * Has a scan that has been begun, and has no fetch in flight, go by such a copy from now
 * on.  "routine" is postgres_fdw's own.
 */
void
rf_fdw_restart(ForeignScanState *node, const FdwRoutine *routine, ForeignScan *copy)
{
	Plan *original = node->ss.ps.plan;

	Assert(rf_fdw_plan_is_plain((ForeignScan *) original));
	routine->EndForeignScan(node);
	node->ss.ps.plan = &copy->scan.plan;
	routine->BeginForeignScan(node, 0);
	node->ss.ps.plan = original;
}

/*
 * Has a foreign scan of any kind call these routines from now on.
 *
 * Assumes: that the executor looks them up in the node for each call.  One that it had
 * kept would start the scan unfiltered.
 */
void
rf_fdw_replace_routine(ForeignScanState *node, FdwRoutine *routine)
{
	node->fdwroutine = routine;
}

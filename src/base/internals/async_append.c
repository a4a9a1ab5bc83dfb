/*
 * async_append.c
 *	  Keeping a rescanned Append from ending on the answer to an old request.
 *
 * In minor releases such as 16.14 and 18.3, a rescanned Append forgets a fetch that is in
 * flight if the child's own rescan is put off.  When a sibling then needs the connection,
 * postgres_fdw finishes that fetch, and if it has no rows, tells the Append that the
 * child is done with the new scan.  The Append then ends too soon.  As filters make empty
 * fetches common, we use the connection only between these two functions.
 *
 * Assumes: that as_nasyncremain counts the children that have not said they are done.  A
 * release that waits for its fetches at a rescan leaves none to answer, and the two
 * functions then undo each other.
 */
#include "postgres.h"

#include "base/internals/async_append.h"

/*
 * Makes the requests that a rescanned Append has yet to issue look pending, as
 * postgres_fdw expects of one in flight, and returns them.  The Append may be NULL.
 */
List *
rf_expect_stale_answers(const AppendState *append)
{
	List *requests = NIL;

	if (append == NULL)
		return NIL;
	for (int i = -1; (i = bms_next_member(append->as_asyncplans, i)) >= 0;)
	{
		AsyncRequest *request = append->as_asyncrequests[i];

		if (request->requestee->chgParam != NULL && !request->callback_pending &&
			!request->request_complete)
		{
			request->callback_pending = true;
			requests = lappend(requests, request);
		}
	}
	return requests;
}

/* Takes back any answer that those requests have got meanwhile. */
void
rf_discard_stale_answers(AppendState *append, List *requests)
{
	ListCell *cell;

	foreach(cell, requests)
	{
		AsyncRequest *request = lfirst(cell);

		if (request->request_complete)
			append->as_nasyncremain++;
		request->callback_pending = request->request_complete = false;
	}
	list_free(requests);
}

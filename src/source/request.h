/*
 * request.h
 *	  What a scan tells a source when it creates one.
 */
#ifndef RF_REQUEST_H
#define RF_REQUEST_H

#include "access/relscan.h"

#include "runtime/probe.h"

typedef struct RfSourceRequest
{
	Relation table;
	TupleDesc desc;					/* of its rows; pinned by the scan's slot */
	Snapshot snapshot;				/* an MVCC one */
	ParallelTableScanDesc parallel; /* if processes share the table's blocks */
	int nprocesses;
	bool may_stop_early;
	bool hides_rows; /* from this user, who must not learn of them by what is read */

	/* What is read of a row in the slot; see RfScanSpec */
	const List *columns;
	bool needs_tuples;

	/* The scan's filters, by which blocks may be skipped; the tally counts those. */
	RfProbe *probes;
	int nprobes;
	RfTally *tally;
} RfSourceRequest;

#endif /* RF_REQUEST_H */

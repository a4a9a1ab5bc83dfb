/*
 * table_scan.h
 *	  A scan of a table that filters a batch at a time.
 */
#ifndef RF_TABLE_SCAN_H
#define RF_TABLE_SCAN_H

#include "executor/executor.h"
#include "miscadmin.h"

#include "runtime/conditions.h"
#include "source/request.h"

typedef struct RfTableScan
{
	ScanState *node;
	RfTally *tally;
	RfBatchSource *source;
	RfConditions *conditions;
	RfStepList steps; /* the conditions, and the filters that are tested in batches */
	bool has_filters; /* among them */

	/* Unless NULL, is called before each batch, and may end the pass by returning false
	 */
	bool (*goes_on)(ScanState *node);

	/* In the current pass */
	int64 nbatches;
	int next;		/* entry of the selection */
	int batch_rows; /* in the current batch, before any step */
	bool is_hasty;	/* the pass before was given up after a few rows */
} RfTableScan;

extern RfTableScan *rf_table_scan_begin(ScanState *node, const List *vector_quals,
										const RfSourceRequest *request, bool is_adaptive);
extern void rf_table_scan_start(RfTableScan *scan);
extern void rf_table_scan_add_filter(RfTableScan *scan, RfProbe *probe);
extern bool rf_table_scan_next_batch(RfTableScan *scan);
extern void rf_table_scan_end(RfTableScan *scan);

/*
 * Puts the next row that passes the steps and the quals in the node's scan slot, and that
 * in its ExprContext.  Once this has returned false, start again or end.
 */
static inline bool
rf_table_scan_next(RfTableScan *scan)
{
	ExprContext *econtext = scan->node->ps.ps_ExprContext;
	RfBatchSource *source = scan->source;
	RfConditions *conditions = scan->conditions;

	while (scan->next < source->nselected || rf_table_scan_next_batch(scan))
	{
		int row = source->selection[scan->next++];
		bool is_settled = rf_conditions_are_settled(conditions, row);
		ExprState *quals = is_settled ? conditions->other_quals : conditions->all_quals;

		CHECK_FOR_INTERRUPTS();
		ResetExprContext(econtext);
		econtext->ecxt_scantuple = scan->node->ss_ScanTupleSlot;
		source->methods->store_row(source, row, econtext->ecxt_scantuple);
		scan->tally->rows_rechecked += !is_settled;
		if (ExecQual(quals, econtext))
		{
			conditions->has_passed_row = true;
			return true;
		}
		InstrCountFiltered1(scan->node, 1);
		scan->steps.rows_rejected++;
	}
	return false;
}

#endif /* RF_TABLE_SCAN_H */

/*
 * ranges.c
 *	  The quals of a scan that can be tested a page at a time.
 *
 * Comparing an integer, a date or a timestamp with a constant is what a min/max filter
 * does, and it can neither fail nor leak.  The rows that pass still meet the real quals.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "datatype/timestamp.h"
#include "nodes/primnodes.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "executor/ranges.h"

/*
 * Reads "column operator constant" as a comparison of the column's code with a number.
 * Returns its b-tree strategy, if it has one.
 */
static int
read_comparison(const Var *column, Oid operator, const Const * constant, int64 *code)
{
	Oid left = column->vartype;
	Oid right = constant->consttype;
	RfEncoder encoder = {.encoding = rf_raw_encoding(right)};
	bool is_time = left == DATEOID || left == TIMESTAMPOID || left == TIMESTAMPTZOID;
	bool needs_days = left == DATEOID && right == TIMESTAMPOID;
	int strategy;

	if (!(rf_type_is_integer(left) && rf_type_is_integer(right)) &&
		!(is_time && left == right) && !needs_days)
		return InvalidStrategy;

	strategy = get_op_opfamily_strategy(
		operator, lookup_type_cache(left, TYPECACHE_BTREE_OPFAMILY)->btree_opf);
	*code = rf_encode(&encoder, constant->constvalue);
	if (!needs_days)
		return strategy;

	/* This is how "date + interval" turns out, which is nearly always a midnight. */
	if (TIMESTAMP_NOT_FINITE(*code) || *code % USECS_PER_DAY != 0)
		return InvalidStrategy;
	*code /= USECS_PER_DAY;
	return strategy;
}

static RfRange *
range_of_column(List **ranges, TupleDesc desc, const Var *column)
{
	RfKeyType key = {.encoding = rf_raw_encoding(column->vartype)};
	RfRange *range;
	ListCell *cell;

	foreach(cell, *ranges)
		if (((RfRange *) lfirst(cell))->column.index == column->varattno - 1)
			return lfirst(cell);

	range = palloc(sizeof(RfRange));
	rf_page_column_init(&range->column, desc, column->varattno, &key);
	range->filter = RF_PASS_ALL;
	*ranges = lappend(*ranges, range);
	return range;
}

static void
narrow(RfFilter *filter, int strategy, int64 code)
{
	if (strategy == BTLessStrategyNumber && code > PG_INT64_MIN)
		code--;
	if (strategy == BTGreaterStrategyNumber && code < PG_INT64_MAX)
		code++;

	if (strategy <= BTEqualStrategyNumber)
		filter->max = Min(filter->max, code);
	if (strategy >= BTEqualStrategyNumber)
		filter->min = Max(filter->min, code);
	if (filter->min > filter->max)
		filter->kind = RF_FILTER_EMPTY;
}

/* A list of RfRange, at most one for each column. */
List *
rf_find_ranges(const List *quals, TupleDesc desc)
{
	List *ranges = NIL;
	ListCell *cell;

	foreach(cell, quals)
	{
		const OpExpr *clause = lfirst(cell);
		const Var *column;
		const Const *constant;
		int64 code;
		int strategy;

		if (!IsA(clause, OpExpr) || list_length(clause->args) != 2)
			continue;
		column = linitial(clause->args);
		constant = lsecond(clause->args);
		if (!IsA(column, Var) || column->varattno <= 0 || !IsA(constant, Const) ||
			constant->constisnull)
			continue;

		strategy = read_comparison(column, clause->opno, constant, &code);
		if (strategy != InvalidStrategy)
			narrow(&range_of_column(&ranges, desc, column)->filter, strategy, code);
	}
	return ranges;
}

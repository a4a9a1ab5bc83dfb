/*
 * ranges.c
 *	  The quals of a scan that can be tested a page at a time.
 *
 * Comparing an integer, a date or a timestamp with a constant is what a min/max filter
 * does, and it can neither fail nor leak.  The rows that pass still meet the real quals.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "nodes/primnodes.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "executor/ranges.h"

/* The operator's b-tree strategy, if it orders its inputs as their codes are ordered. */
static int
code_strategy(Oid operator, Oid left, Oid right)
{
	switch (left)
	{
		case INT2OID:
		case INT4OID:
		case INT8OID:
			return get_op_opfamily_strategy(operator, INTEGER_BTREE_FAM_OID);
		case DATEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			if (left == right)
				return get_op_opfamily_strategy(
					operator,
					lookup_type_cache(left, TYPECACHE_BTREE_OPFAMILY)->btree_opf);
			return InvalidStrategy;
		default:
			return InvalidStrategy;
	}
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
		RfEncoder encoder = {0};
		int strategy;

		if (!IsA(clause, OpExpr) || list_length(clause->args) != 2)
			continue;
		column = linitial(clause->args);
		constant = lsecond(clause->args);
		if (!IsA(column, Var) || column->varattno <= 0 || !IsA(constant, Const) ||
			constant->constisnull)
			continue;

		strategy = code_strategy(clause->opno, column->vartype, constant->consttype);
		encoder.encoding = rf_raw_encoding(constant->consttype);
		if (strategy != InvalidStrategy && rf_encoding_is_integer(encoder.encoding))
			narrow(&range_of_column(&ranges, desc, column)->filter, strategy,
				   rf_encode(&encoder, constant->constvalue));
	}
	return ranges;
}

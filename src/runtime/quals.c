/*
 * quals.c
 *	  The quals of a scan that can be tested a page at a time.
 *
 * Comparing an integer, a date or a timestamp with a constant is what a min/max filter
 * does, and "column IN (constants)" is a join with very few rows.  So such quals become
 * filters, which can neither fail nor leak.  The scan's own quals are evaluated again for
 * the rows that pass.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "datatype/timestamp.h"
#include "nodes/primnodes.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "filter/collector.h"
#include "runtime/probe.h"
#include "runtime/quals.h"

/* A row whose column is NULL or fails the filter fails the scan's quals. */
typedef struct PageQual
{
	RfProbe probe; /* first, as this is what the caller gets */
	RfPageColumn column;
	RfFilter filter;
} PageQual;

static const RfCollectorLimits constant_limits = {
	.memory = (Size) 256 * 1024, .max_bloom_entries = 10000, .bloom_factor = 1};

static PageQual *
add_page_qual(List **page_quals, TupleDesc desc, const Var *column, RfEncoding encoding)
{
	PageQual *qual = palloc0(sizeof(PageQual));

	rf_page_column_init(&qual->column, desc, column->varattno,
						&(RfKeyType){.encoding = encoding});
	qual->filter = RF_PASS_ALL;
	qual->probe = (RfProbe){.filter = &qual->filter,
							.page_columns = &qual->column,
							.next_pause = RF_SAMPLE_ROWS};
	*page_quals = lappend(*page_quals, qual);
	return qual;
}

/*
 * Reads "column operator constant" as a comparison of the column's code with a number.
 * Returns its b-tree strategy, if it has one.
 */
static int
read_comparison(const Var *column, Oid opno, const Const *constant, int64 *code)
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
		opno, lookup_type_cache(left, TYPECACHE_BTREE_OPFAMILY)->btree_opf);
	*code = rf_encode(&encoder, constant->constvalue);
	if (!needs_days)
		return strategy;

	/* This is how "date + interval" turns out, which is nearly always a midnight. */
	if (TIMESTAMP_NOT_FINITE(*code) || *code % USECS_PER_DAY != 0)
		return InvalidStrategy;
	*code /= USECS_PER_DAY;
	return strategy;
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

/* A column's comparisons share one range.  Returns false if this is none. */
static bool
add_comparison(List **page_quals, TupleDesc desc, const Var *column, Oid opno,
			   const Const *constant)
{
	PageQual *range = NULL;
	int64 code;
	int strategy = read_comparison(column, opno, constant, &code);
	ListCell *cell;

	if (strategy == InvalidStrategy)
		return false;

	foreach(cell, *page_quals)
	{
		PageQual *qual = lfirst(cell);

		if (qual->column.index == column->varattno - 1 &&
			qual->filter.kind == RF_FILTER_RANGE)
			range = qual;
	}
	if (range == NULL)
		range = add_page_qual(page_quals, desc, column, rf_raw_encoding(column->vartype));
	narrow(&range->filter, strategy, code);
	return true;
}

/* Adds "column = ANY (values)", if the operator is an equality of bytes. */
static void
add_equality(List **page_quals, TupleDesc desc, const Var *column, Oid opno,
			 Oid collation, const Datum *values, const bool *nulls, int nvalues)
{
	RfKeyType column_type;
	RfKeyType value_type;
	RfEncoder encoder;
	RfCollector *collector;
	RfFilterSummary summary;
	PageQual *qual;
	bytea *image;

	if (!rf_key_types(opno, collation, &column_type, &value_type) ||
		column_type.encoding == RF_ENCODE_FUNCTION)
		return;

	qual = add_page_qual(page_quals, desc, column, column_type.encoding);
	collector = rf_collector_create(&constant_limits);
	rf_encoder_init(&encoder, &value_type);

	/* A long value passes as one of the constants: the real quals may not read it. */
	qual->column.skips_long = TupleDescAttr(desc, column->varattno - 1)->attlen == -1;
	for (int i = 0; i < nvalues; i++)
		if (!nulls[i])
		{
			qual->column.long_code = rf_encode(&encoder, values[i]);
			rf_collector_add(collector, &qual->column.long_code, 1);
		}
	if ((image = rf_collector_finish(collector, &summary)) != NULL)
		rf_filter_open_image(&qual->filter, image);
}

/* Are these a column and a constant that is not NULL? */
static bool
read_arguments(const List *args, const Var **column, const Const **constant)
{
	if (list_length(args) != 2)
		return false;
	*column = linitial(args);
	*constant = lsecond(args);
	if (IsA(*column, RelabelType))
		*column = (const Var *) ((const RelabelType *) *column)->arg;
	return IsA(*column, Var) && (*column)->varattno > 0 && IsA(*constant, Const) &&
		   !(*constant)->constisnull;
}

static void
add_operator(List **page_quals, TupleDesc desc, const OpExpr *clause)
{
	const Var *column;
	const Const *constant;

	if (read_arguments(clause->args, &column, &constant) &&
		!(IsA(linitial(clause->args), Var) &&
		  add_comparison(page_quals, desc, column, clause->opno, constant)))
		add_equality(page_quals, desc, column, clause->opno, clause->inputcollid,
					 &constant->constvalue, &constant->constisnull, 1);
}

static void
add_list(List **page_quals, TupleDesc desc, const ScalarArrayOpExpr *clause)
{
	const Var *column;
	const Const *constant;
	const TypeCacheEntry *type;
	ArrayType *array;
	Datum *values;
	bool *nulls;
	int nvalues;

	if (!clause->useOr || !read_arguments(clause->args, &column, &constant))
		return;
	array = DatumGetArrayTypeP(constant->constvalue);
	if (ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) >
		constant_limits.max_bloom_entries)
		return;

	type = lookup_type_cache(ARR_ELEMTYPE(array), 0);
	deconstruct_array(array, type->type_id, type->typlen, type->typbyval, type->typalign,
					  &values, &nulls, &nvalues);
	add_equality(page_quals, desc, column, clause->opno, clause->inputcollid, values,
				 nulls, nvalues);
	pfree(values);
	pfree(nulls);
}

/* Returns an RfProbe for each qual that can be tested in the page. */
List *
rf_find_page_quals(const List *quals, TupleDesc desc)
{
	List *page_quals = NIL;
	ListCell *cell;

	foreach(cell, quals)
		if (IsA(lfirst(cell), OpExpr))
			add_operator(&page_quals, desc, lfirst(cell));
		else if (IsA(lfirst(cell), ScalarArrayOpExpr))
			add_list(&page_quals, desc, lfirst(cell));
	return page_quals;
}

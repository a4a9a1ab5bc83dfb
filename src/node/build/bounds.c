/*
 * bounds.c
 *	  Reading from a row the range of keys that it can join.
 *
 * The join might never have evaluated a bound for the row.  So one that could fail, such
 * as "ends_at + interval '1 day'", is evaluated only where it is known not to, and
 * elsewhere bounds nothing.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/rangetypes.h"

#include "batch/magnitude.h"
#include "batch/monotonic.h"
#include "node/build/bounds.h"

typedef struct Bound
{
	RfBoundSpec spec;
	Oid type;
	ExprState *expr;
	TypeCacheEntry *range_type; /* for RF_WITHIN */

	/* One of these, if the expression could fail */
	const Expr *arithmetic;
	RfMonotonic *function;
} Bound;

struct RfBoundReader
{
	ExprContext *econtext;
	RfKeyType key;
	int count;
	Bound bounds[RF_MAX_COLUMNS];
};

/* For a spec that has a bounded type.  Its expressions run in the given context. */
RfBoundReader *
rf_bound_reader_create(const RfBuildSpec *spec, ExprContext *econtext)
{
	RfBoundReader *reader = palloc0(sizeof(RfBoundReader));

	reader->econtext = econtext;
	(void) rf_ordered_key_type(spec->bounded_type, &reader->key);
	for (int i = 0; i < spec->ncolumns; i++)
	{
		const RfColumn *column = &spec->columns[i];
		Bound bound = {spec->bounds[i], column->key.type,
					   ExecInitExpr(column->expr, NULL)};

		if (bound.spec.strategy == RF_WITHIN)
			bound.range_type = lookup_type_cache(bound.type, TYPECACHE_RANGE_INFO);
		if (bound.spec.can_fail && rf_is_moderate(column->expr, NULL))
			bound.arithmetic = column->expr;
		else if (bound.spec.can_fail)
			bound.function = palloc(sizeof(RfMonotonic));
		if (bound.function == NULL ||
			rf_recognize_monotonic(column->expr, bound.function))
			reader->bounds[reader->count++] = bound;
	}
	return reader;
}

/* The codes of the keys for which "key <strategy> value" may be true. */
RfCodeRange
rf_codes_that_compare(const RfKeyType *key, StrategyNumber strategy, Oid type,
					  Datum value)
{
	RfRank rank =
		rf_rank_value(rf_encoding_ordering(key->encoding), key->type, type, value);

	if (rank.is_exact && strategy == BTLessStrategyNumber && rank.low > PG_INT64_MIN)
		rank.high = rank.low - 1;
	if (rank.is_exact && strategy == BTGreaterStrategyNumber && rank.high < PG_INT64_MAX)
		rank.low = rank.high + 1;
	return (RfCodeRange){strategy < BTEqualStrategyNumber ? PG_INT64_MIN : rank.low,
						 strategy > BTEqualStrategyNumber ? PG_INT64_MAX : rank.high};
}

static RfCodeRange
within(const RfKeyType *key, TypeCacheEntry *type, Datum value)
{
	RfCodeRange range = RF_ALL_CODES;
	RangeBound lower;
	RangeBound upper;
	bool is_empty;

	range_deserialize(type, DatumGetRangeTypeP(value), &lower, &upper, &is_empty);
	if (is_empty)
		return RF_NO_CODES;
	if (!lower.infinite)
		range.min = rf_codes_that_compare(key,
										  lower.inclusive ? BTGreaterEqualStrategyNumber :
															BTGreaterStrategyNumber,
										  key->type, lower.val)
						.min;
	if (!upper.infinite)
		range.max = rf_codes_that_compare(key,
										  upper.inclusive ? BTLessEqualStrategyNumber :
															BTLessStrategyNumber,
										  key->type, upper.val)
						.max;
	return range;
}

static bool
is_safe(const RfMonotonic *function, TupleTableSlot *slot)
{
	bool isnull;
	Datum value = slot_getattr(slot, function->column->varattno, &isnull);
	int64 code =
		isnull ? 0 : rf_encode(&(RfEncoder){function->column_type.encoding}, value);

	return isnull || (code >= function->safe.min && code <= function->safe.max);
}

static RfCodeRange
read_bound(const RfBoundReader *reader, const Bound *bound, TupleTableSlot *slot)
{
	bool isnull;
	Datum value;

	if ((bound->function != NULL && !is_safe(bound->function, slot)) ||
		(bound->arithmetic != NULL && !rf_is_moderate(bound->arithmetic, slot)))
		return RF_ALL_CODES;
	value = ExecEvalExpr(bound->expr, reader->econtext, &isnull);
	if (isnull)
		return bound->spec.is_open_if_null ? RF_ALL_CODES : RF_NO_CODES;
	if (bound->range_type != NULL)
		return within(&reader->key, bound->range_type, value);
	return rf_codes_that_compare(&reader->key, bound->spec.strategy, bound->type, value);
}

/* The codes of the keys that may join a row.  The caller resets the ExprContext. */
RfCodeRange
rf_read_bounds(const RfBoundReader *reader, TupleTableSlot *slot)
{
	MemoryContext old = MemoryContextSwitchTo(reader->econtext->ecxt_per_tuple_memory);
	RfCodeRange range = rf_encoding_range(reader->key.encoding);

	reader->econtext->ecxt_outertuple = slot;
	for (int i = 0; i < reader->count; i++)
		range = rf_range_intersect(range, read_bound(reader, &reader->bounds[i], slot));
	MemoryContextSwitchTo(old);
	return range;
}

/*
 * filter_test.c
 *	  SQL access to src/filter, without a plan around it.
 *
 * filter_test--1.0.sql describes the functions.  The properties that they must have are
 * in test/test_filters.py.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/int.h"
#include "common/pg_prng.h"
#include "funcapi.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/typcache.h"

#include "allocator.h"
#include "base/compat.h"
#include "batch/kernels.h"
#include "filter/bloom.h"
#include "filter/collector.h"
#include "filter/exact.h"
#include "filter/keylist.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(make_filter);
PG_FUNCTION_INFO_V1(count_passing);
PG_FUNCTION_INFO_V1(count_in_ranges);
PG_FUNCTION_INFO_V1(kernels_agree);
PG_FUNCTION_INFO_V1(codes_in_range);
PG_FUNCTION_INFO_V1(codes_in_bitmap);
PG_FUNCTION_INFO_V1(distances_in_bitmap);
PG_FUNCTION_INFO_V1(widen);
PG_FUNCTION_INFO_V1(count_overlapping);
PG_FUNCTION_INFO_V1(list_keys);
PG_FUNCTION_INFO_V1(fuzz_image);

/* Odd, so that batches line up with no buffer's size. */
#define BATCH 251

#define HEADER_SIZE 32

typedef struct Codes
{
	const int64 *values;
	int count;
} Codes;

static Codes
codes_of(ArrayType *array)
{
	if (ARR_HASNULL(array))
		elog(ERROR, "a code cannot be NULL");
	return (Codes){(const int64 *) ARR_DATA_PTR(array),
				   ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array))};
}

/* Where a part begins.  Parts grow, so that they end up in different forms. */
static int
part_start(int count, int part, int nparts)
{
	return (int) ((int64) count * part * part / nparts / nparts);
}

static Datum
make_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls)
{
	TupleDesc description;

	(void) get_call_result_type(fcinfo, NULL, &description);
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(description), values, nulls));
}

static RfCollector *
collect_part(const RfCollectorLimits *limits, Codes codes, int part, int nparts)
{
	RfCollector *collector = rf_collector_create(limits);
	int end = part_start(codes.count, part + 1, nparts);

	for (int i = part_start(codes.count, part, nparts); i < end; i += BATCH)
		rf_collector_add(collector, codes.values + i, Min(BATCH, end - i));
	return collector;
}

/* The parts stand for other processes, so each is freed before the next is made. */
static RfCollector *
merge_parts(const RfCollectorLimits *limits, Codes codes, int nparts)
{
	void **exported = palloc(sizeof(void *) * nparts);
	RfCollector *collector;
	RfFilterSummary unused;

	for (int part = 0; part < nparts; part++)
	{
		collector = collect_part(limits, codes, part, nparts);
		exported[part] = palloc(rf_collector_export_size(collector));
		rf_collector_export(collector, exported[part]);
		metered_free(rf_collector_finish(collector, &unused));
	}

	/* Neither the smallest part nor the largest comes first. */
	collector = rf_collector_create(limits);
	for (int part = 0; part < nparts; part++)
		rf_collector_import(collector, exported[(part + nparts / 2) % nparts]);
	return collector;
}

Datum
make_filter(PG_FUNCTION_ARGS)
{
	Codes codes = codes_of(PG_GETARG_ARRAYTYPE_P(0));
	RfCollectorLimits limits = {.memory = PG_GETARG_INT32(1),
								.min_bloom_entries = 1000,
								.max_bloom_entries = 1e8,
								.bloom_factor = 1};
	int nparts = PG_GETARG_INT32(2);
	RfCollector *collector;
	RfFilterSummary summary;
	Datum values[5];
	bool nulls[lengthof(values)] = {0};

	meter_start(PG_GETARG_INT32(3));
	collector = nparts == 1 ? collect_part(&limits, codes, 0, 1) :
							  merge_parts(&limits, codes, nparts);
	values[0] = PointerGetDatum(rf_collector_finish(collector, &summary));
	values[1] = CStringGetTextDatum(rf_filter_kind_name(summary.kind));
	values[2] = BoolGetDatum(summary.degraded != RF_NOT_DEGRADED);
	values[3] = Float8GetDatum(summary.keys);
	values[4] = Int64GetDatum((int64) meter_peak());
	return make_row(fcinfo, values, nulls);
}

static void
number_rows(uint16 *rows)
{
	for (int i = 0; i < BATCH; i++)
		rows[i] = i;
}

/* Tests one batch both at once and code by code, which must keep the same rows. */
static int
count_batch(const RfFilter *filter, const int64 *codes, int ncodes)
{
	int64 scratch[BATCH];
	uint16 rows[BATCH];
	int kept;
	int next = 0;

	number_rows(rows);
	memcpy(scratch, codes, sizeof(int64) * ncodes);
	kept = rf_filter_select(filter, scratch, rows, ncodes, rf_idle_pacer(rows));
	for (int i = 0; i < ncodes; i++)
	{
		bool selected = next < kept && rows[next] == i;

		if (selected != rf_filter_contains(filter, codes[i]))
			elog(ERROR, "a batch differs from a single test of " INT64_FORMAT, codes[i]);
		next += selected;
	}
	return kept;
}

Datum
count_passing(PG_FUNCTION_ARGS)
{
	Codes codes = codes_of(PG_GETARG_ARRAYTYPE_P(1));
	RfFilter filter;
	int count = 0;

	rf_filter_open_image(&filter, PG_GETARG_BYTEA_PP(0));
	for (int i = 0; i < codes.count; i += BATCH)
		count += count_batch(&filter, codes.values + i, Min(BATCH, codes.count - i));
	PG_RETURN_INT32(count);
}

Datum
count_in_ranges(PG_FUNCTION_ARGS)
{
	Codes starts = codes_of(PG_GETARG_ARRAYTYPE_P(0));
	int64 length = PG_GETARG_INT64(1);
	Codes codes = codes_of(PG_GETARG_ARRAYTYPE_P(3));
	RfRangeSet *set = rf_range_set_create(PG_GETARG_INT32(2));
	RfFilter filter;
	int count = 0;

	meter_start(PG_INT32_MAX);
	for (int i = 0; i < starts.count; i++)
		rf_range_set_add(
			set, (RfCodeRange){starts.values[i],
							   Min(starts.values[i], PG_INT64_MAX - length) + length});
	rf_range_set_finish(set);
	if (set->count > set->limit)
		elog(ERROR, "%d ranges are over the limit", set->count);

	rf_filter_open_local_image(&filter, rf_filter_of_ranges(set, &filter));
	for (int i = 0; i < codes.count; i += BATCH)
		count += count_batch(&filter, codes.values + i, Min(BATCH, codes.count - i));
	PG_RETURN_INT32(count);
}

Datum
kernels_agree(PG_FUNCTION_ARGS)
{
	const RfBloomKernels *portable = &rf_bloom_portable;
	const RfBloomKernels *fast = rf_bloom_kernels();
	Codes codes = codes_of(PG_GETARG_ARRAYTYPE_P(0));
	Codes probes = codes_of(PG_GETARG_ARRAYTYPE_P(1));
	uint32 nblocks = PG_GETARG_INT32(2);
	Size size = (Size) nblocks * RF_BLOOM_BLOCK_SIZE;
	uint8 *expected = palloc0(size);
	uint8 *actual = (uint8 *) palloc0(size + 1) + 1; /* an image may lie anywhere */

	if (fast == portable)
		PG_RETURN_NULL();
	if (portable->add(expected, nblocks, codes.values, codes.count) !=
			fast->add(actual, nblocks, codes.values, codes.count) ||
		memcmp(expected, actual, size) != 0)
		PG_RETURN_BOOL(false);

	for (int i = 0; i < probes.count; i += BATCH)
	{
		int nrows = Min(BATCH, probes.count - i);
		uint16 rows[2][BATCH];
		int64 copies[2][BATCH];
		int kept;

		for (int k = 0; k < 2; k++)
		{
			number_rows(rows[k]);
			memcpy(copies[k], probes.values + i, sizeof(int64) * nrows);
		}
		kept = portable->select(expected, nblocks, copies[0], rows[0], nrows,
								rf_idle_pacer(copies));
		if (kept != fast->select(actual, nblocks, copies[1], rows[1], nrows,
								 rf_idle_pacer(copies)) ||
			memcmp(copies[0], copies[1], sizeof(int64) * kept) != 0 ||
			memcmp(rows[0], rows[1], sizeof(uint16) * kept) != 0)
			PG_RETURN_BOOL(false);
	}
	PG_RETURN_BOOL(true);
}

Datum
codes_in_range(PG_FUNCTION_ARGS)
{
	const RfKernels *kernels = PG_GETARG_BOOL(3) ? &rf_portable_kernels : rf_kernels();
	Codes codes = codes_of(PG_GETARG_ARRAYTYPE_P(0));
	ArrayBuildState *result = initArrayResult(INT8OID, CurrentMemoryContext, false);
	RfMask mask = {0};
	int i;

	if (codes.count > RF_BATCH_ROWS)
		elog(ERROR, "more codes than a batch has rows");
	kernels->add_range(codes.values, codes.count, PG_GETARG_INT64(1), PG_GETARG_INT64(2),
					   &mask);
	rf_foreach_in_mask(i, &mask, RF_BATCH_ROWS)
		accumArrayResult(result, Int64GetDatum(i < codes.count ? codes.values[i] : 0),
						 false, INT8OID, CurrentMemoryContext);
	return makeArrayResult(result, CurrentMemoryContext);
}

static Datum
array_of(const int64 *values, int count)
{
	ArrayBuildState *result = initArrayResult(INT8OID, CurrentMemoryContext, false);

	for (int i = 0; i < count; i++)
		accumArrayResult(result, Int64GetDatum(values[i]), false, INT8OID,
						 CurrentMemoryContext);
	return makeArrayResult(result, CurrentMemoryContext);
}

Datum
codes_in_bitmap(PG_FUNCTION_ARGS)
{
	Codes codes = codes_of(PG_GETARG_ARRAYTYPE_P(0));
	const bytea *bits = PG_GETARG_BYTEA_PP(1);
	RfBitmap bitmap = {(const uint8 *) VARDATA_ANY(bits), PG_GETARG_INT64(2),
					   PG_GETARG_UINT32(3)};
	uint16 *rows = palloc(sizeof(uint16) * codes.count);
	int64 *passing = palloc(sizeof(int64) * codes.count);
	int kept;

	if (codes.count > RF_BATCH_ROWS || bitmap.span / 8 >= VARSIZE_ANY_EXHDR(bits))
		elog(ERROR, "too many codes, or too few bits");

	/* A row's number is not its place. */
	for (int i = 0; i < codes.count; i++)
		rows[i] = PG_UINT16_MAX - i;
	kept = (PG_GETARG_BOOL(4) ? rf_exact_select_portable : rf_exact_select)(
		bitmap, codes.values, rows, codes.count, rf_idle_pacer(rows));
	for (int i = 0; i < kept; i++)
		passing[i] = codes.values[PG_UINT16_MAX - rows[i]];
	return array_of(passing, kept);
}

Datum
distances_in_bitmap(PG_FUNCTION_ARGS)
{
	const bytea *distances = PG_GETARG_BYTEA_P_COPY(0);
	RfNarrowCodes codes = {VARDATA(distances), PG_GETARG_INT32(1), PG_GETARG_INT64(2)};
	const bytea *bits = PG_GETARG_BYTEA_PP(3);
	RfBitmap bitmap = {(const uint8 *) VARDATA_ANY(bits), PG_GETARG_INT64(4),
					   PG_GETARG_UINT32(5)};
	int count = (int) VARSIZE_ANY_EXHDR(distances) / codes.width;
	uint16 *rows = palloc(sizeof(uint16) * count);
	int64 *passing = palloc(sizeof(int64) * count);

	for (int i = 0; i < count; i++)
		rows[i] = i;
	count = rf_exact_select_narrow(bitmap, codes, rows, count);
	for (int i = 0; i < count; i++)
		passing[i] = rows[i];
	return array_of(passing, count);
}

Datum
widen(PG_FUNCTION_ARGS)
{
	const RfKernels *kernels = PG_GETARG_BOOL(3) ? &rf_portable_kernels : rf_kernels();
	Codes codes = codes_of(PG_GETARG_ARRAYTYPE_P(0));
	int width = PG_GETARG_INT32(1);
	int64 *sums = palloc(sizeof(int64) * (codes.count + 1));

	/* A batch begins at any row of a range. */
	void *integers = (char *) palloc((Size) width * (codes.count + 1)) + width;

	for (int i = 0; i < codes.count; i++)
		if (width == sizeof(uint8))
			((uint8 *) integers)[i] = (uint8) codes.values[i];
		else if (width == sizeof(uint16))
			((uint16 *) integers)[i] = (uint16) codes.values[i];
		else if (width == sizeof(uint32))
			((uint32 *) integers)[i] = (uint32) codes.values[i];
		else
			((int64 *) integers)[i] = codes.values[i];

	sums[codes.count] = PG_INT32_MAX;
	kernels->widen(integers, width, PG_GETARG_INT64(2), codes.count, sums);
	if (sums[codes.count] != PG_INT32_MAX)
		elog(ERROR, "the kernel wrote past the last sum");
	return array_of(sums, codes.count);
}

Datum
count_overlapping(PG_FUNCTION_ARGS)
{
	Codes codes = codes_of(PG_GETARG_ARRAYTYPE_P(1));
	RfFilter filter;
	int count = 0;

	rf_filter_open_image(&filter, PG_GETARG_BYTEA_PP(0));
	for (int i = 0; i < codes.count; i++)
	{
		int64 min;
		int64 max;

		if (pg_sub_s64_overflow(codes.values[i], PG_GETARG_INT64(2), &min))
			min = PG_INT64_MIN;
		if (pg_add_s64_overflow(codes.values[i], PG_GETARG_INT64(3), &max))
			max = PG_INT64_MAX;
		count += rf_filter_overlaps(&filter, min, max);
	}
	PG_RETURN_INT32(count);
}

static bytea *
list_in_parts(const RfKeyListColumn *column, Size limit, const Datum *keys, int nkeys,
			  int nparts)
{
	RfKeyListBuilder *merged = rf_keylist_begin(column, 1, limit);

	for (int part = 0; part < nparts; part++)
	{
		RfKeyListBuilder *builder = rf_keylist_begin(column, 1, limit);
		int end = part_start(nkeys, part + 1, nparts);

		for (int i = part_start(nkeys, part, nparts); i < end; i++)
			rf_keylist_add(builder, &keys[i]);
		if (nparts == 1)
			return rf_keylist_finish(builder);
		rf_keylist_import(merged, rf_keylist_finish(builder));
	}
	return rf_keylist_finish(merged);
}

Datum
list_keys(PG_FUNCTION_ARGS)
{
	ArrayType *array = PG_GETARG_ARRAYTYPE_P(0);
	TypeCacheEntry *type = lookup_type_cache(ARR_ELEMTYPE(array), TYPECACHE_EQ_OPR);
	RfKeyType sides[2];
	RfKeyListColumn column;
	const bytea *image;
	const RfKeyList *list;
	Datum *keys;
	int nkeys;
	Datum values[2] = {0};
	bool nulls[lengthof(values)] = {true, true};

	if (!rf_key_types(type->eq_opr, PG_GET_COLLATION(), &sides[0], &sides[1]))
		elog(ERROR, "the type is not hashable");
	rf_keylist_describe(&column, &sides[0], type->type_id);
	deconstruct_array(array, type->type_id, type->typlen, type->typbyval, type->typalign,
					  &keys, NULL, &nkeys);

	meter_start(PG_GETARG_INT32(3));
	image = list_in_parts(&column, PG_GETARG_INT32(1), keys, nkeys, PG_GETARG_INT32(2));
	list = image != NULL ? rf_keylist_open(image) : NULL;
	if (list != NULL)
	{
		keys = rf_keylist_column(list, 0, &nkeys);
		values[0] = BoolGetDatum(list->complete);
		values[1] = PointerGetDatum(construct_array(
			keys, nkeys, type->type_id, type->typlen, type->typbyval, type->typalign));
		nulls[0] = nulls[1] = false;
	}
	return make_row(fcinfo, values, nulls);
}

/* Changes an image's length, or some bytes of its header, or both. */
static bytea *
mutate(const bytea *image, pg_prng_state *random)
{
	static const uint8 edges[] = {0, 1, 2, 3, 4, 0x20, 0x7f, 0x80, 0xff};
	Size original = VARSIZE_ANY_EXHDR(image);
	Size length = pg_prng_uint64_range(random, 0, 3) > 0 ?
					  original :
					  pg_prng_uint64_range(random, 0, original + 64);
	bytea *mutant = palloc0(VARHDRSZ + length);
	uint8 *bytes = (uint8 *) VARDATA(mutant);

	SET_VARSIZE(mutant, VARHDRSZ + length);
	memcpy(bytes, VARDATA_ANY(image), Min(length, original));
	for (uint64 n = pg_prng_uint64_range(random, 0, 3); n > 0 && length > 0; n--)
		bytes[pg_prng_uint64_range(random, 0, Min(length, HEADER_SIZE) - 1)] =
			pg_prng_bool(random) ?
				edges[pg_prng_uint64_range(random, 0, lengthof(edges) - 1)] :
				(uint8) pg_prng_uint32(random);
	return mutant;
}

/* Returns false if the image is refused with an error that is meant for users. */
static bool
try_open(RfFilter *filter, const bytea *image)
{
	MemoryContext context = CurrentMemoryContext;
	volatile bool opened = true;

	PG_TRY();
	{
		rf_filter_open_image(filter, image);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		if (geterrcode() != ERRCODE_INVALID_BINARY_REPRESENTATION &&
			geterrcode() != ERRCODE_FEATURE_NOT_SUPPORTED)
			PG_RE_THROW();
		FlushErrorState();
		opened = false;
	}
	PG_END_TRY();
	return opened;
}

/* A stray read seldom crashes, so work out whether there could be one. */
static bool
reads_stay_inside(const RfFilter *filter, const bytea *image)
{
	const uint8 *start = (const uint8 *) image;

	if (filter->data < start || filter->data + filter->size > start + VARSIZE(image))
		return false;
	switch (filter->kind)
	{
		case RF_FILTER_RANGES:
			return false;
		case RF_FILTER_EMPTY:
		case RF_FILTER_RANGE:
			return true;
		case RF_FILTER_EXACT:
			return rf_code_offset(filter->max, filter->min) / 8 < filter->size;
		case RF_FILTER_BLOOM:
			return filter->size >= RF_BLOOM_BLOCK_SIZE;
	}
	return false;
}

Datum
fuzz_image(PG_FUNCTION_ARGS)
{
	const bytea *image = PG_GETARG_BYTEA_PP(0);
	pg_prng_state random;
	int accepted = 0;

	pg_prng_seed(&random, PG_GETARG_INT32(1));
	for (int round = 0; round < PG_GETARG_INT32(2); round++)
	{
		bytea *mutant = mutate(image, &random);
		RfFilter filter;

		if (try_open(&filter, mutant))
		{
			int64 codes[] = {filter.min, filter.max, PG_INT64_MIN, PG_INT64_MAX,
							 pg_prng_int64(&random)};

			if (!reads_stay_inside(&filter, mutant))
				elog(ERROR, "round %d: an unsafe image was accepted", round);
			(void) count_batch(&filter, codes, lengthof(codes));
			accepted++;
		}
		pfree(mutant);
	}
	PG_RETURN_INT32(accepted);
}

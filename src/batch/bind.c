/*
 * bind.c
 *	  Turning a condition's leaf and the value of its argument into a test.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "batch/bind.h"

#define IN_DOUBT ((RfTest){.kind = RF_TEST_IN_DOUBT})
#define CONSTANT(answer) ((RfTest){.kind = RF_TEST_CONSTANT, .passes = (answer)})

/* The bytes of an argument or of one of its elements, which may be toasted. */
static RfBytes
argument_bytes(const RfCondition *leaf, Datum value)
{
	RfEncoding encoding = rf_raw_encoding(leaf->argument_type);

	if (rf_encoding_is_varlena(encoding))
		value = PointerGetDatum(PG_DETOAST_DATUM_PACKED(value));
	return rf_value_bytes(encoding, value);
}

static RfRank
argument_rank(const RfCondition *leaf, Datum value)
{
	return rf_rank_value(leaf->ordering, leaf->column_type, leaf->argument_type, value);
}

static RfTest
bind_equal_bytes(RfBytes bytes)
{
	RfTest test = {.kind = RF_TEST_SET, .set = rf_value_set_create(1)};

	rf_value_set_add_bytes(test.set, bytes);
	return test;
}

static RfTest
bind_comparison(const RfCondition *leaf, Datum value)
{
	RfLabelCache *labels;

	if (leaf->ordering != RF_ORDER_NONE)
		return (RfTest){.kind = RF_TEST_RANK, .rank = argument_rank(leaf, value)};
	if (leaf->strategy == BTEqualStrategyNumber)
		return bind_equal_bytes(argument_bytes(leaf, value));
	if (leaf->column_type != ANYENUMOID)
		return (RfTest){.kind = RF_TEST_BYTES, .bytes = argument_bytes(leaf, value)};

	/* The order of an enum's labels is in the catalogs, where the operator finds it. */
	labels = palloc0(sizeof(RfLabelCache));
	fmgr_info(get_opcode(leaf->opno), &labels->function);
	labels->argument = value;
	return (RfTest){.kind = RF_TEST_ENUM, .labels = labels};
}

/* Returns false if the set could not tell exactly which values equal this element. */
static bool
add_element(RfValueSet *set, const RfCondition *leaf, Datum element)
{
	RfRank rank;

	if (leaf->ordering == RF_ORDER_NONE)
	{
		rf_value_set_add_bytes(set, argument_bytes(leaf, element));
		return true;
	}
	rank = argument_rank(leaf, element);
	if (rank.low == rank.high)
		rf_value_set_add_code(set, rank.low);
	return rank.is_exact && rank.low >= rank.high;
}

static RfTest
bind_list(const RfCondition *leaf, ArrayType *array)
{
	int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	RfTest test = {.kind = RF_TEST_SET, .nelements = count};
	ArrayIterator iterator;
	Datum element;
	bool isnull;

	/* NOT IN holds for an empty list, even of a NULL, and never if a NULL is listed. */
	if (count == 0)
		return CONSTANT(leaf->is_negated);
	if (leaf->is_negated && array_contains_nulls(array))
		return CONSTANT(false);
	if ((double) count * RF_SET_MEMBER_SIZE > Min(work_mem * 1024.0, MaxAllocSize / 2.0))
		return IN_DOUBT;

	test.set = rf_value_set_create(count);
	iterator = array_create_iterator(array, 0, NULL);
	while (array_iterate(iterator, &element, &isnull))
		if (!isnull && !add_element(test.set, leaf, element))
			return (RfTest){.kind = RF_TEST_IN_DOUBT, .nelements = count};
	return test;
}

/*
 * In every server encoding, the bytes of a character that takes several are not ASCII,
 * and a string begins with some characters if it begins with their bytes.
 */
static RfTest
bind_pattern(char *pattern)
{
	const char *rest = pattern;
	Size length = 0;

	for (; *rest != '\0' && *rest != '%'; rest++)
	{
		if (*rest == '_' || (*rest == '\\' && *++rest == '\0'))
			return IN_DOUBT;
		pattern[length++] = *rest;
	}
	if (*rest == '\0')
		return bind_equal_bytes((RfBytes){pattern, length});
	if (rest[strspn(rest, "%")] != '\0')
		return IN_DOUBT;
	return (RfTest){.kind = RF_TEST_PREFIX, .bytes = {pattern, length}};
}

/*
 * Returns the test that a leaf amounts to when its argument has this value.  The test
 * refers to the value, and to what is allocated here in the current memory context.
 */
RfTest
rf_bind_test(const RfCondition *leaf, Datum value, bool isnull)
{
	/* Every operator that is recognized is strict. */
	if (isnull)
		return CONSTANT(false);

	switch (leaf->kind)
	{
		case RF_CONDITION_ARGUMENT:
			return CONSTANT(DatumGetBool(value));
		case RF_CONDITION_COMPARISON:
			return bind_comparison(leaf, value);
		case RF_CONDITION_IN:
			return bind_list(leaf, DatumGetArrayTypeP(value));
		case RF_CONDITION_LIKE:
			return bind_pattern(TextDatumGetCString(value));
		default:
			Assert(false);
			return IN_DOUBT;
	}
}

/*
 * keylist.c
 *	  The values of a join's keys, for looking them up in partitions, indexes and
 *	  other servers.
 *
 * Codes cannot be turned back into values, so a filter that is used on storage has a key
 * list beside it.  The list holds the distinct keys up to a limit in bytes, and past that
 * only each column's least and greatest value.
 *
 * Keys are kept flat, so that the list's image can be copied to other processes: a row is
 * its values in order, each a Datum or the detoasted bytes, padded to MAXALIGN.  Rows are
 * told apart by their bytes.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "lib/qunique.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/date.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/sortsupport.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "filter/hash.h"
#include "filter/keylist.h"

#define FIRST_SIZE 1024

/* Keeps offsets within 32 bits, and the image within what a bytea can hold. */
#define MAX_LIMIT ((Size) 256 * 1024 * 1024)

typedef struct Image
{
	int32 vl_len_;
	RfKeyList list; /* but for its values */
} Image;

#define IMAGE_ROWS(image) ((char *) (image) + MAXALIGN(sizeof(Image)))

struct RfKeyListBuilder
{
	RfKeyList list; /* but for its values */
	MemoryContext context;
	Size limit;

	/* While the list is complete */
	char *rows;
	Size size;
	Size used;
	uint32 *slots; /* an open hash table of offsets into rows, plus one */
	uint32 nslots;

	/* Afterwards */
	SortSupportData order[RF_MAX_COLUMNS];
	Datum bounds[2][RF_MAX_COLUMNS];
	bool unbounded; /* some keys are unknown */
};

/* Describes a key whose values have the given type. */
void
rf_keylist_describe(RfKeyListColumn *column, const RfKeyType *key, Oid type)
{
	bool polymorphic = get_typtype(key->type) == TYPTYPE_PSEUDO;
	TypeCacheEntry *entry = lookup_type_cache(
		polymorphic ? type : key->type, TYPECACHE_LT_OPR | TYPECACHE_BTREE_OPFAMILY);

	memset(column, 0, sizeof(*column));
	column->key = *key;
	column->typlen = entry->typlen;
	column->typbyval = entry->typbyval;
	if (OidIsValid(entry->lt_opr) && op_in_opfamily(key->eqop, entry->btree_opf))
		column->less_op = entry->lt_opr;
}

/*
 * Do the column's least and greatest value bound it in this order too?  Ask before
 * comparing them with a table's column, whose type need not be the list's: an oid key can
 * reach an integer column, where the greatest oid is negative.
 */
bool
rf_keylist_is_ordered_as(const RfKeyListColumn *column, Oid opfamily, Oid collation)
{
	return OidIsValid(column->less_op) &&
		   get_op_opfamily_strategy(column->less_op, opfamily) == BTLessStrategyNumber &&
		   (collation == column->key.collation || !OidIsValid(collation));
}

static void
prepare_order(const RfKeyListColumn *column, SortSupport order)
{
	memset(order, 0, sizeof(*order));
	order->ssup_cxt = CurrentMemoryContext;
	order->ssup_collation = column->key.collation;
	PrepareSortSupportFromOrderingOp(column->less_op, order);
}

/* An empty list.  Past the limit, in bytes, it keeps only the bounds. */
RfKeyListBuilder *
rf_keylist_begin(const RfKeyListColumn *columns, int ncolumns, Size limit)
{
	RfKeyListBuilder *builder = palloc0(sizeof(RfKeyListBuilder));

	builder->list.ncolumns = ncolumns;
	memcpy(builder->list.columns, columns, ncolumns * sizeof(RfKeyListColumn));
	builder->list.complete = true;
	builder->context = CurrentMemoryContext;
	builder->limit = Min(limit, MAX_LIMIT);
	return builder;
}

static Size
value_size(const RfKeyListColumn *column, Datum value)
{
	if (column->typbyval)
		return MAXALIGN(sizeof(Datum));
	return MAXALIGN(datumGetSize(value, false, column->typlen));
}

static Size
row_size(const RfKeyList *list, const Datum *values)
{
	Size size = 0;

	for (int i = 0; i < list->ncolumns; i++)
		size += value_size(&list->columns[i], values[i]);
	return size;
}

static void
write_row(const RfKeyList *list, const Datum *values, char *row)
{
	for (int i = 0; i < list->ncolumns; i++)
	{
		const RfKeyListColumn *column = &list->columns[i];
		Size size = value_size(column, values[i]);

		memset(row + size - MAXIMUM_ALIGNOF, 0, MAXIMUM_ALIGNOF);
		if (column->typbyval)
			memcpy(row, &values[i], sizeof(Datum));
		else
			memcpy(row, DatumGetPointer(values[i]),
				   datumGetSize(values[i], false, column->typlen));
		row += size;
	}
}

/* Returns the row's size. */
static Size
read_row(const RfKeyList *list, const char *row, Datum *values)
{
	Size size = 0;

	for (int i = 0; i < list->ncolumns; i++)
	{
		if (list->columns[i].typbyval)
			memcpy(&values[i], row + size, sizeof(Datum));
		else
			values[i] = PointerGetDatum(row + size);
		size += value_size(&list->columns[i], values[i]);
	}
	return size;
}

/* The slot that holds this row, or the free one where it belongs. */
static uint32 *
find_slot(const RfKeyListBuilder *builder, const char *row, Size size)
{
	for (uint32 i = (uint32) XXH3_64bits(row, size);; i++)
	{
		uint32 *slot = &builder->slots[i & (builder->nslots - 1)];

		if (*slot == 0 || (*slot - 1 + size <= builder->used &&
						   memcmp(builder->rows + *slot - 1, row, size) == 0))
			return slot;
	}
}

static void
release(void *pointer)
{
	if (pointer != NULL)
		pfree(pointer);
}

/* Makes room for one more row.  Returns false if memory is short. */
static bool
make_room(RfKeyListBuilder *builder, Size size)
{
	if (builder->used + size > builder->size)
	{
		Size wanted = Max(Min(Max(builder->size * 2, FIRST_SIZE), builder->limit + size),
						  builder->used + size);
		char *rows =
			MemoryContextAllocExtended(builder->context, wanted, MCXT_ALLOC_NO_OOM);

		if (rows == NULL)
			return false;
		if (builder->used > 0)
			memcpy(rows, builder->rows, builder->used);
		release(builder->rows);
		builder->rows = rows;
		builder->size = wanted;
	}

	if ((uint64) builder->list.nrows * 3 >= (uint64) builder->nslots * 2)
	{
		Datum values[RF_MAX_COLUMNS];

		release(builder->slots);
		builder->nslots = Max(builder->nslots * 2, FIRST_SIZE / sizeof(uint32));
		builder->slots =
			MemoryContextAllocExtended(builder->context, builder->nslots * sizeof(uint32),
									   MCXT_ALLOC_ZERO | MCXT_ALLOC_NO_OOM);
		if (builder->slots == NULL)
			return false;
		for (Size offset = 0; offset < builder->used; offset += size)
		{
			size = read_row(&builder->list, builder->rows + offset, values);
			*find_slot(builder, builder->rows + offset, size) = offset + 1;
		}
	}
	return true;
}

static void
replace_bound(RfKeyListBuilder *builder, int which, int i, Datum value)
{
	const RfKeyListColumn *column = &builder->list.columns[i];
	Datum *bound = &builder->bounds[which][i];
	MemoryContext old = MemoryContextSwitchTo(builder->context);

	if (!column->typbyval)
		release(DatumGetPointer(*bound));
	*bound = datumCopy(value, column->typbyval, column->typlen);
	MemoryContextSwitchTo(old);
}

static void
widen_bounds(RfKeyListBuilder *builder, const Datum *values)
{
	for (int i = 0; i < builder->list.ncolumns; i++)
	{
		SortSupport order = &builder->order[i];

		if (builder->list.nrows == 0)
		{
			replace_bound(builder, 0, i, values[i]);
			replace_bound(builder, 1, i, values[i]);
		}
		else if (order->comparator == NULL)
			continue;
		else if (order->comparator(values[i], builder->bounds[0][i], order) < 0)
			replace_bound(builder, 0, i, values[i]);
		else if (order->comparator(values[i], builder->bounds[1][i], order) > 0)
			replace_bound(builder, 1, i, values[i]);
	}
	builder->list.nrows = 2;
}

/* Gives up the list for its bounds. */
static void
overflow(RfKeyListBuilder *builder)
{
	RfKeyList *list = &builder->list;
	MemoryContext old = MemoryContextSwitchTo(builder->context);
	Datum values[RF_MAX_COLUMNS] = {0};

	for (int i = 0; i < list->ncolumns; i++)
		if (OidIsValid(list->columns[i].less_op))
			prepare_order(&list->columns[i], &builder->order[i]);
	MemoryContextSwitchTo(old);

	list->complete = false;
	list->nrows = 0;
	for (Size offset = 0; offset < builder->used;)
	{
		CHECK_FOR_INTERRUPTS();
		offset += read_row(list, builder->rows + offset, values);
		widen_bounds(builder, values);
	}
	release(builder->rows);
	release(builder->slots);
	builder->rows = NULL;
	builder->slots = NULL;
	builder->used = 0;
}

/* Returns false if the row is new and there is no room for it. */
static bool
add_row(RfKeyListBuilder *builder, const Datum *values)
{
	Size size = row_size(&builder->list, values);
	char *row;
	uint32 *slot;

	if (size > builder->limit || !make_room(builder, size))
		return false;

	row = builder->rows + builder->used;
	write_row(&builder->list, values, row);
	slot = find_slot(builder, row, size);
	if (*slot != 0)
		return true;
	if (builder->used + size > builder->limit)
		return false;

	*slot = builder->used + 1;
	builder->used += size;
	builder->list.nrows++;
	return true;
}

/*
 * Adds a key, none of whose values is NULL, and returns whether the list is still
 * complete. Leaves garbage in the current context.
 */
bool
rf_keylist_add(RfKeyListBuilder *builder, const Datum *values)
{
	Datum plain[RF_MAX_COLUMNS] = {0};

	for (int i = 0; i < builder->list.ncolumns; i++)
		plain[i] = builder->list.columns[i].typlen == -1 ?
					   PointerGetDatum(PG_DETOAST_DATUM(values[i])) :
					   values[i];

	if (builder->list.complete && !add_row(builder, plain))
		overflow(builder);
	if (!builder->list.complete)
		widen_bounds(builder, plain);
	return builder->list.complete;
}

/* Adds what another process has listed; a NULL image stands for unknown keys. */
void
rf_keylist_import(RfKeyListBuilder *builder, const bytea *image)
{
	const RfKeyList *other = image ? &((const Image *) image)->list : NULL;
	Datum values[RF_MAX_COLUMNS];
	Size offset = 0;

	if (other == NULL)
	{
		builder->unbounded = true;
		return;
	}
	if (!other->complete && builder->list.complete)
		overflow(builder);
	for (int i = 0; i < other->nrows; i++)
	{
		offset += read_row(other, IMAGE_ROWS(image) + offset, values);
		(void) rf_keylist_add(builder, values);
	}
}

static Image *
allocate_image(const RfKeyList *list, Size size)
{
	Size length = MAXALIGN(sizeof(Image)) + size;
	Image *image = AllocSizeIsValid(length) ?
					   palloc_extended(length, MCXT_ALLOC_ZERO | MCXT_ALLOC_NO_OOM) :
					   NULL;

	if (image != NULL)
	{
		SET_VARSIZE(image, length);
		image->list = *list;
	}
	return image;
}

static bytea *
make_image(const RfKeyListBuilder *builder)
{
	const RfKeyList *list = &builder->list;
	Size first = list->complete ? builder->used : row_size(list, builder->bounds[0]);
	Size second = list->complete ? 0 : row_size(list, builder->bounds[1]);
	Image *image = builder->unbounded ? NULL : allocate_image(list, first + second);

	if (image == NULL)
		return NULL;
	if (!list->complete)
	{
		write_row(list, builder->bounds[0], IMAGE_ROWS(image));
		write_row(list, builder->bounds[1], IMAGE_ROWS(image) + first);
	}
	else if (first > 0)
		memcpy(IMAGE_ROWS(image), builder->rows, first);
	return (bytea *) image;
}

/*
 * Returns the list's image, or NULL if the keys are unknown or memory is short.  Frees
 * the bulk of the builder; the rest goes with its memory context.
 */
bytea *
rf_keylist_finish(RfKeyListBuilder *builder)
{
	bytea *image;

	release(builder->slots);
	image = make_image(builder);
	release(builder->rows);
	pfree(builder);
	return image;
}

/*
 * The value at an end of a range of a signed column's codes.  One that lies between the
 * finite values and an infinity stands for that.
 */
Datum
rf_keylist_bound(const RfKeyListColumn *column, int64 code)
{
	const RfKeyType *key = &column->key;
	Datum value;

	if (key->type == DATEOID && !IS_VALID_DATE(code))
		code = code < 0 ? DATEVAL_NOBEGIN : DATEVAL_NOEND;
	else if (key->type != DATEOID && !rf_type_is_integer(key->type) &&
			 !IS_VALID_TIMESTAMP(code))
		code = code < 0 ? DT_NOBEGIN : DT_NOEND;
	(void) rf_decode_integer(key->encoding, code, &value);
	return value;
}

/*
 * The image of a list with a pair of rows for each range of a set, or NULL if memory is
 * short.  The column's type must be signed, and wide enough for the codes.
 */
bytea *
rf_keylist_of_ranges(const RfKeyListColumn *column, const RfRangeSet *set)
{
	RfKeyList list = {
		.ncolumns = 1, .columns = {*column}, .has_ranges = true, .nrows = 2 * set->count};
	Size size = MAXALIGN(sizeof(int64));
	Image *image = allocate_image(&list, size * list.nrows);

	Assert(rf_type_is_signed(column->key.type));
	for (int i = 0; image != NULL && i < list.nrows; i++)
	{
		RfCodeRange range = set->ranges[i / 2];
		Datum value = rf_keylist_bound(column, i % 2 == 0 ? range.min : range.max);

		size = row_size(&list, &value);
		write_row(&list, &value, IMAGE_ROWS(image) + size * i);
	}
	return (bytea *) image;
}

/* The result points into the image.  It is NULL if memory is short. */
RfKeyList *
rf_keylist_open(const bytea *image)
{
	RfKeyList *list = palloc(sizeof(RfKeyList));
	Size offset = 0;

	*list = ((const Image *) image)->list;
	list->values =
		palloc_extended(sizeof(Datum) * list->nrows * list->ncolumns, MCXT_ALLOC_NO_OOM);
	if (list->values == NULL)
		return NULL;
	for (Size i = 0; i < (Size) list->nrows; i++)
		offset +=
			read_row(list, IMAGE_ROWS(image) + offset, &list->values[i * list->ncolumns]);
	return list;
}

static int
compare_values(const void *a, const void *b, void *order)
{
	CHECK_FOR_INTERRUPTS();
	return ApplySortComparator(*(const Datum *) a, false, *(const Datum *) b, false,
							   order);
}

/* The least and greatest value of a column that has an order.  There must be a row. */
void
rf_keylist_bounds(const RfKeyList *list, int column, Datum *min, Datum *max)
{
	SortSupportData order;

	Assert(list->nrows > 0);
	prepare_order(&list->columns[column], &order);
	*min = *max = list->values[column];
	for (Size i = 1; i < (Size) list->nrows; i++)
	{
		const Datum *value = &list->values[i * list->ncolumns + column];

		if (compare_values(value, min, &order) < 0)
			*min = *value;
		else if (compare_values(value, max, &order) > 0)
			*max = *value;
	}
}

/* One column's values: ascending and distinct, if the column has an order. */
Datum *
rf_keylist_column(const RfKeyList *list, int column, int *nvalues)
{
	Datum *values = palloc(sizeof(Datum) * list->nrows);
	SortSupportData order;

	*nvalues = list->nrows;
	for (Size i = 0; i < (Size) list->nrows; i++)
		values[i] = list->values[i * list->ncolumns + column];

	if (OidIsValid(list->columns[column].less_op))
	{
		prepare_order(&list->columns[column], &order);
		qsort_arg(values, *nvalues, sizeof(Datum), compare_values, &order);
		*nvalues =
			(int) qunique_arg(values, *nvalues, sizeof(Datum), compare_values, &order);
	}
	return values;
}

/*
 * heap_deform.c
 *	  Reading one column of many tuples, straight from a heap page.
 *
 * This does the work of heap_getattr() for a page at a time, with what depends on the
 * column alone worked out beforehand.  It is the hottest code in the extension.
 *
 * Left alone, it would spend most of its time waiting for memory.  A table that was read
 * in order lies in evenly spaced buffers, so the next page can be guessed and prefetched
 * while this one is read.  That has to be done a few lines per tuple, and into the
 * second-level cache: otherwise the processor drops most of the requests.  A wrong guess
 * costs only bandwidth.
 */
#include "postgres.h"

#include "access/tupmacs.h"

#include "base/compat.h"
#include "source/heap_deform.h"

#ifdef __GNUC__
#define prefetch(address) __builtin_prefetch((const void *) (address), 0, 2)
#else
#define prefetch(address) ((void) 0)
#endif

#define CACHE_LINE 64

/* With fewer tuples, most of a page is never looked at. */
#define FEWEST_TO_PREFETCH_PAGE 16

/* Spreads the prefetches of one page over the tuples of another. */
typedef struct Pacer
{
	uintptr_t next;
	uintptr_t stride;
	int pairs; /* of prefetches per tuple */
} Pacer;

/*
 * Tuples in which the value has to be searched for.  They all skip one attribute, and
 * then the next, without a branch on the data, so that the processor can overlap their
 * work.
 */
typedef struct Walk
{
	int count;
	uint16 rows[MaxHeapTuplesPerPage];
	uint32 positions[MaxHeapTuplesPerPage]; /* in the page */
	const bits8 *bitmaps[MaxHeapTuplesPerPage];
} Walk;

void
rf_page_column_init(RfPageColumn *column, TupleDesc desc, AttrNumber attno,
					const RfKeyType *key)
{
	column->index = attno - 1;
	column->by_value = TupleDescAttr(desc, column->index)->attbyval;
	column->skips_long = column->skips_toasted = false;
	rf_encoder_init(&column->encoder, key);
	column->missing = getmissingattr(desc, attno, &column->missing_is_null);
	column->all_nulls = palloc0(BITMAPLEN(attno));
	column->no_nulls = memset(palloc(BITMAPLEN(attno)), 0xFF, BITMAPLEN(attno));

	column->attributes = palloc(sizeof(RfAttribute) * attno);
	column->nfixed = 0;
	column->fixed_end = 0;
	for (int i = 0; i <= column->index; i++)
	{
		RfAttribute *attribute = &column->attributes[i];

		attribute->length = TupleDescAttr(desc, i)->attlen;
		attribute->alignment =
			(int16) att_align_nominal(1, TupleDescAttr(desc, i)->attalign);
		if (i < column->index && i == column->nfixed && attribute->length > 0)
		{
			column->fixed_end =
				TYPEALIGN(attribute->alignment, column->fixed_end) + attribute->length;
			column->nfixed++;
		}
	}

	column->fixed_offset =
		TYPEALIGN(column->attributes[column->index].alignment, column->fixed_end);
	column->fewest_attributes =
		column->nfixed == column->index && column->attributes[column->index].length > 0 ?
			attno :
			MaxTupleAttributeNumber + 1;
}

/* Moves on to these tuples of another page. */
void
rf_page_turn(RfPageRows *rows, Page page, const OffsetNumber *offsets, int count)
{
	uintptr_t step = (uintptr_t) page - (uintptr_t) rows->page;
	bool in_step = step == rows->step && count >= FEWEST_TO_PREFETCH_PAGE;

	memcpy(rows->offsets, offsets, sizeof(OffsetNumber) * count);
	rows->count = count;
	rows->page = page;
	rows->step = step;
	rows->ahead = in_step ? (uintptr_t) page + step : 0;
	for (int i = 0; i < count && !in_step; i++)
		prefetch(&rf_page_tuple(page, offsets[i])->t_hoff);
}

static pg_attribute_always_inline int64
encode_value(RfPageRows *rows, const RfPageColumn *column, RfEncoding encoding,
			 const char *value)
{
	int16 length = column->attributes[column->index].length;

	switch (encoding)
	{
		case RF_ENCODE_INT32:
			return *(const int32 *) value;
		case RF_ENCODE_INT64:
			return *(const int64 *) value;
		default:
			if (column->skips_long &&
				(!VARATT_IS_SHORT(value) || VARATT_IS_EXTERNAL(value)))
				return column->long_code;
			if (column->skips_toasted && length == -1 && rf_is_toasted(value))
			{
				rows->met_toasted = true;
				return 0;
			}
			return rf_encode(&column->encoder,
							 fetch_att(value, column->by_value, length));
	}
}

/* Takes on the prefetching of the next page, unless that is done. */
static inline Pacer
begin_pacing(RfPageRows *rows)
{
	Pacer pacer = {.next = rows->ahead};

	if (rows->ahead != 0)
	{
		pacer.pairs = (BLCKSZ / CACHE_LINE / 2 + rows->count - 1) / rows->count;
		pacer.stride = BLCKSZ / (2 * pacer.pairs * rows->count) + 1;
	}
	rows->ahead = 0;
	return pacer;
}

static inline void
prefetch_pair(Pacer *pacer)
{
	prefetch(pacer->next);
	prefetch(pacer->next + pacer->stride);
	pacer->next += 2 * pacer->stride;
}

/* Prefetches one tuple's share.  For narrow tuples, the loop itself would show. */
static pg_attribute_always_inline void
keep_pace(Pacer *pacer)
{
	if (likely(pacer->pairs == 1))
		prefetch_pair(pacer);
	else
		for (int i = 0; i < pacer->pairs; i++)
			prefetch_pair(pacer);
}

/* Is the value at its fixed offset in this tuple? */
static inline bool
is_regular(const HeapTupleHeaderData *tuple, int fewest_attributes)
{
	return HeapTupleHeaderGetNatts(tuple) >= fewest_attributes &&
		   !(tuple->t_infomask & HEAP_HASNULL);
}

/*
 * The commonest first look at a page, in one loop: what is done between two prefetches
 * is nearly free.  Returns false if it has kept tuples that it could not test.
 */
static pg_attribute_always_inline bool
sift_regular(RfPageRows *rows, const RfPageColumn *column, RfEncoding encoding,
			 RfFilter exact)
{
	Pacer pacer = begin_pacing(rows);
	uint32 fixed_offset = column->fixed_offset;
	int fewest_attributes = column->fewest_attributes;
	Page page = rows->page;
	OffsetNumber *kept = rows->offsets;
	bool tested_all = true;

	for (const OffsetNumber *offset = kept, *end = kept + rows->count; offset < end;
		 offset++)
	{
		const HeapTupleHeaderData *tuple = rf_page_tuple(page, *offset);

		keep_pace(&pacer);
		*kept = *offset;
		if (likely(is_regular(tuple, fewest_attributes)))
			kept +=
				rf_exact_contains(&exact, encode_value(rows, column, encoding,
													   (const char *) tuple +
														   tuple->t_hoff + fixed_offset));
		else
		{
			kept++;
			tested_all = false;
		}
	}
	rows->count = (int) (kept - rows->offsets);
	return tested_all;
}

/* Returns whether the filter has been applied in full. */
static pg_noinline bool
sift(RfPageRows *rows, const RfPageColumn *column, const RfFilter *filter)
{
	if (filter->kind != RF_FILTER_EXACT || rows->ahead == 0 ||
		column->fewest_attributes > MaxTupleAttributeNumber)
		return false;
	if (column->encoder.encoding == RF_ENCODE_INT32)
		return sift_regular(rows, column, RF_ENCODE_INT32, *filter);
	return column->encoder.encoding == RF_ENCODE_INT64 &&
		   sift_regular(rows, column, RF_ENCODE_INT64, *filter);
}

/* Reads the regular tuples, and lists the others in the walk. */
static pg_attribute_always_inline void
read_regular(RfPageRows *rows, const RfPageColumn *column, RfEncoding encoding,
			 int64 *codes, Walk *walk)
{
	Pacer pacer = begin_pacing(rows);
	uint32 fixed_offset = column->fixed_offset;
	int fewest_attributes = column->fewest_attributes;
	Page page = rows->page;
	int nothers = 0;

	for (int i = 0, count = rows->count; i < count; i++)
	{
		const HeapTupleHeaderData *tuple = rf_page_tuple(page, rows->offsets[i]);

		keep_pace(&pacer);
		if (likely(is_regular(tuple, fewest_attributes)))
			codes[i] = encode_value(rows, column, encoding,
									(const char *) tuple + tuple->t_hoff + fixed_offset);
		else
			walk->rows[nothers++] = i;
	}
	walk->count = nothers;
}

/* Returns the first attribute that is yet to be skipped. */
static int
begin_walk(const RfPageRows *rows, const RfPageColumn *column, Walk *walk)
{
	bool has_nulls = false;

	for (int i = 0; i < walk->count; i++)
	{
		const HeapTupleHeaderData *tuple =
			rf_page_tuple(rows->page, rows->offsets[walk->rows[i]]);
		const bits8 *bitmaps[] = {column->no_nulls, tuple->t_bits};

		walk->positions[i] =
			(const char *) tuple - (const char *) rows->page + tuple->t_hoff;
		walk->bitmaps[i] = bitmaps[(tuple->t_infomask & HEAP_HASNULL) != 0];
		if (unlikely(HeapTupleHeaderGetNatts(tuple) <= column->index))
			walk->bitmaps[i] = column->all_nulls;
		has_nulls |= walk->bitmaps[i] != column->no_nulls;
	}
	if (has_nulls)
		return 0;

	for (int i = 0; i < walk->count; i++)
		walk->positions[i] += column->fixed_end;
	return column->nfixed;
}

/* All ones if the attribute is not NULL, else zero. */
static inline uint32
presence(const bits8 *bitmap, uint32 index)
{
	return -(uint32) ((bitmap[index / 8] >> (index % 8)) & 1);
}

/* A varlena with a short header is not aligned, and padding is always zero. */
static inline uint32
align_value(const RfAttribute *attribute, const char *page, uint32 position)
{
	if (attribute->length == -1 && VARATT_NOT_PAD_BYTE(page + position))
		return position;
	return TYPEALIGN(attribute->alignment, position);
}

static void
skip_fixed(Walk *walk, uint32 index, RfAttribute attribute)
{
	for (int i = 0, count = walk->count; i < count; i++)
	{
		uint32 position = walk->positions[i];
		uint32 size =
			TYPEALIGN(attribute.alignment, position) + attribute.length - position;

		walk->positions[i] = position + (size & presence(walk->bitmaps[i], index));
	}
}

static void
skip_variable(Walk *walk, uint32 index, RfAttribute attribute, const char *page)
{
	for (int i = 0, count = walk->count; i < count; i++)
	{
		uint32 present = presence(walk->bitmaps[i], index);
		uint32 position = walk->positions[i];
		const char *value = page + (position & present);
		bool is_short =
			(attribute.length == -1) & VARATT_IS_1B(value) & !VARATT_IS_1B_E(value);

		if (unlikely(present & !is_short))
		{
			position = align_value(&attribute, page, position);
			walk->positions[i] =
				att_addlength_pointer(position, attribute.length, page + position);
		}
		else
			walk->positions[i] = position + (VARSIZE_1B(value) & present);
	}
}

/*
 * Reads the tuples of the walk, and gives those whose value is NULL an invalid offset.
 * Returns whether there were any.
 */
static pg_attribute_always_inline bool
read_others(RfPageRows *rows, const RfPageColumn *column, RfEncoding encoding,
			int64 *codes, Walk *walk)
{
	const char *page = (const char *) rows->page;
	bool has_nulls = false;

	for (int index = begin_walk(rows, column, walk); index < column->index; index++)
		if (column->attributes[index].length > 0)
			skip_fixed(walk, index, column->attributes[index]);
		else
			skip_variable(walk, index, column->attributes[index], page);

	for (int i = 0; i < walk->count; i++)
	{
		int row = walk->rows[i];

		if (presence(walk->bitmaps[i], column->index))
			codes[row] =
				encode_value(rows, column, encoding,
							 page + align_value(&column->attributes[column->index], page,
												walk->positions[i]));
		else if (walk->bitmaps[i] == column->all_nulls && !column->missing_is_null)
			codes[row] = rf_encode(&column->encoder, column->missing);
		else
		{
			rows->offsets[row] = InvalidOffsetNumber;
			codes[row] = 0;
			has_nulls = true;
		}
	}
	return has_nulls;
}

/* Is compiled once for each call, with the encoding as a constant. */
static pg_attribute_always_inline bool
read_column_as(RfPageRows *rows, const RfPageColumn *column, RfEncoding encoding,
			   int64 *codes)
{
	Walk walk;

	read_regular(rows, column, encoding, codes, &walk);
	return walk.count > 0 && read_others(rows, column, encoding, codes, &walk);
}

static bool
read_column(RfPageRows *rows, const RfPageColumn *column, int64 *codes)
{
	if (column->encoder.encoding == RF_ENCODE_INT32)
		return read_column_as(rows, column, RF_ENCODE_INT32, codes);
	if (column->encoder.encoding == RF_ENCODE_INT64)
		return read_column_as(rows, column, RF_ENCODE_INT64, codes);
	return read_column_as(rows, column, RF_ENCODE_FUNCTION, codes);
}

static void
drop_nulls(RfPageRows *rows)
{
	int kept = 0;

	for (int i = 0, count = rows->count; i < count; i++)
	{
		OffsetNumber offset = rows->offsets[i];

		rows->codes[kept] = rows->codes[i];
		rows->offsets[kept] = offset;
		kept += offset != InvalidOffsetNumber;
	}
	rows->count = kept;
}

/*
 * Drops the rows whose key fails the filter or has a NULL: every operator that a key is
 * read for is strict.  May leave garbage in the current memory context.
 */
void
rf_page_select(RfPageRows *rows, const RfPageColumn *columns, int ncolumns,
			   const RfFilter *filter)
{
	if (ncolumns == 1 && sift(rows, columns, filter))
		return;

	rows->met_toasted = false;
	for (int i = 0; i < ncolumns; i++)
	{
		bool has_nulls =
			read_column(rows, &columns[i], i == 0 ? rows->codes : rows->more_codes);

		for (int row = 0; i > 0 && row < rows->count; row++)
			rows->codes[row] = rf_combine_codes(rows->codes[row], rows->more_codes[row]);
		if (has_nulls)
			drop_nulls(rows);
	}
	if (!rows->met_toasted)
		rows->count = rf_filter_select(filter, rows->codes, rows->offsets, rows->count);
}

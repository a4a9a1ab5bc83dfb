/*
 * page.c
 *	  Reading one column of many tuples, straight from a heap page.
 *
 * This does the work of heap_getattr() for a page at a time, with what depends on the
 * column alone worked out beforehand.  It is the hottest code in the extension.
 *
 * Left alone, it would spend most of its time waiting for memory.  A table that was read
 *in order lies in evenly spaced buffers, so the next page can be guessed and prefetched
 *while this one is read.  That has to be done a few lines per tuple: the processor drops
 *most of a burst.  A wrong guess costs only bandwidth.
 */
#include "postgres.h"

#include "access/tupmacs.h"

#include "compat.h"
#include "executor/page.h"

#ifdef __GNUC__
#define prefetch(address) __builtin_prefetch((const void *) (address))
#else
#define prefetch(address) ((void) 0)
#endif

#define CACHE_LINE 64

/* With fewer tuples, most of a page is never looked at. */
#define FEWEST_TO_PREFETCH_PAGE 16

void
rf_page_column_init(RfPageColumn *column, TupleDesc desc, AttrNumber attno,
					const RfKeyType *key)
{
	column->index = attno - 1;
	column->by_value = TupleDescAttr(desc, column->index)->attbyval;
	rf_encoder_init(&column->encoder, key);
	column->missing = getmissingattr(desc, attno, &column->missing_is_null);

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
}

/* Moves on to the page that the rows' offsets now refer to. */
void
rf_page_turn(RfPageRows *rows, Page page)
{
	uintptr_t step = (uintptr_t) page - (uintptr_t) rows->page;
	bool in_step = step == rows->step && rows->count >= FEWEST_TO_PREFETCH_PAGE;

	rows->page = page;
	rows->step = step;
	rows->ahead = in_step ? (uintptr_t) page + step : 0;
	for (int i = 0; i < rows->count && !in_step; i++)
		prefetch(&rf_page_tuple(page, rows->offsets[i])->t_hoff);
}

/* A varlena with a short header is not aligned, and padding is always zero. */
static inline uint32
align_value(const RfAttribute *attribute, const char *data, uint32 offset)
{
	if (attribute->length == -1 && VARATT_NOT_PAD_BYTE(data + offset))
		return offset;
	return TYPEALIGN(attribute->alignment, offset);
}

static inline uint32
skip_value(const RfAttribute *attribute, const char *data, uint32 offset)
{
	if (attribute->length > 0)
		return TYPEALIGN(attribute->alignment, offset) + attribute->length;
	offset = align_value(attribute, data, offset);
	return att_addlength_pointer(offset, attribute->length, data + offset);
}

static inline bool
has_null_among(const HeapTupleHeaderData *tuple, int nattributes)
{
	uint32 nulls = 0;

	if (!(tuple->t_infomask & HEAP_HASNULL))
		return false;
	for (int i = 0; i < nattributes / 8; i++)
		nulls |= (uint8) ~tuple->t_bits[i];
	if (nattributes % 8 != 0)
		nulls |= ~tuple->t_bits[nattributes / 8] & ((1 << (nattributes % 8)) - 1);
	return nulls != 0;
}

/* The column's value in a tuple that has the column, or NULL if it is NULL. */
static inline const char *
find_value(const RfPageColumn *column, const HeapTupleHeaderData *tuple)
{
	const char *data = (const char *) tuple + tuple->t_hoff;
	uint32 offset = 0;

	if (!has_null_among(tuple, column->index + 1))
	{
		offset = column->fixed_end;
		for (int i = column->nfixed; i < column->index; i++)
			offset = skip_value(&column->attributes[i], data, offset);
	}
	else if (att_isnull(column->index, tuple->t_bits))
		return NULL;
	else
		for (int i = 0; i < column->index; i++)
			if (!att_isnull(i, tuple->t_bits))
				offset = skip_value(&column->attributes[i], data, offset);

	return data + align_value(&column->attributes[column->index], data, offset);
}

static pg_attribute_always_inline int64
encode_value(const RfPageColumn *column, RfEncoding encoding, const char *value)
{
	switch (encoding)
	{
		case RF_ENCODE_INT32:
			return *(const int32 *) value;
		case RF_ENCODE_INT64:
			return *(const int64 *) value;
		default:
			return rf_encode(&column->encoder,
							 fetch_att(value, column->by_value,
									   column->attributes[column->index].length));
	}
}

/* Returns false for NULL. */
static pg_attribute_always_inline bool
read_code(const RfPageColumn *column, RfEncoding encoding,
		  const HeapTupleHeaderData *tuple, int64 *code)
{
	const char *value;

	if (unlikely(HeapTupleHeaderGetNatts(tuple) <= column->index))
	{
		if (!column->missing_is_null)
			*code = rf_encode(&column->encoder, column->missing);
		return !column->missing_is_null;
	}

	value = find_value(column, tuple);
	if (value != NULL)
		*code = encode_value(column, encoding, value);
	return value != NULL;
}

/* Is compiled once for each call, with the last two arguments as constants. */
static pg_attribute_always_inline void
read_column(RfPageRows *rows, const RfPageColumn *column, RfEncoding encoding,
			bool combine)
{
	const RfAttribute *attribute = &column->attributes[column->index];
	uint32 fixed_offset = TYPEALIGN(attribute->alignment, column->fixed_end);
	Page page = rows->page;
	int count = rows->count;
	int kept = 0;
	uintptr_t ahead = rows->ahead;
	int lines = ahead != 0 ? (BLCKSZ / CACHE_LINE + count - 1) / count : 0;
	int pace = ahead != 0 ? (BLCKSZ + count * lines - 1) / (count * lines) : 0;

	/* A tuple with more attributes than this, none NULL, has the value at fixed_offset.
	 */
	int fixed_beyond = column->nfixed == column->index && attribute->length > 0 ?
						   column->index :
						   MaxTupleAttributeNumber;

	for (int i = 0; i < count; i++)
	{
		OffsetNumber offset = rows->offsets[i];
		const HeapTupleHeaderData *tuple = rf_page_tuple(page, offset);
		int64 code;

		for (int line = 0; line < lines; line++, ahead += pace)
			prefetch(ahead);

		if (likely(!(tuple->t_infomask & HEAP_HASNULL) &&
				   HeapTupleHeaderGetNatts(tuple) > fixed_beyond))
			code = encode_value(column, encoding,
								(const char *) tuple + tuple->t_hoff + fixed_offset);
		else if (!read_code(column, encoding, tuple, &code))
			continue;

		rows->codes[kept] = combine ? rf_combine_codes(rows->codes[i], code) : code;
		rows->offsets[kept++] = offset;
	}
	rows->count = kept;
	rows->ahead = 0;
}

/*
 * Sets the rows' codes, and drops those whose key has a NULL: every operator that they
 * are read for is strict.  May leave garbage in the current memory context.
 */
void
rf_page_read_key(RfPageRows *rows, const RfPageColumn *columns, int ncolumns)
{
	if (columns[0].encoder.encoding == RF_ENCODE_INT32)
		read_column(rows, &columns[0], RF_ENCODE_INT32, false);
	else if (columns[0].encoder.encoding == RF_ENCODE_INT64)
		read_column(rows, &columns[0], RF_ENCODE_INT64, false);
	else
		read_column(rows, &columns[0], RF_ENCODE_FUNCTION, false);

	for (int i = 1; i < ncolumns; i++)
		read_column(rows, &columns[i], RF_ENCODE_FUNCTION, true);
}

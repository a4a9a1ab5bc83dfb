/*
 * heap_deform.c
 *	  Reading one column of many tuples, straight from a heap page.
 *
 * This does the work of heap_deform_tuple() for a page at a time, and is the hottest code
 * in the extension.  The tuples are walked side by side: all of them step over one
 * attribute, and then over the next, with no branch on the data, so that the processor
 * can overlap their work.
 *
 * The walk goes only as far as the column that is asked for.  It remembers where each
 * attribute starts, and goes on from there for the rows that are still wanted, so no
 * tuple is walked twice.  An attribute that has a fixed length, and is NULL in none of
 * the tuples or in all, takes no loop at all.
 */
#include "postgres.h"

#include "access/tupmacs.h"

#include "base/compat.h"
#include "base/costs.h"
#include "filter/hash.h"
#include "source/heap_deform.h"

/* Attributes' null bits are loaded in groups of this many. */
#define GROUP_SIZE 64

/* A position in each tuple: ((base[row] + added) & ~unaligned) + offset */
typedef struct Place
{
	const uint16 *base;
	uint16 added;
	uint16 unaligned;
	uint32 offset;
} Place;

typedef struct Attribute
{
	int length;
	uint32 alignment;
	bool by_value;
	int fixed_offset; /* in the data of a tuple that has no NULL; -1 if that varies */

	/* For tuples that are older than the column */
	bool missing_is_null;
	Datum missing;

	/* On the current page */
	Place start;  /* before any padding */
	uint16 *ends; /* by row, if it has taken a loop to step over it */
} Attribute;

/* Which attributes of a group are not NULL. */
typedef struct Presence
{
	uint64 always; /* in every row that the walk has brought this far */
	uint64 ever;   /* in any */
	uint64 bits[MaxHeapTuplesPerPage];
} Presence;

struct RfDeformer
{
	TupleDesc desc;
	RfHeapPage *page;
	Attribute *attributes;
	Presence **groups;
	int nprepared; /* leading attributes */

	int walked;			  /* the last attribute whose start is known, or -1 */
	bool has_old_tuples;  /* that lack some of the prepared attributes */
	bool expects_regular; /* the last tuples seen had neither that nor a NULL */
	uint16 data_starts[MaxHeapTuplesPerPage];
};

/* Makes a deformer for whichever tuples the page holds at the time of a read. */
RfDeformer *
rf_deformer_create(TupleDesc desc, RfHeapPage *page)
{
	RfDeformer *deformer = palloc(sizeof(RfDeformer));

	deformer->desc = desc;
	deformer->page = page;
	deformer->attributes = palloc(sizeof(Attribute) * desc->natts);
	deformer->groups = palloc(sizeof(Presence *) * (desc->natts / GROUP_SIZE + 1));
	deformer->nprepared = 0;
	deformer->expects_regular = true;
	rf_deformer_reset(deformer);
	return deformer;
}

static void
prepare_attribute(RfDeformer *deformer, int index)
{
	const FormData_pg_attribute *form = TupleDescAttr(deformer->desc, index);
	Attribute *attribute = &deformer->attributes[index];
	const Attribute *before = index > 0 ? attribute - 1 : NULL;

	attribute->length = form->attlen;
	attribute->alignment = att_align_nominal(1, form->attalign);
	attribute->by_value = form->attbyval;
	attribute->fixed_offset = attribute->length > 0 && before == NULL ? 0 : -1;
	if (attribute->length > 0 && before != NULL && before->fixed_offset >= 0)
		attribute->fixed_offset =
			(int) TYPEALIGN(attribute->alignment, before->fixed_offset + before->length);
	attribute->missing =
		getmissingattr(deformer->desc, index + 1, &attribute->missing_is_null);
	attribute->ends = palloc(sizeof(uint16) * MaxHeapTuplesPerPage);
	if (index % GROUP_SIZE == 0)
		deformer->groups[index / GROUP_SIZE] = palloc(sizeof(Presence));
}

/*
 * Allows a column to be read after the next rf_deformer_reset().  Returns roughly the
 * nanoseconds that this takes for a tuple, if no earlier column has been read.
 */
double
rf_deformer_prepare(RfDeformer *deformer, AttrNumber column)
{
	double cost = RF_COLUMN_COST;

	Assert(column > 0 && column <= deformer->desc->natts);
	while (deformer->nprepared < column)
		prepare_attribute(deformer, deformer->nprepared++);
	for (int i = 0; i < column - 1; i++)
		if (deformer->attributes[i].length < 0)
			cost += RF_STEP_OVER_COST;
	return cost;
}

/* Must be called whenever the page has changed. */
void
rf_deformer_reset(RfDeformer *deformer)
{
	deformer->walked = -1;
	deformer->has_old_tuples = false;
}

static inline uint32
position_at(Place place, int row)
{
	return ((place.base[row] + place.added) & ~(uint32) place.unaligned) + place.offset;
}

/*
 * Rounds a place up to a power of two.  Rounding to a greater one than before makes the
 * earlier rounding redundant, so that any number of these fit the one formula.
 */
static inline Place
align_place(Place place, uint32 alignment)
{
	if (alignment <= place.unaligned + 1U)
		place.offset = TYPEALIGN(alignment, place.offset);
	else
	{
		place.added += TYPEALIGN(place.unaligned + 1, place.offset) - place.unaligned +
					   (alignment - 1);
		place.unaligned = alignment - 1;
		place.offset = 0;
	}
	return place;
}

/* The null bits of a group, in a tuple that lacks some of the prepared attributes. */
static pg_noinline uint64
old_tuple_presence(const HeapTupleHeaderData *tuple, int first)
{
	int end = Min(first + GROUP_SIZE, (int) HeapTupleHeaderGetNatts(tuple));
	uint64 bits = 0;

	for (int i = first; i < end; i++)
		if (!(tuple->t_infomask & HEAP_HASNULL) || !att_isnull(i, tuple->t_bits))
			bits |= UINT64CONST(1) << (i - first);
	return bits;
}

/*
 * Loads the null bits of the group that begins with an attribute.  The bitmap starts one
 * byte before an aligned word, which is all within the header if any of it is.  A tuple
 * without a bitmap has its first bytes read instead, to no effect.
 */
static pg_noinline void
load_presence(RfDeformer *deformer, int first, const uint16 *rows, int nrows)
{
	RfHeapPage *page = deformer->page;
	Presence *presence = deformer->groups[first / GROUP_SIZE];
	RfPacer pacer = rf_begin_pacing(page, 2 * nrows);
	uint32 byte_at = offsetof(HeapTupleHeaderData, t_bits) + first / 8;
	uint32 word_at = deformer->nprepared > first + 8 ? byte_at + 1 : 0;
	uint64 always = PG_UINT64_MAX;
	uint64 ever = 0;

	StaticAssertStmt((offsetof(HeapTupleHeaderData, t_bits) + 1) % sizeof(uint64) == 0,
					 "the null bitmap starts one byte before a word");
	for (int i = 0, nprepared = deformer->nprepared; i < nrows; i++)
	{
		int row = rows[i];
		const HeapTupleHeaderData *tuple =
			rf_page_tuple(page->bytes, page->positions[row]);
		uint64 has_bitmap = -(uint64) ((tuple->t_infomask & HEAP_HASNULL) != 0);
		uint64 bits;

		rf_keep_double_pace(&pacer);
		deformer->data_starts[row] = page->positions[row] + tuple->t_hoff;
		if (likely((int) HeapTupleHeaderGetNatts(tuple) >= nprepared))
		{
			memcpy(&bits, (const char *) tuple + (word_at & has_bitmap), sizeof(bits));
			bits = rf_little_endian(bits) << 8 |
				   ((const uint8 *) tuple)[byte_at & has_bitmap] | ~has_bitmap;
		}
		else
		{
			bits = old_tuple_presence(tuple, first);
			deformer->has_old_tuples = true;
		}
		presence->bits[row] = bits;
		always &= bits;
		ever |= bits;
	}
	presence->always = always;
	presence->ever = ever;
}

/* All ones if a row has the attribute with this bit of its group, or else zero. */
static inline uint32
present(const Presence *presence, int row, int bit)
{
	return -(uint32) ((presence->bits[row] >> bit) & 1);
}

/* A varlena with a short header is not aligned, and padding is always zero. */
static inline uint32
skip_padding(const Attribute *attribute, const char *bytes, uint32 position)
{
	if (attribute->length == -1 && VARATT_NOT_PAD_BYTE(bytes + position))
		return position;
	return TYPEALIGN(attribute->alignment, position);
}

static pg_noinline void
step_over_fixed(RfDeformer *deformer, int index, const uint16 *rows, int nrows)
{
	Attribute attribute = deformer->attributes[index];
	const Presence *presence = deformer->groups[index / GROUP_SIZE];
	RfPacer pacer = rf_begin_pacing(deformer->page, nrows);

	for (int i = 0; i < nrows; i++)
	{
		int row = rows[i];
		uint32 position = position_at(attribute.start, row);
		uint32 size =
			TYPEALIGN(attribute.alignment, position) + attribute.length - position;

		rf_keep_pace(&pacer);
		attribute.ends[row] =
			position + (size & present(presence, row, index % GROUP_SIZE));
	}
}

static pg_noinline uint32
end_of_long_value(const Attribute *attribute, const char *bytes, uint32 position)
{
	position = skip_padding(attribute, bytes, position);
	return att_addlength_pointer(position, attribute->length, bytes + position);
}

/* Is compiled twice, as most columns are never NULL. */
static pg_attribute_always_inline void
step_over_variable_as(RfDeformer *deformer, int index, const uint16 *rows, int nrows,
					  bool has_nulls)
{
	const Attribute *attribute = &deformer->attributes[index];
	const Presence *presence = deformer->groups[index / GROUP_SIZE];
	const char *bytes = deformer->page->bytes;
	RfPacer pacer = rf_begin_pacing(deformer->page, nrows);
	Place start = attribute->start;
	uint16 *ends = attribute->ends;
	uint32 is_varlena = attribute->length == -1; /* and not a C string */

	for (int i = 0; i < nrows; i++)
	{
		int row = rows[i];
		uint32 mask =
			has_nulls ? present(presence, row, index % GROUP_SIZE) : PG_UINT32_MAX;
		uint32 position = position_at(start, row);
		const char *value = bytes + (position & mask);

		/* Zero unless it has a short header; a TOAST pointer's header says zero too. */
		uint32 size = VARSIZE_1B(value) & -(VARATT_IS_1B(value) & is_varlena) & mask;

		rf_keep_pace(&pacer);
		if (likely((size | ~mask) != 0))
			ends[row] = position + size;
		else
			ends[row] = end_of_long_value(attribute, bytes, position);
	}
}

static pg_noinline void
step_over_variable(RfDeformer *deformer, int index, const uint16 *rows, int nrows,
				   bool has_nulls)
{
	if (has_nulls)
		step_over_variable_as(deformer, index, rows, nrows, true);
	else
		step_over_variable_as(deformer, index, rows, nrows, false);
}

/* Returns where an attribute ends, and so the next one starts, given its own start. */
static inline Place
step_over(RfDeformer *deformer, uint32 index, Place start, const uint16 *rows, int nrows)
{
	const Attribute *attribute = &deformer->attributes[index];
	const Presence *presence = deformer->groups[index / GROUP_SIZE];
	uint64 bit = UINT64CONST(1) << (index % GROUP_SIZE);

	if (attribute->length > 0 && (presence->always & bit))
	{
		start = align_place(start, attribute->alignment);
		start.offset += attribute->length;
		return start;
	}
	if (!(presence->ever & bit))
		return start;

	if (attribute->length > 0)
		step_over_fixed(deformer, index, rows, nrows);
	else
		step_over_variable(deformer, index, rows, nrows, !(presence->always & bit));
	return (Place){.base = attribute->ends};
}

static void
walk_to(RfDeformer *deformer, int target, const uint16 *rows, int nrows)
{
	Place place;

	if (deformer->walked < 0)
	{
		load_presence(deformer, 0, rows, nrows);
		deformer->attributes[0].start = (Place){.base = deformer->data_starts};
		deformer->walked = 0;
	}

	place = deformer->attributes[deformer->walked].start;
	for (int index = deformer->walked; index < target; index++)
	{
		place = step_over(deformer, index, place, rows, nrows);
		deformer->attributes[index + 1].start = place;
		if ((index + 1) % GROUP_SIZE == 0)
			load_presence(deformer, index + 1, rows, nrows);
	}
	deformer->walked = Max(deformer->walked, target);
}

/* "width" is that of a value that is passed by value, or 0 to get its address. */
static pg_attribute_always_inline int64
load_value(const char *address, int width)
{
	switch (width)
	{
		case sizeof(int8):
			return *(const int8 *) address;
		case sizeof(int16):
			return *(const int16 *) address;
		case sizeof(int32):
			return *(const int32 *) address;
		case sizeof(int64):
			return *(const int64 *) address;
		default:
			return (int64) (uintptr_t) address;
	}
}

/*
 * Reads a column at its fixed offset, without a walk.  That is right if all the tuples
 * have the column and no NULL, which is returned.  Otherwise it reads harmless garbage.
 */
static pg_attribute_always_inline bool
read_regular(RfDeformer *deformer, int index, int width, const uint16 *rows, int nrows,
			 int64 *values)
{
	RfHeapPage *page = deformer->page;
	RfPacer pacer = rf_begin_pacing(page, 2 * nrows);
	const char *bytes = page->bytes;
	uint32 offset = deformer->attributes[index].fixed_offset;
	uint32 flags = 0;
	int32 lacks_column = 0; /* in its sign */

	for (int i = 0; i < nrows; i++)
	{
		uint32 position = page->positions[rows[i]];
		const HeapTupleHeaderData *tuple = rf_page_tuple(bytes, position);

		rf_keep_double_pace(&pacer);
		flags |= tuple->t_infomask;
		lacks_column |= (int32) HeapTupleHeaderGetNatts(tuple) - (index + 1);
		values[i] =
			load_value(bytes + (position + tuple->t_hoff + offset) % BLCKSZ, width);
	}
	return !(flags & HEAP_HASNULL) && lacks_column >= 0;
}

/* Reads a column that the walk has reached, and that is not NULL in any of its rows. */
static pg_attribute_always_inline void
read_present(RfDeformer *deformer, int index, int width, const uint16 *rows, int nrows,
			 int64 *values)
{
	const Attribute *attribute = &deformer->attributes[index];
	Place place = align_place(attribute->start, attribute->alignment);
	RfPacer pacer = rf_begin_pacing(deformer->page, nrows);
	const char *bytes = deformer->page->bytes;

	for (int i = 0; i < nrows; i++)
	{
		rf_keep_pace(&pacer);
		values[i] = load_value(bytes + position_at(place, rows[i]), width);
	}
}

/* Reads any column that the walk has reached.  A NULL is read from the page's start. */
static pg_attribute_always_inline void
read_nullable(RfDeformer *deformer, int index, int width, const uint16 *rows, int nrows,
			  RfVector *vector)
{
	Attribute attribute = deformer->attributes[index];
	const Presence *presence = deformer->groups[index / GROUP_SIZE];
	RfPacer pacer = rf_begin_pacing(deformer->page, nrows);
	const char *bytes = deformer->page->bytes;

	for (int first = 0; first < nrows; first += 64)
	{
		uint64 nulls = 0;

		for (int i = Min(first + 64, nrows) - 1; i >= first; i--)
		{
			uint32 mask = present(presence, rows[i], index % GROUP_SIZE);
			uint32 position = position_at(attribute.start, rows[i]) & mask;

			rf_keep_pace(&pacer);
			position = width > 0 ? TYPEALIGN(attribute.alignment, position) :
								   skip_padding(&attribute, bytes, position);
			vector->values[i] = load_value(bytes + position, width) & (int32) mask;
			nulls = 2 * nulls + (mask == 0);
		}
		vector->nulls.words[first / 64] = nulls;
	}
}

/* Gives the tuples that are older than a column the default with which it was added. */
static void
fill_missing(const RfDeformer *deformer, int index, const uint16 *rows, RfVector *vector)
{
	const Attribute *attribute = &deformer->attributes[index];
	const RfHeapPage *page = deformer->page;
	int64 stored;
	int64 value = (int64) attribute->missing;

	if (attribute->by_value)
	{
		store_att_byval(&stored, attribute->missing, attribute->length);
		value = load_value((const char *) &stored, attribute->length);
	}
	for (int i = 0; i < vector->count; i++)
		if ((int) HeapTupleHeaderGetNatts(
				rf_page_tuple(page->bytes, page->positions[rows[i]])) <= index)
		{
			vector->values[i] = value;
			vector->nulls.words[i / 64] &= ~(UINT64CONST(1) << (i % 64));
		}
}

/* Is compiled once for each width. */
static pg_attribute_always_inline void
read_as(RfDeformer *deformer, int index, int width, const uint16 *rows, int nrows,
		RfVector *vector)
{
	const Attribute *attribute = &deformer->attributes[index];
	const Presence *presence = deformer->groups[index / GROUP_SIZE];

	if (attribute->fixed_offset >= 0 && deformer->expects_regular &&
		deformer->walked < 0 &&
		(deformer->expects_regular =
			 read_regular(deformer, index, width, rows, nrows, vector->values)))
		return;

	walk_to(deformer, index, rows, nrows);
	if (attribute->length > 0 && (presence->always >> (index % GROUP_SIZE) & 1))
		read_present(deformer, index, width, rows, nrows, vector->values);
	else
		read_nullable(deformer, index, width, rows, nrows, vector);

	if (unlikely(deformer->has_old_tuples) && !attribute->missing_is_null)
		fill_missing(deformer, index, rows, vector);
	vector->has_nulls = !rf_mask_is(&vector->nulls, nrows, false);
	deformer->expects_regular =
		deformer->groups[0]->always == PG_UINT64_MAX && !deformer->has_old_tuples;
}

/*
 * Reads a prepared column of some of the page's tuples, given by their places in its
 * list.  Between two resets, the rows of a call must be among those of the call before.
 */
void
rf_deformer_read(RfDeformer *deformer, AttrNumber column, const uint16 *rows, int nrows,
				 RfVector *vector)
{
	const Attribute *attribute = &deformer->attributes[column - 1];

	Assert(column > 0 && column <= deformer->nprepared);
	Assert(nrows > 0 && nrows <= deformer->page->ntuples);
	vector->count = nrows;
	vector->by_value = attribute->by_value;
	vector->has_nulls = false;
	vector->dictionary_size = 0;
	vector->pacer = rf_idle_pacer(vector);
	rf_mask_fill(&vector->nulls, nrows, false);

	if (!attribute->by_value)
		read_as(deformer, column - 1, 0, rows, nrows, vector);
	else if (attribute->length == sizeof(int32))
		read_as(deformer, column - 1, sizeof(int32), rows, nrows, vector);
	else if (attribute->length == sizeof(int64))
		read_as(deformer, column - 1, sizeof(int64), rows, nrows, vector);
	else if (attribute->length == sizeof(int16))
		read_as(deformer, column - 1, sizeof(int16), rows, nrows, vector);
	else
		read_as(deformer, column - 1, sizeof(int8), rows, nrows, vector);
}

/*
 * allocator.c
 *	  Measuring and limiting what the code under test allocates.
 *
 * A memory context's own figures would miss the peak, which comes in the middle of a
 * call, when one form of a filter is turned into the next.
 */
#include "postgres.h"

#include "allocator.h"

typedef struct Allocation
{
	void *pointer;
	Size size;
} Allocation;

static struct
{
	Size ceiling;
	Size in_use;
	Size peak;
	int count;
	Allocation live[64];
} meter;

void
meter_start(Size ceiling)
{
	memset(&meter, 0, sizeof(meter));
	meter.ceiling = ceiling;
}

Size
meter_peak(void)
{
	return meter.peak;
}

void *
metered_alloc(Size size, int flags)
{
	void *pointer;

	if (size > meter.ceiling && (flags & MCXT_ALLOC_NO_OOM))
		return NULL;
	if (meter.count == lengthof(meter.live))
		elog(ERROR, "too many live allocations");

	pointer = palloc_extended(size, flags);
	meter.live[meter.count++] = (Allocation){pointer, size};
	meter.in_use += size;
	meter.peak = Max(meter.peak, meter.in_use);
	return pointer;
}

void
metered_free(void *pointer)
{
	for (int i = 0; i < meter.count; i++)
		if (meter.live[i].pointer == pointer)
		{
			meter.in_use -= meter.live[i].size;
			meter.live[i] = meter.live[--meter.count];
			break;
		}
	pfree(pointer);
}

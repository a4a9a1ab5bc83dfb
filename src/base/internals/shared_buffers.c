/*
 * shared_buffers.c
 *	  Taking scanned buffers out of a parallel worker's page tables.
 *
 * Without huge pages, a worker needs a page table entry for every 4 kB that it reads, and
 * removing them when it exits takes half as long as filtering the pages did.  The leader
 * waits for that with nothing to do.  So a worker removes them as it goes, while the
 * other processes can still take blocks off its hands.
 *
 * On Linux, MADV_DONTNEED does only that to shared memory: the contents stay, and are
 * mapped again if they are touched.  So the range may hold anyone's buffers.
 */
#include "postgres.h"

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>
#endif

#include "storage/bufmgr.h"

#include "base/internals/shared_buffers.h"

/* Enough to be worth a system call. */
#define TRAIL_BUFFERS (2 * 1024 * 1024 / BLCKSZ)

/* Unmaps the memory from one buffer up to another.  Fails inside a huge page. */
static bool
unmap_buffers(Buffer from, Buffer to)
{
#ifdef __linux__
	uintptr_t page_size = (uintptr_t) sysconf(_SC_PAGESIZE);
	uintptr_t start = TYPEALIGN(page_size, BufferGetBlock(from));
	uintptr_t end = TYPEALIGN_DOWN(page_size, BufferGetBlock(to));

	return madvise((void *) start, end - start, MADV_DONTNEED) == 0;
#else
	return false;
#endif
}

/*
 * Notes that the scan has come to this block, in a shared buffer.  Where tables' buffers
 * are mixed, those that were mapped along with ours may be wanted next, and are left.
 */
void
rf_trail_extend(RfTrail *trail, Buffer buffer, BlockNumber block)
{
	int64 length = (int64) buffer - trail->first;

	Assert(trail->unmaps && !BufferIsLocal(buffer));

	if (!BufferIsInvalid(trail->first) && length >= 0 &&
		length == (int64) block - trail->first_block)
	{
		if (length < TRAIL_BUFFERS)
			return;
		trail->unmaps = unmap_buffers(trail->first, buffer);
	}
	trail->first = buffer;
	trail->first_block = block;
}

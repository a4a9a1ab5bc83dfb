/*
 * shared_buffers.c
 *	  Two ways to spend less on coming through shared buffers.
 *
 * A block is often in the buffer after the previous block's, and can be pinned there
 * without a lookup in the mapping table.  Core checks the guess as it pins.
 *
 * Without huge pages, a worker needs a page table entry for every 4 kB that it reads, and
 * removing them when it exits takes half as long as filtering the pages did.  The leader
 * waits for that with nothing to do.  So a worker removes them as it goes, while the
 * other processes can still take blocks off its hands.
 *
 * On Linux, MADV_DONTNEED does only that to shared memory: the contents stay, and are
 * mapped again if they are touched.  So the range may hold anyone's buffers.
 *
 * Assumes: that shared buffers are a shared mapping, as they must be for the server to
 * work, and that a descriptor has a usage count, which only decides whether to guess.
 */
#include "postgres.h"

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>
#endif

#include "storage/buf_internals.h"
#include "storage/bufmgr.h"

#include "base/compat.h"
#include "base/internals/shared_buffers.h"

/* Enough to be worth a system call. */
#define TRAIL_BUFFERS (2 * 1024 * 1024 / BLCKSZ)

/* Pins a shared buffer if it holds the block.  Any number may be given as the guess. */
bool
rf_pin_guessed_buffer(Relation table, BlockNumber block, int64 guess,
					  BufferAccessStrategy strategy)
{
	uint32 well_used = strategy != NULL ? 1 : 2;

	/* This kind of pin does not count as a use, so leave it to buffers that have some. */
	if (guess < 1 || guess > NBuffers ||
		BUF_STATE_GET_USAGECOUNT(
			pg_atomic_read_u32(&GetBufferDescriptor(guess - 1)->state)) < well_used ||
		!ReadRecentBuffer(rf_table_locator(table), MAIN_FORKNUM, block, (Buffer) guess))
		return false;

	pgstat_count_buffer_read(table);
	pgstat_count_buffer_hit(table);
	rf_count_io_hit(strategy);
	return true;
}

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

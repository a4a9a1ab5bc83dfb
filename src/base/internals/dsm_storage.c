/*
 * dsm_storage.c
 *	  What lies behind dynamic shared memory.
 *
 * Assumes: that POSIX segments are files in /dev/shm if there is such a directory, and
 * that every segment is a shared mapping.  Only the amount of memory that the column
 * cache takes, and how soon that is given back, depends on either.
 */
#include "postgres.h"

#include <sys/mman.h>
#include <sys/statvfs.h>

#include "base/internals/dsm_storage.h"

/* The file system in which segments are made.  Without one, there is no limit. */
RfDsmSpace
rf_dsm_space(void)
{
	const char *path =
		dynamic_shared_memory_type == DSM_IMPL_MMAP ? PG_DYNSHMEM_DIR : "/dev/shm";
	struct statvfs system;

	if (dynamic_shared_memory_type == DSM_IMPL_SYSV || statvfs(path, &system) != 0 ||
		system.f_blocks == 0)
		return (RfDsmSpace){PG_UINT64_MAX, PG_UINT64_MAX};
	return (RfDsmSpace){(uint64) system.f_blocks * system.f_frsize,
						(uint64) system.f_bavail * system.f_frsize};
}

/*
 * Gives a segment's pages back now, although idle processes may keep it mapped for long.
 * No one may touch it again.  Its size must be a multiple of the system's page size.
 */
void
rf_dsm_discard(dsm_segment *segment)
{
#ifdef MADV_REMOVE
	(void) madvise(dsm_segment_address(segment), dsm_segment_map_length(segment),
				   MADV_REMOVE);
#endif
}

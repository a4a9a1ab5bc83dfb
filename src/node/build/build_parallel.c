/*
 * build_parallel.c
 *	  What the processes that run one RuntimeFilterBuild have in common.
 *
 * Under Parallel Hash each process sees a part of the keys.  It leaves them here before
 * it reports the end of its input, and so before the join's own barrier lets anyone
 * probe.  Each process that probes, even one that came too late to build, then merges all
 * the parts into a filter of its own.  Nobody waits: if a process that enlisted has not
 * contributed, there is no filter.
 */
#include "postgres.h"

#include "storage/spin.h"

#include "node/build/build_parallel.h"

typedef struct Link
{
	dsa_pointer next;
} Link;

#define PART_OF(link) ((RfBuilderPart *) ((char *) (link) + MAXALIGN(sizeof(Link))))

typedef struct SharedFilter
{
	dsa_pointer parts; /* a chain of Links, each followed by its part */
	RfReport report;
} SharedFilter;

struct RfParallelBuild
{
	slock_t mutex;
	int enlisted;
	int contributed;
	int nfilters;
	SharedFilter filters[FLEXIBLE_ARRAY_MEMBER];
};

/* The bytes of shared memory for a node that builds so many filters. */
Size
rf_parallel_build_size(int nfilters)
{
	return offsetof(RfParallelBuild, filters) + sizeof(SharedFilter) * nfilters;
}

/* Sets up that memory in the leader, before any worker has started. */
void
rf_parallel_build_init(RfParallelBuild *shared, int nfilters)
{
	SpinLockInit(&shared->mutex);
	shared->enlisted = shared->contributed = 0;
	shared->nfilters = nfilters;
	for (int i = 0; i < nfilters; i++)
		shared->filters[i] = (SharedFilter){.parts = InvalidDsaPointer};
}

/* Called in the leader, while no worker is running. */
void
rf_parallel_build_reset(RfParallelBuild *shared, dsa_area *area)
{
	shared->enlisted = shared->contributed = 0;
	for (int i = 0; i < shared->nfilters; i++)
		while (DsaPointerIsValid(shared->filters[i].parts))
		{
			dsa_pointer first = shared->filters[i].parts;

			shared->filters[i].parts = ((Link *) dsa_get_address(area, first))->next;
			dsa_free(area, first);
		}
}

/* Says that this process is about to read a part of the keys. */
void
rf_parallel_build_enlist(RfParallelBuild *shared)
{
	SpinLockAcquire(&shared->mutex);
	shared->enlisted++;
	SpinLockRelease(&shared->mutex);
}

typedef struct Destination
{
	RfParallelBuild *shared;
	dsa_area *area;
	int filter;
} Destination;

static RfBuilderPart *
allocate_part(Size size, void *context)
{
	const Destination *to = context;
	SharedFilter *filter = &to->shared->filters[to->filter];
	dsa_pointer pointer =
		dsa_allocate_extended(to->area, MAXALIGN(sizeof(Link)) + size, DSA_ALLOC_NO_OOM);
	Link *link;

	if (!DsaPointerIsValid(pointer))
		return NULL;

	link = dsa_get_address(to->area, pointer);
	SpinLockAcquire(&to->shared->mutex);
	link->next = filter->parts;
	filter->parts = pointer;
	SpinLockRelease(&to->shared->mutex);
	return PART_OF(link);
}

/* Ends the builders.  Returns false if shared memory is short. */
bool
rf_parallel_build_contribute(RfParallelBuild *shared, dsa_area *area,
							 RfFilterBuilder *builders)
{
	for (Destination to = {shared, area, 0}; to.filter < shared->nfilters; to.filter++)
		if (!rf_builder_export(&builders[to.filter], allocate_part, &to))
			return false;

	SpinLockAcquire(&shared->mutex);
	shared->contributed++;
	Assert(shared->contributed <= shared->enlisted);
	SpinLockRelease(&shared->mutex);
	return true;
}

/* Begins the builders anew with all the keys, or returns false if some are missing. */
bool
rf_parallel_build_merge(RfParallelBuild *shared, dsa_area *area,
						RfFilterBuilder *builders)
{
	bool complete;

	SpinLockAcquire(&shared->mutex);
	complete = shared->enlisted > 0 && shared->contributed == shared->enlisted;
	SpinLockRelease(&shared->mutex);

	for (int i = 0; complete && i < shared->nfilters; i++)
	{
		rf_builder_begin(&builders[i]);
		for (dsa_pointer next = shared->filters[i].parts; DsaPointerIsValid(next);)
		{
			Link *link = dsa_get_address(area, next);

			rf_builder_import(&builders[i], PART_OF(link));
			next = link->next;
		}
	}
	return complete;
}

/* Gives the reports that this process has, and takes those that it lacks. */
void
rf_parallel_build_exchange_reports(RfParallelBuild *shared, RfReport *reports)
{
	for (int i = 0; i < shared->nfilters; i++)
	{
		SpinLockAcquire(&shared->mutex);
		if (reports[i].outcome != RF_NOT_BUILT)
			shared->filters[i].report = reports[i];
		else
			reports[i] = shared->filters[i].report;
		SpinLockRelease(&shared->mutex);
	}
}

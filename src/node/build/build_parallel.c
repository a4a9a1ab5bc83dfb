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

#define PART_OF(link) ((RfDraftPart *) ((char *) (link) + MAXALIGN(sizeof(Link))))

typedef struct SharedFilter
{
	dsa_pointer parts; /* a chain of Links, each followed by its part */
	RfReport report;
} SharedFilter;

struct RfShare
{
	slock_t mutex;
	int enlisted;
	int contributed;
	int nfilters;
	SharedFilter filters[FLEXIBLE_ARRAY_MEMBER];
};

Size
rf_share_size(int nfilters)
{
	return offsetof(RfShare, filters) + sizeof(SharedFilter) * nfilters;
}

void
rf_share_init(RfShare *share, int nfilters)
{
	SpinLockInit(&share->mutex);
	share->enlisted = share->contributed = 0;
	share->nfilters = nfilters;
	for (int i = 0; i < nfilters; i++)
		share->filters[i] = (SharedFilter){.parts = InvalidDsaPointer};
}

/* Called in the leader, while no worker is running. */
void
rf_share_reset(RfShare *share, dsa_area *area)
{
	share->enlisted = share->contributed = 0;
	for (int i = 0; i < share->nfilters; i++)
		while (DsaPointerIsValid(share->filters[i].parts))
		{
			dsa_pointer first = share->filters[i].parts;

			share->filters[i].parts = ((Link *) dsa_get_address(area, first))->next;
			dsa_free(area, first);
		}
}

/* Says that this process is about to read a part of the keys. */
void
rf_share_enlist(RfShare *share)
{
	SpinLockAcquire(&share->mutex);
	share->enlisted++;
	SpinLockRelease(&share->mutex);
}

typedef struct Destination
{
	RfShare *share;
	dsa_area *area;
	int filter;
} Destination;

static RfDraftPart *
allocate_part(Size size, void *context)
{
	const Destination *to = context;
	SharedFilter *filter = &to->share->filters[to->filter];
	dsa_pointer pointer =
		dsa_allocate_extended(to->area, MAXALIGN(sizeof(Link)) + size, DSA_ALLOC_NO_OOM);
	Link *link;

	if (!DsaPointerIsValid(pointer))
		return NULL;

	link = dsa_get_address(to->area, pointer);
	SpinLockAcquire(&to->share->mutex);
	link->next = filter->parts;
	filter->parts = pointer;
	SpinLockRelease(&to->share->mutex);
	return PART_OF(link);
}

/* Ends the drafts.  Returns false if shared memory is short. */
bool
rf_share_contribute(RfShare *share, dsa_area *area, RfDraft *drafts)
{
	for (Destination to = {share, area, 0}; to.filter < share->nfilters; to.filter++)
		if (!rf_draft_export(&drafts[to.filter], allocate_part, &to))
			return false;

	SpinLockAcquire(&share->mutex);
	share->contributed++;
	SpinLockRelease(&share->mutex);
	return true;
}

/* Begins the drafts anew with all the keys, or returns false if some are missing. */
bool
rf_share_merge(RfShare *share, dsa_area *area, RfDraft *drafts)
{
	bool complete;

	SpinLockAcquire(&share->mutex);
	complete = share->enlisted > 0 && share->contributed == share->enlisted;
	SpinLockRelease(&share->mutex);

	for (int i = 0; complete && i < share->nfilters; i++)
	{
		rf_draft_begin(&drafts[i]);
		for (dsa_pointer next = share->filters[i].parts; DsaPointerIsValid(next);)
		{
			Link *link = dsa_get_address(area, next);

			rf_draft_import(&drafts[i], PART_OF(link));
			next = link->next;
		}
	}
	return complete;
}

/* Gives the reports that this process has, and takes those that it lacks. */
void
rf_share_exchange_reports(RfShare *share, RfReport *reports)
{
	for (int i = 0; i < share->nfilters; i++)
	{
		SpinLockAcquire(&share->mutex);
		if (reports[i].outcome != RF_NOT_BUILT)
			share->filters[i].report = reports[i];
		else
			reports[i] = share->filters[i].report;
		SpinLockRelease(&share->mutex);
	}
}

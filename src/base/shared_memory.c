/*
 * shared_memory.c
 *	  Getting shared memory in a running server, where failing is no error.
 *
 * Core raises one when memory is short, and a parallel query may not start the
 * subtransaction that would catch it.  But the calls made here take no lock that they do
 * not release before the error, and all that they can leave behind is a segment's
 * descriptor.  A resource owner of their own takes care of that.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "utils/resowner.h"

#include "base/shared_memory.h"

typedef struct Request
{
	const char *name;
	Size size;
	dsm_handle handle;
	bool existed;
	void *result;
} Request;

/* Runs a step, and returns its result or NULL.  A cancel waits until afterwards. */
static void *
attempt(void (*step)(Request *), Request *request)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner caller = CurrentResourceOwner;
	ResourceOwner owner = ResourceOwnerCreate(NULL, "runtime filter shared memory");
	uint32 holdoffs = InterruptHoldoffCount;
	uint32 cancel_holdoffs = QueryCancelHoldoffCount;
	bool exits_on_error = ExitOnAnyError;

	HOLD_INTERRUPTS();
	ExitOnAnyError = false;
	CurrentResourceOwner = owner;
	PG_TRY();
	{
		step(request);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		FlushErrorState();

		/* An error resets these. */
		InterruptHoldoffCount = holdoffs + 1;
		QueryCancelHoldoffCount = cancel_holdoffs;
		ResourceOwnerRelease(owner, RESOURCE_RELEASE_BEFORE_LOCKS, false, false);
	}
	PG_END_TRY();
	CurrentResourceOwner = caller;
	ExitOnAnyError = exits_on_error;
	ResourceOwnerDelete(owner);
	RESUME_INTERRUPTS();
	return request->result;
}

static void
find_struct(Request *request)
{
	request->result = ShmemInitStruct(request->name, request->size, &request->existed);
}

/*
 * Finds a small struct, or takes it from the slack in the server's main segment.  A new
 * one is zeroed, and then passed to "initialize" unless that is NULL.  Returns NULL if
 * the slack has been used up.
 */
void *
rf_shared_struct(const char *name, Size size, void (*initialize)(void *))
{
	Request request = {.name = name, .size = size};

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	if (attempt(find_struct, &request) != NULL && !request.existed)
	{
		memset(request.result, 0, size);
		if (initialize != NULL)
			initialize(request.result);
	}
	LWLockRelease(AddinShmemInitLock);
	return request.result;
}

static void
keep_mapped(Request *request, dsm_segment *segment)
{
	if (segment != NULL)
		dsm_pin_mapping(segment);
	request->result = segment;
}

static void
create_segment(Request *request)
{
	keep_mapped(request, dsm_create(request->size, DSM_CREATE_NULL_IF_MAXSEGMENTS));
}

static void
attach_segment(Request *request)
{
	keep_mapped(request, dsm_attach(request->handle));
}

/* A new segment that stays mapped until it is detached, or NULL. */
dsm_segment *
rf_create_segment(Size size)
{
	return attempt(create_segment, &(Request){.size = size});
}

/* The same for one that another process has created. */
dsm_segment *
rf_attach_segment(dsm_handle handle)
{
	return attempt(attach_segment, &(Request){.handle = handle});
}

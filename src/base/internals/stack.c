/*
 * stack.c
 *	  How much of max_stack_depth is left.
 *
 * Assumes: that the pointer which set_stack_base() returns is the one that core measures
 * from.  If it were not, filters would be refused, or core's own check would raise its
 * error a little sooner.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "tcop/tcopprot.h"

#include "base/internals/stack.h"

/* For what is called at the bottom: catalog lookups, and walks over a key. */
#define STACK_RESERVE (32 * 1024)

/* The bytes that are left beyond the reserve; negative if it has been broken into. */
int64
rf_stack_room(void)
{
	/* The only way to read the point that core measures from is to replace it. */
	pg_stack_base_t base = set_stack_base();
	int64 used = 0;

	restore_stack_base(base);

	/* Some versions set none in single-user mode. */
	if (base != NULL)
		used = (int64) ((intptr_t) base - (intptr_t) __builtin_frame_address(0));
	return (int64) max_stack_depth * 1024 - STACK_RESERVE - Max(used, -used);
}

/*
 * For recursions that the plan's depth does not bound, such as those over expressions.
 * They call this instead of check_stack_depth(), and give their most cautious answer if
 * it is true.
 */
bool
rf_stack_is_low(void)
{
	return rf_stack_room() < 0;
}

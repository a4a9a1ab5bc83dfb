/*
 * room.c
 *	  Arrays that grow, or say that they cannot.
 */
#include "postgres.h"

#include "compute/room.h"

/*
 * Makes an array, which may be NULL, hold at least so many elements of this size, in the
 * current memory context.  The new ones are zero.  If memory is short, it returns false
 * and changes nothing.
 */
bool
rf_grow(void *array_pointer, int *capacity, int count, Size size)
{
	char **array = array_pointer;
	Size wanted = Max((Size) count, 2 * (Size) *capacity);
	char *grown;

	if (wanted > PG_INT32_MAX / 2)
		return false;
	grown = palloc_extended(wanted * size, MCXT_ALLOC_HUGE | MCXT_ALLOC_NO_OOM);
	if (grown == NULL)
		return false;

	if (*array != NULL)
	{
		memcpy(grown, *array, *capacity * size);
		pfree(*array);
	}
	memset(grown + *capacity * size, 0, (wanted - *capacity) * size);
	*array = grown;
	*capacity = (int) wanted;
	return true;
}

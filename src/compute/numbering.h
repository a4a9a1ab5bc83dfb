/*
 * numbering.h
 *	  Giving 64-bit codes the numbers 1, 2, 3 and so on.
 */
#ifndef RF_NUMBERING_H
#define RF_NUMBERING_H

#include "compute/work.h"

/* Starts out zeroed, and grows in the current memory context. */
typedef struct RfNumbering
{
	int last; /* the highest number */
	int capacity;
	int64 *codes; /* by number */

	int32 *slots; /* a number, or zero */
	uint64 nslots;
	int64 base; /* the code of the first slot, unless they are a hash table */
	int shift;	/* from a hash to its slot; zero unless they are */
} RfNumbering;

extern int32 rf_numbering_add(RfNumbering *numbering, int64 code);
extern bool rf_numbering_assign(RfNumbering *numbering, const int64 *codes,
								const RfEntries *entries, int32 *numbers);
extern void rf_numbering_find(const RfNumbering *numbering, const int64 *codes,
							  const RfEntries *entries, int32 *numbers);
extern bool rf_numbering_rebuild(RfNumbering *numbering);

#endif /* RF_NUMBERING_H */

/*
 * dsm_storage.h
 *	  What lies behind dynamic shared memory.
 */
#ifndef RF_DSM_STORAGE_H
#define RF_DSM_STORAGE_H

#include "storage/dsm.h"

/* In bytes */
typedef struct RfDsmSpace
{
	uint64 total;
	uint64 available;
} RfDsmSpace;

extern RfDsmSpace rf_dsm_space(void);
extern void rf_dsm_discard(dsm_segment *segment);

#endif /* RF_DSM_STORAGE_H */

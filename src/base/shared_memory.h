/*
 * shared_memory.h
 *	  Getting shared memory in a running server, where failing is no error.
 */
#ifndef RF_SHARED_MEMORY_H
#define RF_SHARED_MEMORY_H

#include "storage/dsm.h"

extern void *rf_shared_struct(const char *name, Size size, void (*initialize)(void *));
extern dsm_segment *rf_create_segment(Size size);
extern dsm_segment *rf_attach_segment(dsm_handle handle);

#endif /* RF_SHARED_MEMORY_H */

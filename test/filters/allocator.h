/*
 * allocator.h
 *	  Measuring and limiting what the code under test allocates.
 */
#ifndef ALLOCATOR_H
#define ALLOCATOR_H

/* The Makefile puts these in the place of palloc_extended() and pfree(). */
extern void *metered_alloc(Size size, int flags);
extern void metered_free(void *pointer);

/* Starts a measurement, in which any allocation of more than ceiling bytes fails. */
extern void meter_start(Size ceiling);
extern Size meter_peak(void);

#endif /* ALLOCATOR_H */

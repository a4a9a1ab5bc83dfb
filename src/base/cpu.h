/*
 * cpu.h
 *	  What the compiler and the processor offer beyond standard C.
 */
#ifndef RF_CPU_H
#define RF_CPU_H

/* A function with RF_TARGET_AVX2 may be called only if rf_cpu_has_avx2(). */
#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>

#define RF_HAVE_AVX2
#define RF_TARGET_AVX2 __attribute__((target("avx2,popcnt")))
#define rf_cpu_has_avx2() __builtin_cpu_supports("avx2")
#endif

#define RF_CACHE_LINE 64

/* Starts to load any address, valid or not, into the second-level cache. */
#ifdef __GNUC__
#define rf_prefetch(address) __builtin_prefetch((const void *) (address), 0, 2)
#else
#define rf_prefetch(address) ((void) 0)
#endif

#endif /* RF_CPU_H */

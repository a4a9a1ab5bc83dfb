/*
 * cpu.h
 *	  What the compiler and the processor offer beyond standard C.
 */
#ifndef RF_CPU_H
#define RF_CPU_H

/*
 * A function with RF_TARGET_AVX2 may be called only if rf_cpu_has_avx2().  Its file
 * includes <immintrin.h> itself, as that takes longer to compile than most files do.
 */
#if defined(__x86_64__) && defined(__GNUC__)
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

/*
 * Prefetches one address for each row of a loop, which works on a copy, in registers.  A
 * processor that is asked for many lines at once drops the requests, or stalls.
 */
typedef struct RfPacer
{
	uintptr_t next;
	uintptr_t stride;
} RfPacer;

/* One that does nothing, given any address that is mapped. */
#define rf_idle_pacer(address) ((RfPacer){(uintptr_t) (address), 0})

/* To be called once for each row. */
static inline void
rf_keep_pace(RfPacer *pacer)
{
	rf_prefetch(pacer->next);
	pacer->next += pacer->stride;
}

#endif /* RF_CPU_H */

/*
 * explain_count.h
 *	  Showing a counter in EXPLAIN.
 */
#ifndef RF_EXPLAIN_COUNT_H
#define RF_EXPLAIN_COUNT_H

#include "base/compat.h"

/* Shows it under ANALYZE only.  Text leaves out a zero, as core does. */
static inline void
rf_explain_count(const char *label, int64 count, ExplainState *es)
{
	if (es->analyze && (count > 0 || es->format != EXPLAIN_FORMAT_TEXT))
		ExplainPropertyInteger(label, NULL, count, es);
}

#endif /* RF_EXPLAIN_COUNT_H */

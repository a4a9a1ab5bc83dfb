/*
 * explain.h
 *	  What EXPLAIN shows of our nodes.
 */
#ifndef RF_EXPLAIN_H
#define RF_EXPLAIN_H

#include "base/compat.h"

extern void rf_explain_build(CustomScanState *node, List *ancestors, ExplainState *es);
extern void rf_explain_scan(CustomScanState *node, List *ancestors, ExplainState *es);

#endif /* RF_EXPLAIN_H */

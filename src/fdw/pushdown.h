/*
 * pushdown.h
 *	  Sending filters with a postgres_fdw scan's query.
 */
#ifndef RF_PUSHDOWN_H
#define RF_PUSHDOWN_H

#include "foreign/fdwapi.h"

#include "runtime/probe.h"

typedef struct RfPushdown RfPushdown;

extern RfPushdown *rf_pushdown_create(ForeignScanState *node, const FdwRoutine *routine);
extern void rf_pushdown_add(RfPushdown *pushdown, const RfProbe *probe,
							const RfRemoteSpec *spec);
extern void rf_pushdown_update(RfPushdown *pushdown);
extern const char *rf_pushdown_describe(const RfPushdown *pushdown);

#endif /* RF_PUSHDOWN_H */

/*
 * shard.h
 *	  What we rely on in postgres_fdw, and what we ask its server before sending a filter.
 */
#ifndef RF_SHARD_H
#define RF_SHARD_H

#include "foreign/fdwapi.h"

/* A column of a foreign table, as the other server has it. */
typedef struct RfShardColumn
{
	Oid type;		  /* InvalidOid if its values might not be the ones that we see */
	const char *name; /* in the query that rf_shard_restart() makes */
} RfShardColumn;

typedef struct RfShard
{
	RfShardColumn *columns; /* by local attribute number */
	const char *function;	/* that tests a filter's image there, or NULL */
} RfShard;

extern bool rf_shard_query_is_plain(const ForeignScanState *node);
extern RfShard *rf_shard_inspect(ForeignScanState *node, const Bitmapset *attnos);
extern void rf_shard_restart(ForeignScanState *node, const FdwRoutine *routine,
							 const char *condition, List *params);

#endif /* RF_SHARD_H */

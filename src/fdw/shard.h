/*
 * shard.h
 *	  What we ask a postgres_fdw server before sending a filter, and how we send it.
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
	int version;			/* its server_version_num */
	int ntables;			/* the remote table, and its partitions or children */
	bool can_fail;			/* the query evaluates something that might raise an error */
	bool may_have_function; /* it is worth looking for runtime_filter_passes() */
} RfShard;

/* Where a condition goes in the remote query. */
typedef enum RfShardPlace
{
	RF_SHARD_NOWHERE,
	RF_SHARD_IN_SCAN,	/* planned for each partition, and may use its indexes */
	RF_SHARD_ABOVE_SCAN /* planned once, and applied to what the query returns */
} RfShardPlace;

/* Core's operator of this name, whatever the remote search path is. */
#define RF_CORE_OPERATOR(name) " OPERATOR(pg_catalog." name ") "

extern RfShard *rf_shard_inspect(ForeignScanState *node, const Bitmapset *keys,
								 bool may_stop_early, bool quals_can_fail);
extern const char *rf_shard_find_function(ForeignScanState *node, const RfShard *shard);
extern void rf_shard_restart(ForeignScanState *node, const FdwRoutine *routine,
							 const char *in_scan, const char *above_scan, List *params);

#endif /* RF_SHARD_H */

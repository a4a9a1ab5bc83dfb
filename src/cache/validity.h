/*
 * validity.h
 *	  When what is cached of a block is what a snapshot would see in the heap.
 */
#ifndef RF_VALIDITY_H
#define RF_VALIDITY_H

#include "storage/buf.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"

#include "cache/entries.h"

/* What a heap page says of itself. */
typedef struct RfPageState
{
	XLogRecPtr version;
	bool is_all_visible;
} RfPageState;

/* What the visibility map says of a range. */
typedef struct RfMapState
{
	RfBlockSet all_visible;
	XLogRecPtr lsn;
} RfMapState;

extern const char *rf_table_obstacle(Relation table);
extern const char *rf_scan_obstacle(Relation table, Snapshot snapshot);
extern RfTableIdentity rf_identify_table(Relation table);
extern bool rf_identity_is_outdated(const RfTableIdentity *identity);
extern FullTransactionId rf_snapshot_horizon(Snapshot snapshot);
extern RfMapState rf_read_map(Relation table, uint32 range, Buffer *map);
extern RfPageState rf_read_page_state(Relation table, Buffer buffer, Buffer *map);
extern bool rf_page_is_settled(Buffer buffer, Snapshot snapshot);

static inline bool
rf_same_identity(const RfTableIdentity *a, const RfTableIdentity *b)
{
	return a->database == b->database && a->table == b->table &&
		   a->tablespace == b->tablespace && a->file == b->file && a->xmin == b->xmin &&
		   a->types == b->types && a->most_columns == b->most_columns;
}

#endif /* RF_VALIDITY_H */

/*
 * directory.h
 *	  Finding the tables in the column cache, and taking things out of it.
 */
#ifndef RF_DIRECTORY_H
#define RF_DIRECTORY_H

#include "cache/entries.h"

extern bool rf_directory_lock(LWLockMode mode);

/* With that lock */
extern RfCachedTable *rf_directory_find(const RfTableIdentity *identity);
extern RfCachedTable *rf_directory_next(const RfCachedTable *table);

/* With the exclusive lock */
extern void rf_directory_put(RfChunk chunk);
extern void rf_directory_remove(Oid database, Oid table);
extern void rf_drop_range(RfCachedTable *table, uint32 number);
extern void rf_drop_values(RfCachedTable *table, RfRange *range, int place);

/* Without it */
extern void rf_forget_table(Oid table);
extern bool rf_forget_outdated_tables(void);
extern void rf_enforce_cache_size(void);

/* Sets a pointer to each entry in turn. */
#define rf_foreach_cached_table(table) \
	for ((table) = NULL; ((table) = rf_directory_next(table)) != NULL;)

#endif /* RF_DIRECTORY_H */

/*
 * directory.c
 *	  Finding the tables in the column cache, and taking things out of it.
 *
 * The directory has one reference to each chunk that can be reached from it.  A table has
 * at most one entry, which may be of an identity that it no longer has.  Nothing is told
 * to the cache when a table is dropped, as that may happen in a session that has not
 * loaded the library, or in recovery; such entries are found when memory is wanted.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"

#include "base/settings.h"
#include "base/shared_memory.h"
#include "cache/directory.h"
#include "cache/validity.h"

#define NBUCKETS 512

static RfChunk *buckets = NULL;

/* rf_cache_lock(), for those who use the directory. */
bool
rf_directory_lock(LWLockMode mode)
{
	if (buckets == NULL)
		buckets = rf_shared_struct("runtime_filter cache directory",
								   sizeof(RfChunk) * NBUCKETS, NULL);
	return buckets != NULL && rf_cache_lock(mode);
}

static uint32
bucket_of(Oid database, Oid table)
{
	return murmurhash32(hash_combine(database, table)) % NBUCKETS;
}

/* Where a table's entry is linked in, or else the end of its bucket. */
static RfChunk *
find_link(Oid database, Oid table)
{
	RfChunk *link = &buckets[bucket_of(database, table)];

	while (*link != RF_NO_CHUNK)
	{
		RfCachedTable *entry = rf_chunk_address(*link);

		if (entry->identity.database == database && entry->identity.table == table)
			break;
		link = &entry->next;
	}
	return link;
}

/* The entry that has this identity, or NULL.  It is good until the lock is released. */
RfCachedTable *
rf_directory_find(const RfTableIdentity *identity)
{
	RfChunk chunk = *find_link(identity->database, identity->table);
	RfCachedTable *table = chunk != RF_NO_CHUNK ? rf_chunk_address(chunk) : NULL;

	return table != NULL && rf_same_identity(&table->identity, identity) ? table : NULL;
}

/* The entry after this one, or the first if it is NULL; NULL after the last. */
RfCachedTable *
rf_directory_next(const RfCachedTable *table)
{
	RfChunk next = table != NULL ? table->next : RF_NO_CHUNK;
	uint32 bucket = table != NULL ?
						bucket_of(table->identity.database, table->identity.table) + 1 :
						0;

	while (next == RF_NO_CHUNK && bucket < NBUCKETS)
		next = buckets[bucket++];
	return next != RF_NO_CHUNK ? rf_chunk_address(next) : NULL;
}

/* Evicts the values of a range's part.  Its bounds remain. */
void
rf_drop_values(RfCachedTable *table, RfRange *range, int place)
{
	RfPart *part = &range->parts[place];

	if (part->data == RF_NO_CHUNK)
		return;
	table->columns[place].bytes -= rf_chunk_size(part->data);
	rf_chunk_drop(part->data);
	part->data = RF_NO_CHUNK;
	part->has_values = false;
}

/* Evicts a range, if the table has it. */
void
rf_drop_range(RfCachedTable *table, uint32 number)
{
	RfRange *range = rf_table_range(table, number);

	if (range == NULL)
		return;
	for (int place = 0; place < table->ncolumns; place++)
		rf_drop_values(table, range, place);
	rf_chunk_drop(table->ranges[number]);
	table->ranges[number] = RF_NO_CHUNK;
}

static void
remove_at(RfChunk *link)
{
	RfChunk chunk = *link;
	RfCachedTable *table;

	if (chunk == RF_NO_CHUNK)
		return;
	table = rf_chunk_address(chunk);
	for (uint32 number = 0; number < table->nranges; number++)
		rf_drop_range(table, number);
	*link = table->next;
	rf_chunk_drop(chunk);
}

/* Evicts all of a table, whatever its identity. */
void
rf_directory_remove(Oid database, Oid table)
{
	remove_at(find_link(database, table));
}

/* Makes a chunk its table's entry, and takes over the reference.  The old is evicted. */
void
rf_directory_put(RfChunk chunk)
{
	RfCachedTable *table = rf_chunk_address(chunk);
	RfChunk *link = find_link(table->identity.database, table->identity.table);

	remove_at(link);
	table->next = *link;
	*link = chunk;
}

/* Evicts a table of this database. */
void
rf_forget_table(Oid table)
{
	if (!rf_directory_lock(LW_EXCLUSIVE))
		return;
	rf_directory_remove(MyDatabaseId, table);
	rf_cache_unlock();
}

/* Evicts the entries of tables that are gone or changed; returns whether it met any. */
bool
rf_forget_outdated_tables(void)
{
	List *identities = NIL;
	const RfCachedTable *table;
	bool found = false;
	ListCell *cell;

	if (!rf_directory_lock(LW_SHARED))
		return false;
	rf_foreach_cached_table(table)
		identities =
			lappend(identities, memcpy(palloc(sizeof(RfTableIdentity)), &table->identity,
									   sizeof(RfTableIdentity)));
	rf_cache_unlock();

	foreach(cell, identities)
	{
		const RfTableIdentity *identity = lfirst(cell);

		if (!rf_identity_is_outdated(identity) || !rf_directory_lock(LW_EXCLUSIVE))
			continue;
		if (rf_directory_find(identity) != NULL)
			rf_directory_remove(identity->database, identity->table);
		rf_cache_unlock();
		found = true;
	}
	list_free_deep(identities);
	return found;
}

/*
 * To be called when runtime_filter.cache_size may have changed.  Chunks cannot move, so a
 * cache that is now too large is emptied.
 */
void
rf_enforce_cache_size(void)
{
	rf_cache_size_is_new = false;
	if (!rf_arenas_need_attention() || !rf_directory_lock(LW_EXCLUSIVE))
		return;
	if (rf_arenas_size() > rf_arenas_limit())
	{
		for (int bucket = 0; bucket < NBUCKETS; bucket++)
			while (buckets[bucket] != RF_NO_CHUNK)
				remove_at(&buckets[bucket]);
		rf_arenas_trim();
	}
	rf_cache_unlock();
}

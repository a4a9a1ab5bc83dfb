/*
 * collation.c
 *	  Telling the collations that order strings by their bytes.
 *
 * PostgreSQL knows this too, but its header needs ICU's, which a server's development
 * package does not bring along.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "batch/collation.h"

static bool
has_bytewise_locale(int cache, Oid oid, AttrNumber provider_column,
					AttrNumber name_column)
{
	HeapTuple tuple = SearchSysCache1(cache, ObjectIdGetDatum(oid));
	const char *name = "";
	bool is_null;
	char provider;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for the locale of object %u", oid);
	provider = DatumGetChar(SysCacheGetAttr(cache, tuple, provider_column, &is_null));
	if (provider == COLLPROVIDER_LIBC)
		name = TextDatumGetCString(SysCacheGetAttr(cache, tuple, name_column, &is_null));
	ReleaseSysCache(tuple);
	return provider == COLLPROVIDER_BUILTIN || strcmp(name, "C") == 0 ||
		   strcmp(name, "POSIX") == 0;
}

bool
rf_collation_is_bytewise(Oid collation)
{
	if (collation == DEFAULT_COLLATION_OID)
		return has_bytewise_locale(DATABASEOID, MyDatabaseId,
								   Anum_pg_database_datlocprovider,
								   Anum_pg_database_datcollate);
	return has_bytewise_locale(COLLOID, collation, Anum_pg_collation_collprovider,
							   Anum_pg_collation_collcollate);
}

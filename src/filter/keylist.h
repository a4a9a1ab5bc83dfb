/*
 * keylist.h
 *	  The values of a join's keys, for looking them up in partitions, indexes and
 *	  other servers.
 */
#ifndef RF_KEYLIST_H
#define RF_KEYLIST_H

#include "filter/key.h"

typedef struct RfKeyListColumn
{
	RfKeyType key;
	int16 typlen;
	bool typbyval;
	Oid less_op; /* an order that agrees with the join's equality, if there is one */
} RfKeyListColumn;

typedef struct RfKeyList
{
	int ncolumns;
	RfKeyListColumn columns[RF_MAX_COLUMNS];

	/*
	 * If the list is complete, its rows are the distinct keys.  If not, they come in
	 * pairs: the least and the greatest value, in each column that has an order, of some
	 * of the keys.  Only a list that has ranges has more than one pair; they ascend.
	 */
	bool complete;
	bool has_ranges;
	int nrows;
	Datum *values; /* row after row */
} RfKeyList;

typedef struct RfKeyListBuilder RfKeyListBuilder;

/* A builder needs this many times its limit: for the rows, and a hash table or image. */
#define RF_KEYLIST_PEAK_FACTOR 3

extern void rf_keylist_describe(RfKeyListColumn *column, const RfKeyType *key, Oid type);
extern RfKeyListBuilder *rf_keylist_begin(const RfKeyListColumn *columns, int ncolumns,
										  Size limit);
extern bool rf_keylist_add(RfKeyListBuilder *builder, const Datum *values);
extern void rf_keylist_import(RfKeyListBuilder *builder, const bytea *image);
extern bytea *rf_keylist_finish(RfKeyListBuilder *builder);
extern Datum rf_keylist_bound(const RfKeyListColumn *column, int64 code);
extern bytea *rf_keylist_of_ranges(const RfKeyListColumn *column, const RfRangeSet *set);

extern RfKeyList *rf_keylist_open(const bytea *image);
extern bool rf_keylist_is_ordered_as(const RfKeyListColumn *column, Oid opfamily,
									 Oid collation);
extern void rf_keylist_bounds(const RfKeyList *list, int column, Datum *min, Datum *max);
extern Datum *rf_keylist_column(const RfKeyList *list, int column, int *nvalues);

#endif /* RF_KEYLIST_H */

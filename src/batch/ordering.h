/*
 * ordering.h
 *	  Codes that sort as the values of a column do.
 */
#ifndef RF_ORDERING_H
#define RF_ORDERING_H

#include "datatype/timestamp.h"
#include "pgtime.h"

#include "batch/vector.h"
#include "filter/key.h"
#include "filter/ranges.h"

typedef enum RfOrdering
{
	RF_ORDER_NONE, /* the values have no codes */
	RF_ORDER_INTEGER,
	RF_ORDER_FLOAT4,
	RF_ORDER_FLOAT8,
	RF_ORDER_NUMERIC
} RfOrdering;

/*
 * Where a value lies among the codes of a column.  Codes below "low" stand for lesser
 * values, and those above "high" for greater ones.  There may be none in between.
 */
typedef struct RfRank
{
	int64 low;
	int64 high;
	bool is_exact; /* those in between are equal to it; otherwise they may be anything */
} RfRank;

extern RfOrdering rf_ordering_for(Oid column_type, Oid value_type);
extern bool rf_ordered_key_type(Oid type, RfKeyType *key);
extern RfOrdering rf_encoding_ordering(RfEncoding encoding);
extern bool rf_zone_offsets(const pg_tz *zone, Timestamp when, RfCodeRange *offsets);
extern void rf_order_vector(RfOrdering ordering, RfVector *vector, RfMask *unreadable);
extern RfRank rf_rank_value(RfOrdering ordering, Oid column_type, Oid value_type,
							Datum value);
extern bool rf_rank_needs_zone(Oid column_type, Oid value_type);

#endif /* RF_ORDERING_H */

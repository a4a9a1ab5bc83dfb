/*
 * zone.h
 *	  What a source knows of some rows without reading them.
 */
#ifndef RF_ZONE_H
#define RF_ZONE_H

#include "access/attnum.h"

#include "batch/ordering.h"

/* Of the codes of a column's values.  If all are NULL, min is above max. */
typedef struct RfBounds
{
	int64 min;
	int64 max;
	bool has_nulls;
} RfBounds;

#define RF_NO_VALUES ((RfBounds){PG_INT64_MAX, PG_INT64_MIN, false})

typedef struct RfZoneColumn
{
	AttrNumber column;
	RfOrdering ordering; /* that the codes are in */
	const RfBounds *bounds;
} RfZoneColumn;

typedef struct RfZone
{
	int ncolumns;
	RfZoneColumn *columns;
} RfZone;

/*
 * A column's bounds in this ordering, or NULL if they are not known.  With RF_ORDER_NONE
 * any will do, as only whether there are NULLs and values is of interest.
 */
static inline const RfBounds *
rf_zone_bounds(const RfZone *zone, AttrNumber column, RfOrdering ordering)
{
	for (int i = 0; i < zone->ncolumns; i++)
		if (zone->columns[i].column == column &&
			(ordering == RF_ORDER_NONE || zone->columns[i].ordering == ordering))
			return zone->columns[i].bounds;
	return NULL;
}

#endif /* RF_ZONE_H */

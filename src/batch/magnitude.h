/*
 * magnitude.h
 *	  Showing that some arithmetic will not overflow for a row.
 */
#ifndef RF_MAGNITUDE_H
#define RF_MAGNITUDE_H

#include "executor/tuptable.h"
#include "nodes/primnodes.h"

extern bool rf_is_moderate(const Expr *expr, TupleTableSlot *slot);

#endif /* RF_MAGNITUDE_H */

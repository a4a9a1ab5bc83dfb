/*
 * shared_list.h
 *	  Binding a long list once for all the scans of a query.
 */
#ifndef RF_SHARED_LIST_H
#define RF_SHARED_LIST_H

#include "batch/condition.h"

extern const RfTest *rf_shared_list_test(const RfCondition *leaf, Datum value,
										 EState *estate);

#endif /* RF_SHARED_LIST_H */

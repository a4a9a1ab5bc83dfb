/*
 * bind.h
 *	  Turning a condition's leaf and the value of its argument into a test.
 */
#ifndef RF_BIND_H
#define RF_BIND_H

#include "batch/condition.h"

extern RfTest rf_bind_test(const RfCondition *leaf, Datum value, bool isnull);

#endif /* RF_BIND_H */

/*
 * recognize.h
 *	  Finding the quals that can be tested on vectors.
 */
#ifndef RF_RECOGNIZE_H
#define RF_RECOGNIZE_H

#include "batch/condition.h"

extern RfCondition *rf_recognize_condition(Expr *qual);

#endif /* RF_RECOGNIZE_H */

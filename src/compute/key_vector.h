/*
 * key_vector.h
 *	  Finding the row of a dimension that each entry joins.
 */
#ifndef RF_KEY_VECTOR_H
#define RF_KEY_VECTOR_H

#include "compute/work.h"

typedef struct RfKeyVector RfKeyVector;

extern RfKeyVector *rf_key_vector_create(const List *operators, const List *collations,
										 double nrows);
extern int32 rf_key_vector_add(RfKeyVector *vector, const Datum *keys);
extern int rf_key_vector_find(RfKeyVector *vector, RfWork *work, const RfValues *keys,
							  bool any_will_do, int32 *rows);

#endif /* RF_KEY_VECTOR_H */

/*
 * brin.h
 *	  Finding a filter's keys through BRIN indexes.
 */
#ifndef RF_BRIN_H
#define RF_BRIN_H

#include "skip/lookup.h"

extern void rf_search_brin(RfSearch *search, const List *lookups);

#endif /* RF_BRIN_H */

/*
 * btree.h
 *	  Finding a filter's keys through b-trees, and through hash indexes in the same way.
 */
#ifndef RF_BTREE_H
#define RF_BTREE_H

#include "skip/lookup.h"

extern void rf_search_btree(RfSearch *search, const List *lookups);

#endif /* RF_BTREE_H */

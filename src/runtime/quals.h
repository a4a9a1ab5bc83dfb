/*
 * quals.h
 *	  The quals of a scan that can be tested a page at a time.
 */
#ifndef RF_QUALS_H
#define RF_QUALS_H

#include "access/tupdesc.h"
#include "nodes/pg_list.h"

extern List *rf_find_page_quals(const List *quals, TupleDesc desc);

#endif /* RF_QUALS_H */

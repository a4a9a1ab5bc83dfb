/*
 * constraints.h
 *	  Ruling out a table by its CHECK constraints.
 */
#ifndef RF_CONSTRAINTS_H
#define RF_CONSTRAINTS_H

#include "filter/keylist.h"

extern bool rf_constraints_refute(Oid table, AttrNumber column, const RfKeyList *list,
								  int list_column);

#endif /* RF_CONSTRAINTS_H */

/*
 * top_n.h
 *	  The best keys that a bounded Sort has been given.
 */
#ifndef RF_TOP_N_H
#define RF_TOP_N_H

#include "filter/ranges.h"

typedef struct RfTopN RfTopN;

extern RfTopN *rf_top_n_create(int64 count, bool is_descending);
extern bool rf_top_n_add(RfTopN *best, int64 code, RfCodeRange *wanted);

#endif /* RF_TOP_N_H */

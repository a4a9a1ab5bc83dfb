/*
 * hashed.h
 *	  Finding partners in the table of a hash join.
 */
#ifndef RF_HASHED_H
#define RF_HASHED_H

#include "compute/work.h"

typedef struct RfHashed RfHashed;

extern bool rf_has_toasted_keys(HashJoinState *join);
extern RfHashed *rf_hashed_create(HashJoinState *join, const List *columns,
								  ExprContext *econtext);
extern RfPartners *rf_hashed_partners(const RfHashed *hashed);
extern int rf_hashed_find(RfHashed *hashed, RfWork *work, const RfValues *keys,
						  bool first_will_do);
extern void rf_hashed_mark(const RfHashed *hashed, const RfEntries *entries);

#endif /* RF_HASHED_H */

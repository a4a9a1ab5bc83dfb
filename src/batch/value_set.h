/*
 * value_set.h
 *	  The values on the right of IN, as codes or as strings of bytes.
 */
#ifndef RF_VALUE_SET_H
#define RF_VALUE_SET_H

#include "batch/vector.h"
#include "filter/key.h"

/* A set holds either codes or bytes, and lives in the context in which it is created. */
typedef struct RfValueSet RfValueSet;

/* What a member takes at most, beside its bytes. */
#define RF_SET_MEMBER_SIZE 64

extern RfValueSet *rf_value_set_create(int capacity);
extern void rf_value_set_add_code(RfValueSet *set, int64 code);
extern void rf_value_set_add_bytes(RfValueSet *set, RfBytes bytes);
extern bool rf_value_set_overlaps(const RfValueSet *set, int64 min, int64 max);
extern void rf_value_set_match_codes(const RfValueSet *set, const RfVector *codes,
									 RfMask *matches);
extern bool rf_value_set_has_bytes(const RfValueSet *set, RfBytes bytes);
extern void rf_value_set_match_bytes(const RfValueSet *set, const RfVector *vector,
									 RfEncoding encoding, const RfMask *readable,
									 RfMask *matches);

#endif /* RF_VALUE_SET_H */

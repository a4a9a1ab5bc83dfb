/*
 * preimage.h
 *	  The filter on a column that follows from one on a monotonic function of it.
 */
#ifndef RF_PREIMAGE_H
#define RF_PREIMAGE_H

#include "runtime/registry.h"
#include "spec/spec.h"

typedef struct RfPreimage RfPreimage;

extern RfPreimage *rf_preimage_for(RfEntry *published, const RfUseSpec *use,
								   RfEntry **entry);
extern const RfFilter *rf_preimage_filter(RfPreimage *preimage);

#endif /* RF_PREIMAGE_H */

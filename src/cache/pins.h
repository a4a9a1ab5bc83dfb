/*
 * pins.h
 *	  References to chunks that are given up when a query fails.
 */
#ifndef RF_PINS_H
#define RF_PINS_H

#include "cache/arenas.h"

typedef struct RfPins RfPins;

extern RfPins *rf_pins_create(int count);
extern void rf_pins_put(RfPins *pins, int i, RfChunk chunk);
extern RfChunk rf_pins_get(const RfPins *pins, int i);
extern void rf_pins_release_all(RfPins *pins);
extern void rf_pins_destroy(RfPins *pins);

#endif /* RF_PINS_H */

/*
 * sightings.h
 *	  Remembering which columns have been scanned before.
 */
#ifndef RF_SIGHTINGS_H
#define RF_SIGHTINGS_H

#include "cache/entries.h"

extern void rf_note_sighting(const RfTableIdentity *identity, AttrNumber column);
extern bool rf_was_sighted(const RfTableIdentity *identity, AttrNumber column);

#endif /* RF_SIGHTINGS_H */

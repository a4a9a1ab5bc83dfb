/*
 * zones.h
 *	  Ruling out a zone of rows by its bounds.
 */
#ifndef RF_ZONES_H
#define RF_ZONES_H

#include "batch/condition.h"
#include "batch/zone.h"
#include "runtime/probe.h"

extern bool rf_probe_rules_out(const RfProbe *probe, const RfZone *zone);
extern bool rf_condition_rules_out(const RfCondition *condition, const RfZone *zone);

#endif /* RF_ZONES_H */

/*
 * screen.h
 *	  Testing quals a page at a time in the sequential scan that feeds a build.
 */
#ifndef RF_SCREEN_H
#define RF_SCREEN_H

#include "nodes/execnodes.h"

extern bool rf_screen_scan(PlanState *node, int nquals);

#endif /* RF_SCREEN_H */

/*
 * build.h
 *	  The RuntimeFilterBuild node.
 */
#ifndef RF_BUILD_H
#define RF_BUILD_H

#include "node/build/build_state.h"

extern const CustomScanMethods rf_build_methods;

extern void rf_build_enable(RfBuildState *state, PlanState *join);
extern void rf_build_expect_stop(RfBuildState *state);

#endif /* RF_BUILD_H */

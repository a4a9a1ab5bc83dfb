/*
 * build_modes.h
 *	  How RuntimeFilterBuild comes by its keys, in each RfBuildMode.
 */
#ifndef RF_BUILD_MODES_H
#define RF_BUILD_MODES_H

#include "node/build/build_state.h"

typedef struct RfBuildRoutine
{
	ExecProcNodeMtd exec;
	RfProvider provide;
} RfBuildRoutine;

extern const RfBuildRoutine rf_build_routines[]; /* by RfBuildMode */

extern void rf_build_give_up(RfBuildState *state, RfOutcome outcome);

#endif /* RF_BUILD_MODES_H */

/*
 * launcher.h
 *	  Launching a Gather's workers only when its leader finds that it needs them.
 */
#ifndef RF_LAUNCHER_H
#define RF_LAUNCHER_H

#include "node/scan/scan_state.h"

extern void rf_delay_workers(PlanState *gather);
extern void rf_watch_progress(RfScanState *state);
extern void rf_note_table_done(RfScanState *state);
extern void rf_stop_watching(RfScanState *state);

#endif /* RF_LAUNCHER_H */

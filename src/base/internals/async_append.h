/*
 * async_append.h
 *	  Keeping a rescanned Append from ending on the answer to an old request.
 */
#ifndef RF_ASYNC_APPEND_H
#define RF_ASYNC_APPEND_H

#include "nodes/execnodes.h"

extern List *rf_expect_stale_answers(const AppendState *append);
extern void rf_discard_stale_answers(AppendState *append, List *requests);

#endif /* RF_ASYNC_APPEND_H */

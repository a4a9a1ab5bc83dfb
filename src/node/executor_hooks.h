/*
 * executor_hooks.h
 *	  Connecting the nodes of a plan that is about to run.
 */
#ifndef RF_EXECUTOR_HOOKS_H
#define RF_EXECUTOR_HOOKS_H

extern void rf_executor_init(void);

#endif /* RF_EXECUTOR_HOOKS_H */

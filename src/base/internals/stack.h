/*
 * stack.h
 *	  How much of max_stack_depth is left.
 */
#ifndef RF_STACK_H
#define RF_STACK_H

extern int64 rf_stack_room(void);
extern bool rf_stack_is_low(void);

#endif /* RF_STACK_H */

/*
 * operations.h
 *	  Recognizing the built-in arithmetic on integers.
 */
#ifndef RF_OPERATIONS_H
#define RF_OPERATIONS_H

#include "nodes/primnodes.h"

typedef enum RfOperation
{
	RF_NO_OPERATION,
	RF_ADD,
	RF_SUBTRACT,
	RF_MULTIPLY,
	RF_DIVIDE,
	RF_MODULO,
	RF_CAST
} RfOperation;

extern bool rf_read_call(const Expr *expr, Oid *function, const List **args);
extern RfOperation rf_integer_operation(Oid function);

#endif /* RF_OPERATIONS_H */

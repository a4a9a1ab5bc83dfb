/*
 * condition.h
 *	  A scan's own conditions, in a form that can be tested on vectors.
 *
 * A condition is a tree of AND and OR.  A leaf compares one column with an *argument*: an
 * expression that has the same value throughout a pass over the table.  It is made in
 * three steps:
 *
 *	  recognize.c	turns a qual into a tree, if it has the right form;
 *	  bind.c		turns a leaf and its argument's value into a test;
 *	  evaluate.c	runs the tests on a batch.
 *
 * A test never fails, and calls no code of the user's.  It tells whether a row passes as
 * the qual would, or else admits that it is in doubt, and leaves the row to PostgreSQL's
 * evaluator.  The planner has pushed NOT down to the leaves, so a part that is NULL for a
 * row has the same effect on the result as one that is false.
 */
#ifndef RF_CONDITION_H
#define RF_CONDITION_H

#include "access/stratnum.h"
#include "nodes/execnodes.h"

#include "batch/ordering.h"
#include "batch/value_set.h"

typedef enum RfConditionKind
{
	RF_CONDITION_AND,
	RF_CONDITION_OR,
	RF_CONDITION_ARGUMENT, /* a boolean argument, and no column */
	RF_CONDITION_IS_NULL,
	RF_CONDITION_COMPARISON,
	RF_CONDITION_IN,
	RF_CONDITION_LIKE
} RfConditionKind;

typedef enum RfTestKind
{
	RF_TEST_UNBOUND,  /* the argument has not been evaluated in this pass */
	RF_TEST_IN_DOUBT, /* its value is one that we have no test for */
	RF_TEST_CONSTANT, /* the answer is "passes" for every row */
	RF_TEST_NULL,
	RF_TEST_RANK,	/* compare the column's codes with "rank" */
	RF_TEST_SET,	/* look its codes or bytes up in "set" */
	RF_TEST_PREFIX, /* its bytes must begin with "bytes" */
	RF_TEST_BYTES,	/* compare its bytes with "bytes" */
	RF_TEST_ENUM	/* ask "labels" */
} RfTestKind;

/* What the operator has said of an enum's labels so far, by their OIDs' low bits. */
#define RF_KNOWN_LABELS 256

typedef struct RfLabelCache
{
	FmgrInfo function;
	Datum argument;
	Oid labels[RF_KNOWN_LABELS];
	bool passes[RF_KNOWN_LABELS];
} RfLabelCache;

typedef struct RfTest
{
	RfTestKind kind;
	bool passes;
	int nelements; /* of the list that it was made from */
	RfRank rank;
	RfValueSet *set;
	RfBytes bytes;
	RfLabelCache *labels;
} RfTest;

typedef struct RfCondition
{
	RfConditionKind kind;
	List *parts; /* of AND and OR, in the order in which PostgreSQL evaluates them */

	/* The column of a leaf.  It is compared by its ordering's codes, or else as bytes. */
	AttrNumber column;
	Oid column_type; /* as the operator takes it */
	RfOrdering ordering;
	RfEncoding column_encoding;

	/* "column <strategy> argument" */
	Oid opno;
	Oid collation;
	StrategyNumber strategy;
	bool is_negated;  /* for a column that is not NULL, the answer is the opposite */
	bool passes_null; /* the answer for one that is */
	Expr *argument;
	Oid argument_type; /* as the operator takes it; for IN, that of the elements */

	/* At run time */
	ExprState *argument_state; /* unless it is a constant or a hashed subquery */
	bool was_evaluated;		   /* the argument, by PostgreSQL's evaluator in this pass */
	int64 debt;			/* rows to be tested before the argument is worth binding again */
	int64 rows_unbound; /* that have come to a subquery in this pass, before its test */
	RfTest test;
} RfCondition;

#endif /* RF_CONDITION_H */

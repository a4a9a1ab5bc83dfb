/*
 * formula.h
 *	  Computing the codes of a key's column on vectors.
 */
#ifndef RF_FORMULA_H
#define RF_FORMULA_H

#include "nodes/primnodes.h"

#include "batch/batch.h"

typedef struct RfFormula RfFormula;

/* What the formulas of one key share while they are computed for a batch. */
typedef struct RfComputation
{
	RfBatchSource *source;
	bool skips_toasted; /* values, which are then in doubt */
	bool has_doubts;	/* starts out false */
	RfMask doubts;		/* if so, the entries whose codes and NULLs mean nothing */
} RfComputation;

extern RfFormula *rf_recognize_formula(Expr *expr, const RfKeyType *type);
extern double rf_formula_prepare(RfFormula *formula, RfBatchSource *source);
extern void rf_formula_compute(const RfFormula *formula, RfComputation *computation,
							   RfVector *codes);

#endif /* RF_FORMULA_H */

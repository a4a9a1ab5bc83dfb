/*
 * term.h
 *	  Computing an expression over a star for the entries of a batch.
 */
#ifndef RF_TERM_H
#define RF_TERM_H

#include "compute/work.h"

typedef struct RfTerm RfTerm;

extern RfTerm *rf_make_term(RfWork *work, Expr *expr, bool as_decimal);
extern List *rf_make_terms(RfWork *work, const List *exprs);
extern RfValues rf_compute(RfWork *work, RfTerm *term, const RfEntries *entries);
extern void rf_keep_passing(RfWork *work, const List *conditions, RfEntries *entries);

#endif /* RF_TERM_H */

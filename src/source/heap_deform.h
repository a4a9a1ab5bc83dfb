/*
 * heap_deform.h
 *	  Reading one column of many tuples, straight from a heap page.
 */
#ifndef RF_HEAP_DEFORM_H
#define RF_HEAP_DEFORM_H

#include "access/tupdesc.h"

#include "batch/vector.h"
#include "source/heap_page.h"

typedef struct RfDeformer RfDeformer;

extern RfDeformer *rf_deformer_create(TupleDesc desc, RfHeapPage *page);
extern double rf_deformer_prepare(RfDeformer *deformer, AttrNumber column);
extern void rf_deformer_reset(RfDeformer *deformer);
extern void rf_deformer_read(RfDeformer *deformer, AttrNumber column, const uint16 *rows,
							 int nrows, RfVector *vector);

#endif /* RF_HEAP_DEFORM_H */

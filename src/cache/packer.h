/*
 * packer.h
 *	  Making a part from the values of a range's blocks.
 */
#ifndef RF_PACKER_H
#define RF_PACKER_H

#include "catalog/pg_attribute.h"

#include "cache/entries.h"

typedef struct RfPacker RfPacker;

extern RfPacker *rf_packer_create(const FormData_pg_attribute *attribute,
								  RfOrdering ordering);
extern void rf_packer_reset(RfPacker *packer);
extern void rf_packer_add(RfPacker *packer, int place, int first_row, RfVector *vector);
extern Size rf_packer_finish(RfPacker *packer, int nrows, RfPart *part);
extern void rf_packer_write(const RfPacker *packer, const RfPacking *packing, char *data);

#endif /* RF_PACKER_H */

/*
 * collation.h
 *	  Telling the collations that order strings by their bytes.
 */
#ifndef RF_COLLATION_H
#define RF_COLLATION_H

extern bool rf_collation_is_bytewise(Oid collation);

#endif /* RF_COLLATION_H */

/*
 * dictionary.h
 *	  Numbering the values of any type, and keeping a copy of each.
 */
#ifndef RF_DICTIONARY_H
#define RF_DICTIONARY_H

#include "compute/numbering.h"

/* In place of the number of a value that is toasted or long.  That of NULL is zero. */
#define RF_NO_NUMBER (-1)

typedef struct RfDictionary
{
	int16 length;
	bool by_value;
	RfNumbering numbering; /* of the values, or else of their hashes */
	int capacity;
	Datum *copies; /* by number, unless they are passed by value */
} RfDictionary;

extern void rf_dictionary_init(RfDictionary *dictionary, Oid type);
extern bool rf_dictionary_assign(RfDictionary *dictionary, RfValues values,
								 const RfEntries *entries, int32 *numbers);

/* The value that has a number above zero. */
static inline Datum
rf_dictionary_value(const RfDictionary *dictionary, int32 number)
{
	return dictionary->by_value ? (Datum) dictionary->numbering.codes[number] :
								  dictionary->copies[number];
}

#endif /* RF_DICTIONARY_H */

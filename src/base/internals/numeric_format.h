/*
 * numeric_format.h
 *	  Reading the digits of a numeric value.
 *
 * Assumes: the layout that is private to core's numeric.c.  It is what tables hold, so
 * pg_upgrade keeps it from changing, and rf_numeric_format_is_known() checks it.
 */
#ifndef RF_NUMERIC_FORMAT_H
#define RF_NUMERIC_FORMAT_H

#include "base/compat.h"

#define RF_NUMERIC_BASE 10000

typedef enum RfNumericKind
{
	RF_NUMERIC_FINITE,
	RF_NUMERIC_MINUS_INFINITY,
	RF_NUMERIC_INFINITY,
	RF_NUMERIC_NAN
} RfNumericKind;

/* A finite value has no leading or trailing zero digits, so zero has none at all. */
typedef struct RfNumeric
{
	RfNumericKind kind;
	bool is_negative;
	int weight; /* the power of RF_NUMERIC_BASE that the first digit stands for */
	int scale;	/* the decimal digits that are shown after the point */
	int ndigits;
	const char *digits; /* see rf_numeric_digit() */
} RfNumeric;

extern bool rf_numeric_format_is_known(void);

/* A value with a short varlena header is not aligned. */
static inline uint16
rf_numeric_word(const char *words, int i)
{
	uint16 word;

	memcpy(&word, words + i * (ptrdiff_t) sizeof(word), sizeof(word));
	return word;
}

#define rf_numeric_digit(numeric, i) rf_numeric_word((numeric)->digits, i)

/* Takes apart a value that is neither compressed nor stored out of line. */
static inline RfNumeric
rf_numeric_unpack(const void *value)
{
	const char *words = VARDATA_ANY(value);
	int nwords = (int) (VARSIZE_ANY_EXHDR(value) / sizeof(uint16));
	uint16 header = rf_numeric_word(words, 0);

	/* The top two bits tell the short form, a special value, or the long form's sign. */
	if (likely(header >> 14 == 2))
		return (RfNumeric){.is_negative = (header & 0x2000) != 0,
						   .weight = (header & 0x3F) - (header & 0x40),
						   .scale = (header >> 7) & 0x3F,
						   .ndigits = nwords - 1,
						   .digits = words + sizeof(uint16)};
	if (header >> 14 == 3)
		return (RfNumeric){.kind = header == 0xD000 ? RF_NUMERIC_INFINITY :
								   header == 0xF000 ? RF_NUMERIC_MINUS_INFINITY :
													  RF_NUMERIC_NAN};
	return (RfNumeric){.is_negative = header >> 14 == 1,
					   .weight = (int16) rf_numeric_word(words, 1),
					   .scale = header & 0x3FFF,
					   .ndigits = nwords - 2,
					   .digits = words + 2 * sizeof(uint16)};
}

#endif /* RF_NUMERIC_FORMAT_H */

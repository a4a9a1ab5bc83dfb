/*
 * numeric_format.c
 *	  Checking that numeric values are stored as numeric_format.h assumes.
 */
#include "postgres.h"

#include "utils/numeric.h"

#include "base/internals/numeric_format.h"

/* Is a sample laid out as we expect?  Core's numeric.c can be built for another base. */
bool
rf_numeric_format_is_known(void)
{
	Numeric sample = int64_to_numeric(-123450000);
	RfNumeric parts = rf_numeric_unpack(sample);
	bool is_known = parts.kind == RF_NUMERIC_FINITE && parts.is_negative &&
					parts.weight == 2 && parts.ndigits == 2 &&
					rf_numeric_digit(&parts, 0) == 1 &&
					rf_numeric_digit(&parts, 1) == 2345;

	pfree(sample);
	return is_known;
}

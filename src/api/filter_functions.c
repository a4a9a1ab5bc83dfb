/*
 * filter_functions.c
 *	  runtime_filter_passes(), by which a shard tests a filter that it was sent.
 *
 * Anyone can call it with anything.  rf_filter_open_image() validates the image on every
 * call, which costs less than finding out whether it is the same as before.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "filter/filter.h"
#include "filter/key.h"

PG_FUNCTION_INFO_V1(rf_passes);

static RfEncoder *
make_encoders(FunctionCallInfo fcinfo)
{
	RfEncoder *encoders =
		MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(RfEncoder) * PG_NARGS());

	for (int i = 1; i < PG_NARGS(); i++)
	{
		Oid type = get_fn_expr_argtype(fcinfo->flinfo, i);

		if (!OidIsValid(type))
			elog(ERROR, "could not determine the type of a runtime filter's key");
		encoders[i].encoding = rf_raw_encoding(getBaseType(type));
		if (encoders[i].encoding == RF_ENCODE_FUNCTION)
			ereport(
				ERROR,
				(errcode(ERRCODE_DATATYPE_MISMATCH),
				 errmsg("a runtime filter cannot test a key of type %s",
						format_type_be(type)),
				 errdetail(
					 "Keys are integers, dates, times, timestamps, UUIDs or strings.")));
	}
	return encoders;
}

/* Takes an image and a key's columns, none NULL.  False only if the key is not in it. */
Datum
rf_passes(PG_FUNCTION_ARGS)
{
	const RfEncoder *encoders = fcinfo->flinfo->fn_extra;
	RfFilter filter;
	int64 code;

	if (encoders == NULL)
		encoders = fcinfo->flinfo->fn_extra = make_encoders(fcinfo);
	rf_filter_open_image(&filter, PG_GETARG_BYTEA_PP(0));

	code = rf_encode(&encoders[1], PG_GETARG_DATUM(1));
	for (int i = 2; i < PG_NARGS(); i++)
		code = rf_combine_codes(code, rf_encode(&encoders[i], PG_GETARG_DATUM(i)));
	PG_RETURN_BOOL(rf_filter_contains(&filter, code));
}

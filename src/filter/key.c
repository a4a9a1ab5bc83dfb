/*
 * key.c
 *	  Turning join keys into 64-bit codes.
 *
 * A filter is a set of codes, and all that it needs of them is that keys which the join
 * finds equal get the same code.  Where the operator's "equal" means byte-equal, the code
 * is the integer itself or a hash of the bytes.  Everything else goes through the
 * operator's own hash functions, as the join does.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "filter/hash.h"
#include "filter/key.h"
#include "filter/order_codes.h"

/* Does this equality function compare bytes (or, for bpchar, all but the padding)? */
static bool
compares_bytes(Oid function, Oid collation)
{
	switch (function)
	{
		case F_BOOLEQ:
		case F_CHAREQ:
		case F_INT2EQ:
		case F_INT24EQ:
		case F_INT28EQ:
		case F_INT42EQ:
		case F_INT4EQ:
		case F_INT48EQ:
		case F_INT82EQ:
		case F_INT84EQ:
		case F_INT8EQ:
		case F_OIDEQ:
		case F_ENUM_EQ:
		case F_DATE_EQ:
		case F_TIME_EQ:
		case F_TIMESTAMP_EQ:
		case F_TIMESTAMPTZ_EQ:
		case F_UUID_EQ:
		case F_BYTEAEQ:
			return true;
		case F_TEXTEQ:
		case F_NAMEEQ:
		case F_NAMEEQTEXT:
		case F_TEXTEQNAME:
		case F_BPCHAREQ:
			return OidIsValid(collation) && get_collation_isdeterministic(collation);
		default:
			return false;
	}
}

/*
 * The encoding of a type under byte equality; RF_ENCODE_FUNCTION if it has none.  A type
 * that has one can also be tested for equality on vectors and by runtime_filter_passes(),
 * and its output function is taken never to fail.
 */
RfEncoding
rf_raw_encoding(Oid type)
{
	switch (type)
	{
		case BOOLOID:
		case CHAROID:
			return RF_ENCODE_INT8;
		case INT2OID:
			return RF_ENCODE_INT16;
		case INT4OID:
		case OIDOID:
		case ANYENUMOID:
		case DATEOID:
			return RF_ENCODE_INT32;
		case INT8OID:
		case TIMEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return RF_ENCODE_INT64;
		case UUIDOID:
			return RF_ENCODE_UUID;
		case TEXTOID:
		case VARCHAROID:
		case BYTEAOID:
			return RF_ENCODE_VARLENA;
		case NAMEOID:
			return RF_ENCODE_NAME;
		case BPCHAROID:
			return RF_ENCODE_BPCHAR;
		default:
			return RF_ENCODE_FUNCTION;
	}
}

/*
 * Works out how to encode each input of an operator.  Returns false if the operator is
 * not a strict, hashable equality.
 */
bool
rf_key_types(Oid eqop, Oid collation, RfKeyType *left, RfKeyType *right)
{
	Oid function = get_opcode(eqop);

	*left = (RfKeyType){RF_ENCODE_FUNCTION, InvalidOid, eqop, collation, InvalidOid};
	*right = *left;
	op_input_types(eqop, &left->type, &right->type);

	if (compares_bytes(function, collation))
	{
		left->encoding = rf_raw_encoding(left->type);
		right->encoding = rf_raw_encoding(right->type);
		return left->encoding != RF_ENCODE_FUNCTION &&
			   right->encoding != RF_ENCODE_FUNCTION;
	}
	return func_strict(function) &&
		   get_op_hash_functions(eqop, &left->hashproc, &right->hashproc);
}

/*
 * Given two ways to encode the same column: do they yield the same codes?  If so, what is
 * equal under the one operator gets one code under the other.
 */
bool
rf_same_equality(const RfKeyType *a, const RfKeyType *b)
{
	if (a->encoding != b->encoding)
		return false;
	return a->encoding != RF_ENCODE_FUNCTION ||
		   (a->hashproc == b->hashproc && a->collation == b->collation &&
			equality_ops_are_compatible(a->eqop, b->eqop));
}

/*
 * May this key be encoded for rows that the user must not see?  No hash function is
 * marked leakproof, so the built-in ones that cannot fail are listed here.
 */
bool
rf_key_hash_is_harmless(const RfKeyType *key)
{
	if (key->encoding != RF_ENCODE_FUNCTION)
		return true;

	switch (key->hashproc)
	{
		case F_HASHFLOAT4:
		case F_HASHFLOAT8:
		case F_HASH_NUMERIC:
		case F_INTERVAL_HASH:
		case F_TIMETZ_HASH:
		case F_HASHINET:
		case F_HASHMACADDR:
		case F_HASHMACADDR8:
		case F_HASHTID:
		case F_PG_LSN_HASH:
			return true;
		case F_HASHTEXT:
		case F_HASHBPCHAR:
			return OidIsValid(key->collation);
		default:
			return false;
	}
}

/*
 * Would an index or a partition key with this operator family and collation find all the
 * values that the join finds equal to a key?  Deterministic collations differ in order
 * alone.
 */
bool
rf_key_fits_opfamily(const RfKeyType *key, Oid opfamily, Oid collation)
{
	if (!op_in_opfamily(key->eqop, opfamily))
		return false;
	if (collation == key->collation || !OidIsValid(collation))
		return true;
	return key->encoding != RF_ENCODE_FUNCTION &&
		   get_collation_isdeterministic(collation);
}

/* Readies an encoder for rf_encode(), in the current memory context. */
void
rf_encoder_init(RfEncoder *encoder, const RfKeyType *key)
{
	encoder->encoding = key->encoding;
	encoder->hash_call = NULL;

	if (key->encoding == RF_ENCODE_FUNCTION)
	{
		FmgrInfo *function = palloc(sizeof(FmgrInfo));

		fmgr_info(key->hashproc, function);
		encoder->hash_call = palloc(SizeForFunctionCallInfo(1));
		InitFunctionCallInfoData(*encoder->hash_call, function, 1, key->collation, NULL,
								 NULL);
	}
}

static inline int64
hash_bytes_of(RfEncoding encoding, Datum value)
{
	RfBytes bytes = rf_value_bytes(encoding, value);

	return (int64) XXH3_64bits(bytes.data, bytes.length);
}

static int64
hash_varlena(RfEncoding encoding, Datum value)
{
	struct varlena *plain;
	int64 code;

	if (likely(!rf_is_toasted(DatumGetPointer(value))))
		return hash_bytes_of(encoding, value);
	plain = PG_DETOAST_DATUM_PACKED(value);
	code = hash_bytes_of(encoding, PointerGetDatum(plain));
	pfree(plain);
	return code;
}

/* rf_encode() for all but integers. */
int64
rf_encode_hashed(const RfEncoder *encoder, Datum value)
{
	FunctionCallInfo call = encoder->hash_call;

	switch (encoder->encoding)
	{
		case RF_ENCODE_UUID:
			return hash_bytes_of(RF_ENCODE_UUID, value);
		case RF_ENCODE_NAME:
			return hash_bytes_of(RF_ENCODE_NAME, value);
		case RF_ENCODE_VARLENA:
		case RF_ENCODE_BPCHAR:
			return hash_varlena(encoder->encoding, value);
		case RF_ENCODE_FLOAT4:
			return rf_float_code(DatumGetFloat4(value));
		case RF_ENCODE_FLOAT8:
			return rf_float_code(DatumGetFloat8(value));
		case RF_ENCODE_NUMERIC:
			return rf_numeric_code(PG_DETOAST_DATUM_PACKED(value));
		case RF_ENCODE_FUNCTION:
			call->args[0].value = value;
			call->args[0].isnull = false;
			call->isnull = false;
			return DatumGetUInt32(FunctionCallInvoke(call));
		default:
			elog(ERROR, "unexpected key encoding: %d", (int) encoder->encoding);
			return 0;
	}
}

/* Folds one more column into the code of a key of several. */
int64
rf_combine_codes(int64 earlier, int64 next)
{
	return (int64) (rf_hash_code(earlier) + (uint64) next);
}

/* All the codes that an encoding can yield, and perhaps more. */
RfCodeRange
rf_encoding_range(RfEncoding encoding)
{
	if (encoding == RF_ENCODE_INT16)
		return (RfCodeRange){PG_INT16_MIN, PG_INT16_MAX};
	return encoding == RF_ENCODE_INT32 ? (RfCodeRange){PG_INT32_MIN, PG_INT32_MAX} :
										 RF_ALL_CODES;
}

/* The integer of the given width that has this code; false if there is none. */
bool
rf_decode_integer(RfEncoding encoding, int64 code, Datum *value)
{
	switch (encoding)
	{
		case RF_ENCODE_INT8:
			*value = CharGetDatum((char) code);
			return code == (int8) code;
		case RF_ENCODE_INT16:
			*value = Int16GetDatum((int16) code);
			return code == (int16) code;
		case RF_ENCODE_INT32:
			*value = Int32GetDatum((int32) code);
			return code == (int32) code;
		default:
			Assert(encoding == RF_ENCODE_INT64);
			*value = Int64GetDatum(code);
			return true;
	}
}

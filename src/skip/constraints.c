/*
 * constraints.c
 *	  Ruling out a table by its CHECK constraints.
 *
 * The keys are put as a condition, which the planner's own prover must show to make a
 * constraint false; one that is NULL lets its row in.  The planner trusts any constraint
 * that is valid now.  We trust only one that was so before our snapshot, which may still
 * see the rows that were deleted to make way for it.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_constraint.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/typcache.h"

#include "skip/constraints.h"
#include "skip/lookup.h"

/* Each takes the prover some microseconds.  More are known by their bounds alone. */
#define MOST_ALTERNATIVES 32

/* One that is not enforced is never valid. */
static List *
trusted_constraints(Oid table)
{
	Relation catalog = table_open(ConstraintRelationId, AccessShareLock);
	List *constraints = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	ScanKeyInit(&key, Anum_pg_constraint_conrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(table));
	scan =
		systable_beginscan(catalog, ConstraintRelidTypidNameIndexId, true, NULL, 1, &key);
	while (HeapTupleIsValid(row = systable_getnext(scan)))
	{
		Form_pg_constraint form = (Form_pg_constraint) GETSTRUCT(row);
		bool isnull;
		Datum source = heap_getattr(row, Anum_pg_constraint_conbin,
									RelationGetDescr(catalog), &isnull);
		Node *expr;

		if (form->contype != CONSTRAINT_CHECK || !form->convalidated || isnull ||
			!rf_row_precedes_snapshot(row, GetActiveSnapshot()))
			continue;
		expr = eval_const_expressions(NULL, stringToNode(TextDatumGetCString(source)));
		if (!contain_mutable_functions(expr))
			constraints = list_concat(
				constraints, make_ands_implicit(canonicalize_qual((Expr *) expr, true)));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return constraints;
}

/* What the conditions on the keys are made of. */
typedef struct Comparer
{
	const RfKeyListColumn *keys;
	Expr *column; /* as the parser would give it to the operators */
	Oid collation;
	TypeCacheEntry *type;
} Comparer;

/* Returns false unless the keys compare as the column's type does by default. */
static bool
prepare_comparer(Comparer *comparer, Oid table, AttrNumber column)
{
	Oid type;
	int32 modifier;

	get_atttypetypmodcoll(table, column, &type, &modifier, &comparer->collation);
	comparer->type = lookup_type_cache(getBaseType(type), TYPECACHE_BTREE_OPFAMILY);
	comparer->column =
		(Expr *) makeVar(1, column, type, modifier, comparer->collation, 0);
	if (type != comparer->type->btree_opintype &&
		!IsPolymorphicType(comparer->type->btree_opintype))
		comparer->column =
			(Expr *) makeRelabelType(comparer->column, comparer->type->btree_opintype, -1,
									 comparer->collation, COERCE_IMPLICIT_CAST);
	return OidIsValid(comparer->type->btree_opf) &&
		   rf_key_hash_is_harmless(&comparer->keys->key) &&
		   rf_key_fits_opfamily(&comparer->keys->key, comparer->type->btree_opf,
								comparer->collation);
}

static Expr *
compare(const Comparer *comparer, StrategyNumber strategy, Datum value)
{
	const RfKeyListColumn *keys = comparer->keys;
	Oid type =
		IsPolymorphicType(keys->key.type) ? comparer->type->type_id : keys->key.type;
	Oid opno =
		get_opfamily_member(comparer->type->btree_opf, comparer->type->btree_opintype,
							keys->key.type, (int16) strategy);

	if (!OidIsValid(opno))
		return (Expr *) makeBoolConst(true, false);
	return make_opclause(opno, BOOLOID, false, comparer->column,
						 (Expr *) makeConst(type, -1, comparer->collation, keys->typlen,
											value, false, keys->typbyval),
						 InvalidOid, comparer->collation);
}

static bool
refutes_range(const Comparer *comparer, List *constraints, Datum min, Datum max)
{
	return rf_keylist_is_ordered_as(comparer->keys, comparer->type->btree_opf,
									comparer->collation) &&
		   predicate_refuted_by(
			   constraints,
			   list_make2(compare(comparer, BTGreaterEqualStrategyNumber, min),
						  compare(comparer, BTLessEqualStrategyNumber, max)),
			   false);
}

static bool
refutes_keys(const Comparer *comparer, List *constraints, const RfKeyList *list,
			 int column)
{
	int width = list->complete ? 1 : 2;
	bool refutes = true;

	if (list->nrows > MOST_ALTERNATIVES * width)
	{
		Datum min;
		Datum max;

		if (!OidIsValid(comparer->keys->less_op))
			return false;
		rf_keylist_bounds(list, column, &min, &max);
		return refutes_range(comparer, constraints, min, max);
	}

	for (int row = 0; row < list->nrows && refutes; row += width)
	{
		const Datum *value = &list->values[row * list->ncolumns + column];

		refutes =
			list->complete ?
				predicate_refuted_by(
					constraints,
					list_make1(compare(comparer, BTEqualStrategyNumber, *value)), false) :
				refutes_range(comparer, constraints, value[0], value[list->ncolumns]);
	}
	return refutes;
}

/* Can no row of a table that we see have one of a list's keys in this column? */
bool
rf_constraints_refute(Oid table, AttrNumber column, const RfKeyList *list,
					  int list_column)
{
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "runtime filter constraints", ALLOCSET_DEFAULT_SIZES);
	MemoryContext old = MemoryContextSwitchTo(scratch);
	Comparer comparer = {.keys = &list->columns[list_column]};
	List *constraints = trusted_constraints(table);
	bool refutes = constraints != NIL && prepare_comparer(&comparer, table, column) &&
				   refutes_keys(&comparer, constraints, list, list_column);

	MemoryContextSwitchTo(old);
	MemoryContextDelete(scratch);
	return refutes;
}

/*
 * volatility.c
 *	  Finding the volatile functions that a plan calls without naming them.
 *
 * contain_volatile_functions() sees the functions that an expression names.  Others are
 * reached through the catalogs: an aggregate's support functions (the aggregate itself is
 * always marked immutable), a domain's constraints, an operator family's comparison or
 * hash function, and those of a type that is part of another.
 *
 * A function that is declared stable or immutable is taken at its word about its body.
 * Built-in aggregates, types and operator families have no volatile function, so most
 * plans need none of these lookups.
 */
#include "postgres.h"

#include "access/hash.h"
#include "access/htup_details.h"
#include "access/nbtree.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_am.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_amproc.h"
#include "catalog/pg_cast.h"
#include "catalog/pg_index.h"
#include "catalog/pg_opclass.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "base/internals/stack.h"
#include "planner/analysis/effort.h"
#include "planner/analysis/volatility.h"

#define is_built_in(oid) ((oid) < FirstNormalObjectId)

/* What a plan does with a type.  Indexes RfPlanner's quiet_types. */
typedef enum TypeUse
{
	TYPE_HANDLED, /* it has values of the type, which any generic function may get */
	TYPE_MADE	  /* it makes new ones, which checks the constraints of domains */
} TypeUse;

static bool type_is_volatile(RfPlanner *planner, Oid type, TypeUse use);

static bool
function_is_volatile(Oid function)
{
	return OidIsValid(function) && func_volatile(function) == PROVOLATILE_VOLATILE;
}

static bool
check_function(Oid function, void *context)
{
	return function_is_volatile(function);
}

static bool
aggregate_is_volatile(Oid aggregate)
{
	HeapTuple tuple;
	Form_pg_aggregate form;
	bool found;

	if (is_built_in(aggregate))
		return false;
	tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", aggregate);

	form = (Form_pg_aggregate) GETSTRUCT(tuple);
	found = function_is_volatile(form->aggtransfn) ||
			function_is_volatile(form->aggfinalfn) ||
			function_is_volatile(form->aggcombinefn) ||
			function_is_volatile(form->aggserialfn) ||
			function_is_volatile(form->aggdeserialfn) ||
			function_is_volatile(form->aggmtransfn) ||
			function_is_volatile(form->aggminvtransfn) ||
			function_is_volatile(form->aggmfinalfn);
	ReleaseSysCache(tuple);
	return found;
}

/*
 * Looks at the comparison functions of a btree family, or the hash functions of a hash
 * family.  All other support functions that a scan or a sort calls are written in C,
 * where a missing volatility label is common and a side effect is not.
 */
static bool
family_is_volatile(Oid family, Oid method)
{
	CatCList *procs;
	bool found = false;

	StaticAssertStmt(BTORDER_PROC == HASHSTANDARD_PROC, "one number serves both methods");

	if (is_built_in(family) || (method != BTREE_AM_OID && method != HASH_AM_OID))
		return false;

	procs = SearchSysCacheList1(AMPROCNUM, ObjectIdGetDatum(family));
	for (int i = 0; i < procs->n_members && !found; i++)
	{
		Form_pg_amproc proc = (Form_pg_amproc) GETSTRUCT(&procs->members[i]->tuple);

		found = proc->amprocnum == BTORDER_PROC && function_is_volatile(proc->amproc);
	}
	ReleaseSysCacheList(procs);
	return found;
}

static bool
opclass_is_volatile(Oid opclass)
{
	HeapTuple tuple;
	Form_pg_opclass form;
	bool found;

	if (is_built_in(opclass))
		return false;
	tuple = SearchSysCache1(CLAOID, ObjectIdGetDatum(opclass));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for operator class %u", opclass);

	form = (Form_pg_opclass) GETSTRUCT(tuple);
	found = family_is_volatile(form->opcfamily, form->opcmethod);
	ReleaseSysCache(tuple);
	return found;
}

/* Looks at an operator's function, and at those that sort or hash in its place. */
static bool
operator_is_volatile(Oid opno)
{
	CatCList *members;
	bool found;

	if (is_built_in(opno))
		return false;

	found = function_is_volatile(get_opcode(opno));
	members = SearchSysCacheList1(AMOPOPID, ObjectIdGetDatum(opno));
	for (int i = 0; i < members->n_members && !found; i++)
	{
		Form_pg_amop member = (Form_pg_amop) GETSTRUCT(&members->members[i]->tuple);

		found = family_is_volatile(member->amopfamily, member->amopmethod);
	}
	ReleaseSysCacheList(members);
	return found;
}

static bool
any_operator_is_volatile(int count, const Oid *operators)
{
	for (int i = 0; i < count; i++)
		if (operator_is_volatile(operators[i]))
			return true;
	return false;
}

/* An index may order built-in operators by functions of its own. */
static bool
index_is_volatile(Oid index)
{
	HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));
	const oidvector *classes;
	bool is_null;
	bool found = false;

	/* A hypothetical index is not in the catalogs. */
	if (!HeapTupleIsValid(tuple))
		return false;
	classes = (oidvector *) DatumGetPointer(
		SysCacheGetAttr(INDEXRELID, tuple, Anum_pg_index_indclass, &is_null));
	for (int i = 0; i < classes->dim1 && !found; i++)
		found = opclass_is_volatile(classes->values[i]);
	ReleaseSysCache(tuple);
	return found;
}

/* to_json() and its relatives use this cast. */
static bool
json_cast_is_volatile(Oid type)
{
	HeapTuple tuple = SearchSysCache2(CASTSOURCETARGET, ObjectIdGetDatum(type),
									  ObjectIdGetDatum(JSONOID));
	bool found;

	if (!HeapTupleIsValid(tuple))
		return false;
	found = function_is_volatile(((Form_pg_cast) GETSTRUCT(tuple))->castfunc);
	ReleaseSysCache(tuple);
	return found;
}

/*
 * Looks at what generic code calls for a value of the type.  GREATEST, max() and the
 * operators of arrays, rows and ranges all use its default operator classes.
 */
static bool
handling_is_volatile(Oid type)
{
	const TypeCacheEntry *entry =
		lookup_type_cache(type, TYPECACHE_EQ_OPR | TYPECACHE_CMP_PROC |
									TYPECACHE_HASH_PROC | TYPECACHE_RANGE_INFO);

	return operator_is_volatile(entry->eq_opr) || function_is_volatile(entry->cmp_proc) ||
		   function_is_volatile(entry->hash_proc) ||
		   function_is_volatile(entry->rng_cmp_proc_finfo.fn_oid) ||
		   json_cast_is_volatile(type);
}

/* A constraint has no subquery, so all that it runs is in the expression. */
static bool
constraint_walker(Node *node, void *planner)
{
	if (node == NULL)
		return false;
	return rf_stack_is_low() || rf_step_is_volatile(planner, node) ||
		   expression_tree_walker(node, constraint_walker, planner);
}

/* The constraints include those of the domains that this one is based on. */
static bool
constraints_are_volatile(RfPlanner *planner, Oid domain)
{
	/* It is used again when the memory context is reset, so it cannot be a local. */
	DomainConstraintRef *ref = palloc(sizeof(DomainConstraintRef));
	ListCell *cell;

	InitDomainConstraintRef(domain, ref, CurrentMemoryContext, false);
	foreach(cell, ref->constraints)
		if (constraint_walker(
				(Node *) lfirst_node(DomainConstraintState, cell)->check_expr, planner))
			return true;
	return false;
}

static bool
any_field_is_volatile(RfPlanner *planner, Oid type, TypeUse use)
{
	TupleDesc fields = lookup_rowtype_tupdesc(type, -1);
	bool found = false;

	/* A dropped field has InvalidOid for its type. */
	for (int i = 0; i < fields->natts && !found; i++)
	{
		Oid field = TupleDescAttr(fields, i)->atttypid;

		/* The planner does not look into a row type, so this has to be paid for. */
		if (!is_built_in(field) && !list_member_oid(planner->quiet_types[use], field))
			found = !rf_afford_type(planner) || type_is_volatile(planner, field, use);
	}
	ReleaseTupleDesc(fields);
	return found;
}

/* Looks at the types that this one is made of. */
static bool
any_part_is_volatile(RfPlanner *planner, Oid type, char kind, TypeUse use)
{
	switch (kind)
	{
		case TYPTYPE_COMPOSITE:
			return any_field_is_volatile(planner, type, use);
		case TYPTYPE_DOMAIN:
			return type_is_volatile(planner, getBaseType(type), use);
		case TYPTYPE_RANGE:
			return type_is_volatile(planner, get_range_subtype(type), use);
		case TYPTYPE_MULTIRANGE:
			return type_is_volatile(planner, get_multirange_range(type), use);
		default:
			return type_is_volatile(planner, get_element_type(type), use);
	}
}

static bool
type_is_volatile(RfPlanner *planner, Oid type, TypeUse use)
{
	List **quiet = &planner->quiet_types[use];
	int known = list_length(*quiet);
	char kind;
	bool found;

	if (is_built_in(type) || list_member_oid(*quiet, type))
		return false;
	if (rf_stack_is_low())
		return true;

	/* Presume it quiet meanwhile, since a domain's constraint can mention the domain. */
	*quiet = lappend_oid(*quiet, type);

	kind = get_typtype(type);
	if (use == TYPE_HANDLED)
		found = handling_is_volatile(type);
	else
		found = kind == TYPTYPE_DOMAIN && constraints_are_volatile(planner, type);
	found = found || any_part_is_volatile(planner, type, kind, use);

	/* Take back the presumption, and all that was concluded from it. */
	if (found)
		*quiet = list_truncate(*quiet, known);
	return found;
}

static bool
result_is_volatile(RfPlanner *planner, Oid type)
{
	return type_is_volatile(planner, type, TYPE_HANDLED) ||
		   type_is_volatile(planner, type, TYPE_MADE);
}

static bool
any_result_is_volatile(RfPlanner *planner, const List *types)
{
	ListCell *cell;

	foreach(cell, types)
		if (result_is_volatile(planner, lfirst_oid(cell)))
			return true;
	return false;
}

/* Looks at what an expression node calls because of the type of its result. */
static bool
result_type_is_volatile(RfPlanner *planner, const Node *node)
{
	switch (nodeTag(node))
	{
		case T_Const:
		case T_Param:
		case T_RelabelType:
		case T_RowExpr:
			return type_is_volatile(planner, exprType(node), TYPE_HANDLED);
		case T_Aggref:
		case T_CoerceToDomain:
		case T_CoerceViaIO:
		case T_FuncExpr:
		case T_JsonExpr:
		case T_OpExpr:
		case T_WindowFunc:
			return result_is_volatile(planner, exprType(node));
		case T_RangeTblFunction:
			return any_result_is_volatile(
				planner, ((const RangeTblFunction *) node)->funccoltypes);
		case T_TableFunc:
			return any_result_is_volatile(planner, ((const TableFunc *) node)->coltypes);
		default:
			return false;
	}
}

/* Looks at what an expression node calls on behalf of an aggregate or an operator. */
static bool
support_is_volatile(const Node *node)
{
	ListCell *cell;

	switch (nodeTag(node))
	{
		case T_Aggref:
			return aggregate_is_volatile(((const Aggref *) node)->aggfnoid);
		case T_WindowFunc:
			return ((const WindowFunc *) node)->winagg &&
				   aggregate_is_volatile(((const WindowFunc *) node)->winfnoid);
		case T_OpExpr:
			return operator_is_volatile(((const OpExpr *) node)->opno);
		case T_ScalarArrayOpExpr:
			return operator_is_volatile(((const ScalarArrayOpExpr *) node)->opno) ||
				   function_is_volatile(((const ScalarArrayOpExpr *) node)->hashfuncid) ||
				   function_is_volatile(((const ScalarArrayOpExpr *) node)->negfuncid);
		case T_SortGroupClause:
			return operator_is_volatile(((const SortGroupClause *) node)->eqop) ||
				   operator_is_volatile(((const SortGroupClause *) node)->sortop);
		case T_RowCompareExpr:
			foreach(cell, ((const RowCompareExpr *) node)->opfamilies)
				if (family_is_volatile(lfirst_oid(cell), BTREE_AM_OID))
					return true;
			return false;
		default:
			return false;
	}
}

/* Might one node of an expression, apart from its arguments, call a volatile function? */
bool
rf_step_is_volatile(RfPlanner *planner, Node *node)
{
	if (IsA(node, Var))
		return type_is_volatile(planner, ((Var *) node)->vartype, TYPE_HANDLED);
	return IsA(node, NextValueExpr) ||
		   check_functions_in_node(node, check_function, NULL) ||
		   support_is_volatile(node) || result_type_is_volatile(planner, node);
}

/* A sort below a grouping set uses the families of the set's own operators. */
static bool
grouping_is_volatile(const Agg *agg)
{
	ListCell *cell;

	foreach(cell, agg->chain)
		if (grouping_is_volatile(lfirst(cell)))
			return true;
	return any_operator_is_volatile(agg->numCols, agg->grpOperators);
}

static bool
window_is_volatile(const WindowAgg *window)
{
	return any_operator_is_volatile(window->partNumCols, window->partOperators) ||
		   any_operator_is_volatile(window->ordNumCols, window->ordOperators) ||
		   function_is_volatile(window->startInRangeFunc) ||
		   function_is_volatile(window->endInRangeFunc);
}

static bool
merging_is_volatile(const MergeJoin *join)
{
	for (int i = 0; i < list_length(join->mergeclauses); i++)
		if (family_is_volatile(join->mergeFamilies[i], BTREE_AM_OID))
			return true;
	return false;
}

#define OPERATORS_ARE_VOLATILE(type, count, operators) \
	any_operator_is_volatile(((const type *) plan)->count, \
							 ((const type *) plan)->operators)

/* Might a plan node call a volatile function to sort, group, hash or find its rows? */
bool
rf_comparison_is_volatile(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Agg:
			return grouping_is_volatile((const Agg *) plan);
		case T_WindowAgg:
			return window_is_volatile((const WindowAgg *) plan);
		case T_MergeJoin:
			return merging_is_volatile((const MergeJoin *) plan);
		case T_Sort:
		case T_IncrementalSort:
			return OPERATORS_ARE_VOLATILE(Sort, numCols, sortOperators);
		case T_MergeAppend:
			return OPERATORS_ARE_VOLATILE(MergeAppend, numCols, sortOperators);
		case T_GatherMerge:
			return OPERATORS_ARE_VOLATILE(GatherMerge, numCols, sortOperators);
		case T_Group:
			return OPERATORS_ARE_VOLATILE(Group, numCols, grpOperators);
		case T_Unique:
			return OPERATORS_ARE_VOLATILE(Unique, numCols, uniqOperators);
		case T_Limit:
			return OPERATORS_ARE_VOLATILE(Limit, uniqNumCols, uniqOperators);
		case T_RecursiveUnion:
			return OPERATORS_ARE_VOLATILE(RecursiveUnion, numCols, dupOperators);
		case T_Memoize:
			return OPERATORS_ARE_VOLATILE(Memoize, numKeys, hashOperators);
		case T_SetOp:
			return any_operator_is_volatile(((const SetOp *) plan)->numCols,
											rf_setop_operators((const SetOp *) plan));
		case T_IndexScan:
			return index_is_volatile(((const IndexScan *) plan)->indexid);
		case T_IndexOnlyScan:
			return index_is_volatile(((const IndexOnlyScan *) plan)->indexid);
		case T_BitmapIndexScan:
			return index_is_volatile(((const BitmapIndexScan *) plan)->indexid);
		default:
			return false;
	}
}

/*
 * shard.c
 *	  What we rely on in postgres_fdw, and what we ask its server before sending a filter.
 *
 * postgres_fdw has no interface for this, but it runs whatever SQL a ForeignScan holds,
 * with the scan's fdw_exprs as parameters.  So a changed copy of the plan node is all
 * that it takes, and connections, transactions and errors remain postgres_fdw's business.
 *
 * A foreign table's columns need not have the types of the remote ones: values travel as
 * text.  The remote '007' is our 7, so nothing is sent before the catalog there has shown
 * that both sides mean the same.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "executor/executor.h"
#include "foreign/foreign.h"
#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/varlena.h"

#include "executor/shard.h"
#include "filter/key.h"

/* The fdw_private of a scan of one table */
enum
{
	PRIVATE_SQL,
	PRIVATE_ATTNOS,
	PRIVATE_FETCH_SIZE,
	PRIVATE_LENGTH
};

/*
 * One row for each remote column that we name, if it belongs to plain tables.  In a view,
 * our condition could sink to rows that make the column's expression fail, and a foreign
 * table may have types of its own again.
 */
#define INSPECTION_SQL(function) \
	"WITH RECURSIVE tree (id) AS (SELECT to_regclass($1::text)::oid " \
	"UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = id) " \
	"SELECT attname, atttypid, atttypmod, getdatabaseencoding(), " function " " \
	"FROM pg_attribute WHERE attrelid = to_regclass($1::text) AND attname = ANY ($2::text[]) " \
	"AND NOT EXISTS (SELECT FROM tree " \
	"WHERE (SELECT relkind FROM pg_class WHERE oid = id) NOT IN ('r', 'p', 'm'))"

#define FUNCTION_SQL \
	"(SELECT min(p.oid::regproc::text) FROM pg_extension JOIN pg_proc p ON pronamespace = extnamespace " \
	"WHERE extname = 'runtime_filter' AND proname = 'runtime_filter_passes' " \
	"AND has_schema_privilege(pronamespace, 'USAGE') AND has_function_privilege(p.oid, 'EXECUTE'))"

enum
{
	ANSWER_NAME,
	ANSWER_TYPE,
	ANSWER_TYPMOD,
	ANSWER_ENCODING,
	ANSWER_FUNCTION,
	ANSWER_COLUMNS
};

#define plan_of(node) ((ForeignScan *) (node)->ss.ps.plan)

/* Can the remote query be put under a WHERE clause, with the same effect on every row? */
bool
rf_shard_query_is_plain(const ForeignScanState *node)
{
	const List *private = plan_of(node)->fdw_private;
	const char *sql;

	if (plan_of(node)->operation != CMD_SELECT ||
		list_length(private) != PRIVATE_LENGTH ||
		!IsA(list_nth(private, PRIVATE_SQL), String) ||
		list_nth(private, PRIVATE_ATTNOS) == NULL ||
		!IsA(list_nth(private, PRIVATE_ATTNOS), IntList))
		return false;

	sql = strVal(list_nth(private, PRIVATE_SQL));
	return strstr(sql, " ORDER BY ") == NULL && strstr(sql, " LIMIT ") == NULL &&
		   strstr(sql, " OFFSET ") == NULL && strstr(sql, " FOR UPDATE") == NULL &&
		   strstr(sql, " FOR SHARE") == NULL;
}

static char *
option_value(const List *options, const char *name, char *otherwise)
{
	ListCell *cell;

	foreach(cell, options)
		if (strcmp(lfirst_node(DefElem, cell)->defname, name) == 0)
			return defGetString(lfirst(cell));
	return otherwise;
}

static char *
remote_table_name(Relation table)
{
	const List *options = GetForeignTable(RelationGetRelid(table))->options;

	return quote_qualified_identifier(
		option_value(options, "schema_name",
					 get_namespace_name(RelationGetNamespace(table))),
		option_value(options, "table_name", RelationGetRelationName(table)));
}

static char *
remote_column_name(Relation table, int attno)
{
	return option_value(
		GetForeignColumnOptions(RelationGetRelid(table), (AttrNumber) attno),
		"column_name",
		NameStr(TupleDescAttr(RelationGetDescr(table), attno - 1)->attname));
}

static bool
server_lists_us(Oid server)
{
	char *option = option_value(GetForeignServer(server)->options, "extensions", "");
	List *names;
	ListCell *cell;

	if (SplitIdentifierString(pstrdup(option), ',', &names))
		foreach(cell, names)
			if (strcmp(lfirst(cell), "runtime_filter") == 0)
				return true;
	return false;
}

static ForeignScan *
copy_with_query(const ForeignScan *plan, const char *sql, List *attnos, List *params)
{
	ForeignScan *copy = palloc(sizeof(ForeignScan));

	*copy = *plan;
	copy->fdw_private = list_make3(makeString(pstrdup(sql)), attnos,
								   list_nth(plan->fdw_private, PRIVATE_FETCH_SIZE));
	copy->fdw_exprs = params;
	return copy;
}

/* It looks like a pushed-down join, whose columns are not tied to a table's. */
static ForeignScan *
make_inspection(const ForeignScanState *node, const Bitmapset *attnos)
{
	Relation table = node->ss.ss_currentRelation;
	ArrayBuildState *names = initArrayResult(TEXTOID, CurrentMemoryContext, false);
	List *columns = NIL;
	List *numbers = NIL;
	ForeignScan *plan;

	for (int attno = -1; (attno = bms_next_member(attnos, attno)) >= 0;)
		accumArrayResult(names, CStringGetTextDatum(remote_column_name(table, attno)),
						 false, TEXTOID, CurrentMemoryContext);
	for (int i = 1; i <= ANSWER_COLUMNS; i++)
	{
		columns = lappend(columns, makeTargetEntry((Expr *) makeVar(INDEX_VAR, i, TEXTOID,
																	-1, InvalidOid, 0),
												   i, NULL, false));
		numbers = lappend_int(numbers, i);
	}

	plan = copy_with_query(
		plan_of(node),
		server_lists_us(plan_of(node)->fs_server) ? INSPECTION_SQL(FUNCTION_SQL) :
													INSPECTION_SQL("NULL"),
		numbers,
		list_make2(makeConst(TEXTOID, -1, InvalidOid, -1,
							 CStringGetTextDatum(remote_table_name(table)), false, false),
				   makeConst(TEXTARRAYOID, -1, InvalidOid, -1,
							 makeArrayResult(names, CurrentMemoryContext), false,
							 false)));
	plan->scan = (Scan){.plan = {.type = T_ForeignScan, .targetlist = columns}};
	plan->fdw_scan_tlist = columns;
	plan->fdw_recheck_quals = NIL;
	plan->fsSystemCol = false;
	return plan;
}

static bool
is_text(Oid type)
{
	return type == TEXTOID || type == VARCHAROID;
}

/* Does every value of the remote column arrive here as an equal one, and back again? */
static bool
travels_unchanged(const FormData_pg_attribute *local, Oid type, int32 typmod,
				  const char *encoding)
{
	bool same_encoding = strcmp(encoding, GetDatabaseEncodingName()) == 0;

	if (local->atttypmod != -1 && local->atttypmod != typmod)
		return false;

	switch (local->atttypid)
	{
		case INT2OID:
		case INT4OID:
		case INT8OID:
			return rf_type_is_integer(type);
		case TEXTOID:
		case VARCHAROID:
			return is_text(type) && same_encoding;
		case BPCHAROID:
			return type == BPCHAROID && same_encoding;
		case BOOLOID:
		case BYTEAOID:
		case DATEOID:
		case FLOAT4OID:
		case FLOAT8OID:
		case NUMERICOID:
		case TIMEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
		case UUIDOID:
			return type == local->atttypid;
		default:
			return false;
	}
}

static char *
answer(TupleTableSlot *slot, int column)
{
	bool isnull;
	Datum value = slot_getattr(slot, column + 1, &isnull);

	return isnull ? NULL : TextDatumGetCString(value);
}

static void
note_column(RfShard *shard, const ForeignScanState *node, int attno, TupleTableSlot *slot)
{
	Relation table = node->ss.ss_currentRelation;
	Oid type = atooid(answer(slot, ANSWER_TYPE));

	if (strcmp(answer(slot, ANSWER_NAME), remote_column_name(table, attno)) == 0 &&
		list_member_int(list_nth(plan_of(node)->fdw_private, PRIVATE_ATTNOS), attno) &&
		travels_unchanged(TupleDescAttr(RelationGetDescr(table), attno - 1), type,
						  pg_strtoint32(answer(slot, ANSWER_TYPMOD)),
						  answer(slot, ANSWER_ENCODING)))
		shard->columns[attno] = (RfShardColumn){type, psprintf("\"%d\"", attno)};
}

/* Asks the server about these columns of the scanned table. */
RfShard *
rf_shard_inspect(ForeignScanState *node, const Bitmapset *attnos)
{
	RfShard *shard = palloc0(sizeof(RfShard));
	PlanState *inspection =
		ExecInitNode(&make_inspection(node, attnos)->scan.plan, node->ss.ps.state, 0);
	TupleTableSlot *slot;

	shard->columns =
		palloc0(sizeof(RfShardColumn) *
				(RelationGetNumberOfAttributes(node->ss.ss_currentRelation) + 1));
	while (slot = ExecProcNode(inspection), !TupIsNull(slot))
	{
		for (int attno = -1; (attno = bms_next_member(attnos, attno)) >= 0;)
			note_column(shard, node, attno, slot);
		shard->function = answer(slot, ANSWER_FUNCTION);
	}
	ExecEndNode(inspection);
	return shard;
}

/* Begins the scan again, with a condition whose parameters follow the query's own. */
void
rf_shard_restart(ForeignScanState *node, const FdwRoutine *routine, const char *condition,
				 List *params)
{
	ForeignScan *plan = plan_of(node);
	List *attnos = list_nth(plan->fdw_private, PRIVATE_ATTNOS);
	StringInfoData sql;
	ListCell *cell;

	initStringInfo(&sql);
	appendStringInfo(&sql, "SELECT * FROM (%s) r (",
					 strVal(list_nth(plan->fdw_private, PRIVATE_SQL)));
	foreach(cell, attnos)
		appendStringInfo(&sql, "%s\"%d\"", cell == list_head(attnos) ? "" : ", ",
						 lfirst_int(cell));
	appendStringInfo(&sql, ") WHERE %s", condition);

	routine->EndForeignScan(node);
	node->ss.ps.plan = &copy_with_query(plan, sql.data, attnos,
										list_concat_copy(plan->fdw_exprs, params))
							->scan.plan;
	routine->BeginForeignScan(node, 0);
	node->ss.ps.plan = &plan->scan.plan;
}

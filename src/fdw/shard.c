/*
 * shard.c
 *	  What we ask a postgres_fdw server before sending a filter, and how we send it.
 *
 * A foreign table's columns need not have the types of the remote ones: values travel as
 * text.  The remote '007' is our 7, so nothing is sent before the catalog there has shown
 * that both sides mean the same.
 *
 * Our SQL runs with the mapped user's privileges, so no other role may be able to change
 * its meaning.  Every relation, type, function and operator in it is qualified.  The
 * search path that postgres_fdw sets is not enough: temporary objects come before it, and
 * a connection pooler or a remote function can undo it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "executor/executor.h"
#include "foreign/foreign.h"
#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/varlena.h"

#include "base/internals/fdw_plan.h"
#include "fdw/shard.h"
#include "filter/key.h"

#define EQ RF_CORE_OPERATOR("=")

/* clang-format off */

/*
 * Returns a row for each column in a list of ASKED_COLUMN_SQL (the second argument), if
 * the table (the first, as a literal) and all its descendants are plain tables.  In a
 * view, our condition could sink to rows that make the column's expression fail, and a
 * foreign table may have types of its own again.
 *
 * The tree is collected in an array to hide the planner's guess at its size, which could
 * set off JIT compilation.  Before version 12, which added attgenerated, that name finds
 * the column of "older".  Descendants inherit the kind of a generated column.
 */
#define COLUMNS_SQL \
	"WITH RECURSIVE root (id) AS (SELECT %s::pg_catalog.regclass::pg_catalog.oid), " \
	"tree (id) AS (TABLE root UNION " \
	"SELECT inhrelid FROM pg_catalog.pg_inherits, tree WHERE inhparent" EQ "id) " \
	"SELECT number, atttypid, atttypmod, " \
	"is_virtual IS TRUE OR pg_catalog.row_security_active(id), ntables, " \
	"pg_catalog.getdatabaseencoding(), " \
	"pg_catalog.current_setting('server_version_num'), " \
	MAY_READ("pg_extension") " AND " MAY_READ("pg_proc") " AND " \
	MAY_READ("pg_namespace") " AND " MAY_READ("pg_auth_members") " AND " \
	MAY_READ("pg_database") " " \
	"FROM root, (VALUES %s) asked (number, name, type), " \
	"(SELECT NULL::pg_catalog.char AS attgenerated) older, " \
	"LATERAL (SELECT atttypid, atttypmod, attgenerated" EQ "'v' AS is_virtual " \
	"FROM pg_catalog.pg_attribute WHERE attrelid" EQ "id AND attname" EQ "name " \
	"AND atttypid" EQ "type) attribute, " \
	"(SELECT pg_catalog.count(*) AS ntables, " \
	"pg_catalog.bool_and(relkind" EQ "ANY ('{r,p,m}')) AS are_plain " \
	"FROM pg_catalog.pg_class WHERE oid" EQ "ANY (ARRAY(TABLE tree))) tables " \
	"WHERE are_plain"

#define MAY_READ(catalog) \
	"pg_catalog.has_table_privilege('pg_catalog." catalog "', 'SELECT')"

/*
 * A column's local number, its name, and the type that the parser finds for it.  The
 * catalogs are read under the remote transaction's snapshot, which may be older than an
 * ALTER TABLE; the parser sees the present, and keeps the table locked.
 */
#define ASKED_COLUMN_SQL \
	"(%d, %s::pg_catalog.name, " \
	"pg_catalog.pg_typeof((SELECT %s FROM ONLY %s WHERE false))::pg_catalog.oid)"

/*
 * Returns the qualified name of runtime_filter_passes(), if a call by that name is sure
 * to reach it.
 *
 * The function takes "any", so an overload for the key's own type would be preferred, and
 * no spelling of the call prevents that.  Hence there must be no other function of that
 * name in the schema, which to_regproc() checks, and no untrusted role that could make
 * one.  A "writer" owns the function or the schema, may create in the schema, or is a
 * member of a writer.  It is trusted if it could become the mapped user anyway.  PUBLIC
 * appears as role 0, which is a member of nothing.  pg_database_owner cannot act by
 * itself, and its one member is recorded in pg_database.
 *
 * The argument is the privilege that SET ROLE needs.
 */
#define FUNCTION_SQL \
	"WITH RECURSIVE ours AS (SELECT p.oid, proowner, pronamespace, nspowner, nspacl, " \
	"pg_catalog.format('%%I.%%I', nspname, proname) AS name " \
	"FROM pg_catalog.pg_extension, pg_catalog.pg_namespace n, pg_catalog.pg_proc p " \
	"WHERE extname" EQ "'runtime_filter' AND n.oid" EQ "extnamespace " \
	"AND proname" EQ "'runtime_filter_passes' AND pronamespace" EQ "n.oid), " \
	"writer (id) AS (SELECT proowner FROM ours UNION SELECT nspowner FROM ours " \
	"UNION SELECT grantee FROM ours, pg_catalog.aclexplode(nspacl) " \
	"WHERE privilege_type" EQ "'CREATE' " \
	"UNION SELECT member FROM writer, " \
	"(SELECT roleid, member FROM pg_catalog.pg_auth_members " \
	"UNION ALL SELECT " DATABASE_OWNER ", datdba FROM pg_catalog.pg_database " \
	"WHERE datname" EQ "pg_catalog.current_database()) membership " \
	"WHERE roleid" EQ "id) " \
	"SELECT name FROM ours WHERE pg_catalog.has_function_privilege(oid, 'EXECUTE') " \
	"AND CASE WHEN pg_catalog.has_schema_privilege(pronamespace, 'USAGE') " \
	"THEN pg_catalog.to_regproc(name)::pg_catalog.oid" EQ "oid END " \
	"AND NOT EXISTS (SELECT FROM writer WHERE NOT (id" EQ DATABASE_OWNER " " \
	"OR pg_catalog.pg_has_role(id, CURRENT_USER, '%s')))"

#define DATABASE_OWNER "'pg_database_owner'::pg_catalog.regrole::pg_catalog.oid"

/* clang-format on */

/* The result of COLUMNS_SQL */
enum
{
	ANSWER_NUMBER,
	ANSWER_TYPE,
	ANSWER_TYPMOD,
	ANSWER_CAN_FAIL,
	ANSWER_TABLES,
	ANSWER_ENCODING,
	ANSWER_VERSION,
	ANSWER_MAY_READ_CATALOGS,
	ANSWER_COLUMNS
};

/* The first versions of PostgreSQL that have... */
#define INFINITE_NUMERIC_VERSION 140000
#define EXTENSION_VERSION 150000
#define SET_PRIVILEGE_VERSION 160000

#define plan_of(node) ((ForeignScan *) (node)->ss.ps.plan)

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

/*
 * Runs a query of ours on the scan's connection.  Returns its rows, each an array of
 * ncolumns strings, which must not be NULL.
 */
static List *
ask(const ForeignScanState *node, const char *sql, int ncolumns)
{
	List *columns = NIL;
	List *numbers = NIL;
	List *rows = NIL;
	ForeignScan *plan;
	PlanState *state;
	TupleTableSlot *slot;

	for (int i = 1; i <= ncolumns; i++)
	{
		Var *column = makeVar(INDEX_VAR, i, TEXTOID, -1, InvalidOid, 0);

		columns = lappend(columns, makeTargetEntry((Expr *) column, i, NULL, false));
		numbers = lappend_int(numbers, i);
	}

	/* It looks like a pushed-down join, whose columns are not tied to a table's. */
	plan = rf_fdw_plan_with_query(plan_of(node), sql, numbers, NIL);
	plan->scan = (Scan){.plan = {.type = T_ForeignScan, .targetlist = columns}};
	plan->fdw_scan_tlist = columns;
	plan->fdw_recheck_quals = NIL;
	plan->fsSystemCol = false;

	state = ExecInitNode(&plan->scan.plan, node->ss.ps.state, 0);
	while (slot = ExecProcNode(state), !TupIsNull(slot))
	{
		char **row = palloc(sizeof(char *) * ncolumns);

		slot_getallattrs(slot);
		for (int i = 0; i < ncolumns; i++)
		{
			if (slot->tts_isnull[i])
				elog(ERROR, "unexpected null in the catalogs of a foreign server");
			row[i] = TextDatumGetCString(slot->tts_values[i]);
		}
		rows = lappend(rows, row);
	}
	ExecEndNode(state);
	return rows;
}

static bool
is_text(Oid type)
{
	return type == TEXTOID || type == VARCHAROID;
}

/* Does every value of the remote column arrive here as an equal one, and back again? */
static bool
travels_unchanged(const FormData_pg_attribute *local, char **answer)
{
	Oid type = atooid(answer[ANSWER_TYPE]);
	bool same_encoding = strcmp(answer[ANSWER_ENCODING], GetDatabaseEncodingName()) == 0;

	if (local->atttypmod != -1 &&
		local->atttypmod != pg_strtoint32(answer[ANSWER_TYPMOD]))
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
		case NUMERICOID:
			return type == NUMERICOID &&
				   pg_strtoint32(answer[ANSWER_VERSION]) >= INFINITE_NUMERIC_VERSION;
		case BOOLOID:
		case BYTEAOID:
		case DATEOID:
		case FLOAT4OID:
		case FLOAT8OID:
		case TIMEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
		case UUIDOID:
			return type == local->atttypid;
		default:
			return false;
	}
}

/* The columns in the conditions that postgres_fdw sends, and perhaps those it fetches. */
static Bitmapset *
used_columns(const ForeignScan *plan, bool with_fetched)
{
	Bitmapset *attnos = NULL;
	ListCell *cell;

	foreach(cell, pull_var_clause((Node *) plan->fdw_recheck_quals, 0))
		if (lfirst_node(Var, cell)->varattno > 0)
			attnos = bms_add_member(attnos, lfirst_node(Var, cell)->varattno);
	if (with_fetched)
		foreach(cell, rf_fdw_fetched_columns(plan))
			if (lfirst_int(cell) > 0)
				attnos = bms_add_member(attnos, lfirst_int(cell));
	return attnos;
}

static char *
columns_query(Relation table, const Bitmapset *attnos)
{
	const char *table_name = remote_table_name(table);
	StringInfoData asked;

	initStringInfo(&asked);
	for (int attno = -1; (attno = bms_next_member(attnos, attno)) >= 0;)
	{
		const char *name = remote_column_name(table, attno);

		appendStringInfo(&asked, "%s" ASKED_COLUMN_SQL, asked.len > 0 ? ", " : "", attno,
						 quote_literal_cstr(name), quote_identifier(name), table_name);
	}
	return psprintf(COLUMNS_SQL, quote_literal_cstr(table_name), asked.data);
}

/*
 * Asks the server about the scanned table, and about these columns of it.
 *
 * A condition of ours in the scan can change the index that is used, and the order in
 * which conditions are tested.  Any expression that the scan evaluates might then meet a
 * row that it has been kept from so far.  There are three sources of such expressions:
 * the query's own conditions, virtual generated columns, and row security policies.
 *
 * A column that is merely fetched is computed for no new rows, unless our reader may stop
 * before the end of the scan.
 */
RfShard *
rf_shard_inspect(ForeignScanState *node, const Bitmapset *keys, bool may_stop_early,
				 bool quals_can_fail)
{
	const ForeignScan *plan = plan_of(node);
	Relation table = node->ss.ss_currentRelation;
	Bitmapset *attnos = bms_add_members(used_columns(plan, may_stop_early), keys);
	List *answers = ask(node, columns_query(table, attnos), ANSWER_COLUMNS);
	RfShard *shard = palloc0(sizeof(RfShard));
	ListCell *cell;

	shard->columns =
		palloc0(sizeof(RfShardColumn) * (RelationGetNumberOfAttributes(table) + 1));
	shard->can_fail = quals_can_fail || list_length(answers) < bms_num_members(attnos);

	foreach(cell, answers)
	{
		char **answer = lfirst(cell);
		int attno = pg_strtoint32(answer[ANSWER_NUMBER]);

		shard->version = pg_strtoint32(answer[ANSWER_VERSION]);
		shard->ntables = pg_strtoint32(answer[ANSWER_TABLES]);
		shard->can_fail |= answer[ANSWER_CAN_FAIL][0] == 't';
		shard->may_have_function = answer[ANSWER_MAY_READ_CATALOGS][0] == 't';

		if (list_member_int(rf_fdw_fetched_columns(plan), attno) &&
			bms_is_member(attno, keys) &&
			travels_unchanged(TupleDescAttr(RelationGetDescr(table), attno - 1), answer))
			shard->columns[attno] =
				(RfShardColumn){atooid(answer[ANSWER_TYPE]), psprintf("\"%d\"", attno)};
	}
	shard->may_have_function &=
		shard->version >= EXTENSION_VERSION && server_lists_us(plan->fs_server);
	return shard;
}

/* The function that tests an image there, or NULL if none can be called safely. */
const char *
rf_shard_find_function(ForeignScanState *node, const RfShard *shard)
{
	const char *privilege = shard->version >= SET_PRIVILEGE_VERSION ? "SET" : "MEMBER";
	List *answers;

	if (!shard->may_have_function)
		return NULL;
	answers = ask(node, psprintf(FUNCTION_SQL, privilege), 1);
	return answers != NIL ? ((char **) linitial(answers))[0] : NULL;
}

/*
 * Begins the scan again, with further conditions, either of which may be empty.  Their
 * parameters follow the query's own.
 */
void
rf_shard_restart(ForeignScanState *node, const FdwRoutine *routine, const char *in_scan,
				 const char *above_scan, List *params)
{
	ForeignScan *plan = plan_of(node);
	List *attnos = rf_fdw_fetched_columns(plan);
	StringInfoData query;
	const char *sql;
	ListCell *cell;

	initStringInfo(&query);
	appendStringInfo(&query, "SELECT * FROM (%s) r (", rf_fdw_query(plan));
	foreach(cell, attnos)
		appendStringInfo(&query, "%s\"%d\"", cell == list_head(attnos) ? "" : ", ",
						 lfirst_int(cell));
	appendStringInfo(&query, ")%s%s", in_scan[0] != '\0' ? " WHERE " : "", in_scan);

	/* No condition is pushed into a subquery that has an OFFSET. */
	sql = above_scan[0] == '\0' ?
			  query.data :
			  psprintf("SELECT * FROM (%s OFFSET 0) r WHERE %s", query.data, above_scan);

	rf_fdw_restart(node, routine,
				   rf_fdw_plan_with_query(plan, sql, attnos,
										  list_concat_copy(plan->fdw_exprs, params)));
}

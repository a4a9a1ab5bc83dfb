/*
 * pushdown.c
 *	  Sending filters with a postgres_fdw scan's query.
 *
 * The query is rewritten once, with a parameter for each thing that a filter might send:
 *
 *	  ($1 IS NULL OR key = ANY ($1)) AND ($2 IS NULL OR key >= $2) AND ...
 *
 * postgres_fdw reads them whenever it opens its cursor.  The other server plans with
 * their values, so the NULL ones cost nothing and the others can use its indexes and
 * partitions.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "executor/pushdown.h"
#include "executor/shard.h"

/* One column of one filter. */
typedef struct Column
{
	const RfShardColumn *remote; /* NULL if nothing can be sent for it */
	bool has_order;
	ParamExecData *params; /* indexed by RfRemoteParam */
} Column;

typedef struct Filter
{
	const RfProbe *probe;
	int param;
	bool has_image; /* in the first column's parameter */
	Column columns[RF_MAX_COLUMNS];
} Filter;

struct RfPushdown
{
	ForeignScanState *node;
	const FdwRoutine *routine;
	List *filters;
	RfShard *shard;		   /* NULL until the query has been rewritten */
	MemoryContext context; /* of the parameters' values */
	bool sent[RF_REMOTE_PARAMS];
};

/* The condition under construction. */
typedef struct Condition
{
	StringInfoData sql;
	List *params;
	int first_number;
} Condition;

RfPushdown *
rf_pushdown_create(ForeignScanState *node, const FdwRoutine *routine)
{
	RfPushdown *pushdown = palloc0(sizeof(RfPushdown));

	pushdown->node = node;
	pushdown->routine = routine;
	return pushdown;
}

void
rf_pushdown_add(RfPushdown *pushdown, const RfProbe *probe, int param)
{
	Filter *filter;

	/* Rows that are left out below a guard must be exactly those that it removes. */
	if (probe->use->guarded || !rf_shard_query_is_plain(pushdown->node))
		return;

	filter = palloc0(sizeof(Filter));
	filter->probe = probe;
	filter->param = param;
	pushdown->filters = lappend(pushdown->filters, filter);
}

static const Var *
table_column(const Filter *filter, int i)
{
	return castNode(Var, filter->probe->use->columns[i].expr);
}

/*
 * Is the join's equality the one that "=" means for this column?  A collation on the
 * other server can only find more strings equal than a deterministic one here.
 */
static bool
compares_naturally(const RfKeyType *key, Oid column_type)
{
	Oid type = column_type == VARCHAROID ? TEXTOID : column_type;

	if (key->type != type)
		return false;
	if (rf_raw_encoding(type) != RF_ENCODE_FUNCTION)
		return key->encoding != RF_ENCODE_FUNCTION;
	return key->eqop < FirstGenbkiObjectId;
}

/* Opens a test that is skipped if its parameter is NULL, and returns that parameter. */
static char *
add_test(Condition *condition, int paramid, Oid type)
{
	Param *param = makeNode(Param);
	char *name =
		psprintf("$%d::%s", condition->first_number + list_length(condition->params),
				 format_type_extended(type, -1, FORMAT_TYPE_TYPEMOD_GIVEN));

	param->paramkind = PARAM_EXEC;
	param->paramid = paramid;
	param->paramtype = type;
	param->paramtypmod = -1;
	appendStringInfo(&condition->sql, "%s(%s IS NULL OR ",
					 condition->params != NIL ? " AND " : "", name);
	condition->params = lappend(condition->params, param);
	return name;
}

static Oid
parameter_type(const Column *column)
{
	return column->remote->type == VARCHAROID ? TEXTOID : column->remote->type;
}

static void
add_column_tests(Condition *condition, const Column *column, int param)
{
	const char *name = column->remote->name;
	Oid type = parameter_type(column);
	const char *value;

	value = add_test(condition, param + RF_REMOTE_LIST, get_array_type(type));
	appendStringInfo(&condition->sql, "%s = ANY (%s))", name, value);
	if (!column->has_order)
		return;
	value = add_test(condition, param + RF_REMOTE_MIN, type);
	appendStringInfo(&condition->sql, "%s >= %s)", name, value);
	value = add_test(condition, param + RF_REMOTE_MAX, type);
	appendStringInfo(&condition->sql, "%s <= %s)", name, value);
}

static void
add_filter_tests(const RfPushdown *pushdown, Condition *condition, Filter *filter)
{
	const RfUseSpec *use = filter->probe->use;
	const char *image;

	filter->has_image = pushdown->shard->function != NULL;
	for (int i = 0; i < use->ncolumns; i++)
	{
		const Var *var = table_column(filter, i);
		const RfShardColumn *remote = &pushdown->shard->columns[var->varattno];
		int param = filter->param + i * RF_REMOTE_PARAMS;
		Column *column = &filter->columns[i];

		if (OidIsValid(remote->type) &&
			compares_naturally(&use->columns[i].key, var->vartype))
		{
			/*
			 * The two servers may sort text differently, whatever their collations'
			 * names.
			 */
			*column = (Column){remote, !type_is_collatable(var->vartype),
							   &pushdown->node->ss.ps.state->es_param_exec_vals[param]};
			add_column_tests(condition, column, param);
		}
		filter->has_image &=
			column->remote != NULL && use->columns[i].key.encoding != RF_ENCODE_FUNCTION;
	}

	if (!filter->has_image)
		return;
	image = add_test(condition, filter->param + RF_REMOTE_IMAGE, BYTEAOID);
	appendStringInfo(&condition->sql, "%s(%s", pushdown->shard->function, image);
	for (int i = 0; i < use->ncolumns; i++)
		appendStringInfo(&condition->sql, ", %s", filter->columns[i].remote->name);
	appendStringInfoString(&condition->sql, "))");
}

static void
rewrite_query(RfPushdown *pushdown)
{
	const ForeignScan *plan = (ForeignScan *) pushdown->node->ss.ps.plan;
	Condition condition = {.first_number = list_length(plan->fdw_exprs) + 1};
	Bitmapset *attnos = NULL;
	ListCell *cell;

	foreach(cell, pushdown->filters)
		for (int i = 0; i < ((Filter *) lfirst(cell))->probe->use->ncolumns; i++)
			attnos = bms_add_member(attnos, table_column(lfirst(cell), i)->varattno);
	pushdown->shard = rf_shard_inspect(pushdown->node, attnos);
	pushdown->context = AllocSetContextCreate(
		CurrentMemoryContext, "runtime filter pushdown", ALLOCSET_DEFAULT_SIZES);

	initStringInfo(&condition.sql);
	foreach(cell, pushdown->filters)
		add_filter_tests(pushdown, &condition, lfirst(cell));
	if (condition.params != NIL)
		rf_shard_restart(pushdown->node, pushdown->routine, condition.sql.data,
						 condition.params);
}

/*
 * Turns a key into a value of the remote column's type.  Returns false for an integer
 * that is too large for it, which no row there can have.
 */
static bool
convert_value(const RfKeyListColumn *from, Oid type, Datum *value)
{
	RfEncoder encoder = {from->key.encoding};

	return !rf_encoding_is_integer(encoder.encoding) ||
		   rf_decode_integer(rf_raw_encoding(type), rf_encode(&encoder, *value), value);
}

static void
set_parameter(RfPushdown *pushdown, const Column *column, RfRemoteParam which,
			  Datum value)
{
	column->params[which] = (ParamExecData){.value = value, .isnull = false};
	pushdown->sent[which] = true;
}

/* Returns whether the column's keys were sent in full. */
static bool
send_keys(RfPushdown *pushdown, const Column *column, const RfKeyList *list, int i)
{
	const RfKeyListColumn *from = &list->columns[i];
	Oid type = parameter_type(column);
	ArrayBuildState *array;
	Datum *values;
	int nvalues;

	/* Of the operators that take two types, only those on integers are understood. */
	if (from->key.type != type && !rf_encoding_is_integer(from->key.encoding))
		return false;

	values = rf_keylist_column(list, i, &nvalues);
	if (!list->complete)
	{
		Datum max = values[nvalues - 1];

		if (column->has_order && OidIsValid(from->less_op) &&
			convert_value(from, type, &values[0]))
			set_parameter(pushdown, column, RF_REMOTE_MIN, values[0]);
		if (column->has_order && OidIsValid(from->less_op) &&
			convert_value(from, type, &max))
			set_parameter(pushdown, column, RF_REMOTE_MAX, max);
		return false;
	}

	array = initArrayResult(type, CurrentMemoryContext, false);
	for (int j = 0; j < nvalues; j++)
		if (convert_value(from, type, &values[j]))
			accumArrayResult(array, values[j], false, type, CurrentMemoryContext);
	set_parameter(pushdown, column, RF_REMOTE_LIST,
				  makeArrayResult(array, CurrentMemoryContext));
	return true;
}

static void
send_filter(RfPushdown *pushdown, const Filter *filter)
{
	const RfProbe *probe = filter->probe;
	const RfKeyList *list = probe->filter != NULL ? rf_registry_keys(probe->entry) : NULL;
	bool listed = false;

	for (int i = 0; i < probe->use->ncolumns; i++)
	{
		const Column *column = &filter->columns[i];

		if (column->remote == NULL)
			continue;
		for (int which = 0; which < RF_REMOTE_PARAMS; which++)
			column->params[which].isnull = true;
		if (list != NULL)
			listed = send_keys(pushdown, column, list, i);
	}

	/* Lists of a key's columns let through combinations that the image does not. */
	if (filter->has_image && probe->filter != NULL && probe->filter->size > 0 &&
		(!listed || probe->use->ncolumns > 1))
		set_parameter(pushdown, &filter->columns[0], RF_REMOTE_IMAGE,
					  probe->entry->params[RF_PARAM_IMAGE].value);
}

/* Sets the parameters from the probes' filters, before the scan opens its cursor. */
void
rf_pushdown_update(RfPushdown *pushdown)
{
	bool has_filter = false;
	MemoryContext old;
	ListCell *cell;

	foreach(cell, pushdown->filters)
		has_filter |= ((Filter *) lfirst(cell))->probe->filter != NULL;
	if (pushdown->shard == NULL && !has_filter)
		return;
	if (pushdown->shard == NULL)
		rewrite_query(pushdown);

	MemoryContextReset(pushdown->context);
	old = MemoryContextSwitchTo(pushdown->context);
	foreach(cell, pushdown->filters)
		send_filter(pushdown, lfirst(cell));
	MemoryContextSwitchTo(old);
}

/* The kinds of filter that have been sent, for EXPLAIN. */
const char *
rf_pushdown_describe(const RfPushdown *pushdown)
{
	const bool *sent = pushdown->sent;
	const char *kinds =
		psprintf("%s%s%s", sent[RF_REMOTE_LIST] ? ", key list" : "",
				 sent[RF_REMOTE_MIN] || sent[RF_REMOTE_MAX] ? ", min/max" : "",
				 sent[RF_REMOTE_IMAGE] ? ", bloom" : "");

	return kinds[0] != '\0' ? kinds + strlen(", ") : "nothing";
}

/*
 * spec.c
 *	  Storing specs in plan nodes.
 *
 * A spec becomes a list of integers and a list of expressions.  One function per struct
 * names its fields in order, and serves for both directions, so the two cannot disagree.
 */
#include "postgres.h"

#include "spec/spec.h"

typedef struct Codec
{
	bool decoding;
	List *integers;
	List *exprs;
	int next_integer;
	int next_expr;
} Codec;

/* Appends value and returns it, or returns the next integer. */
static int
code_integer(Codec *codec, int value)
{
	if (codec->decoding)
		return list_nth_int(codec->integers, codec->next_integer++);
	codec->integers = lappend_int(codec->integers, value);
	return value;
}

/* For integers, booleans, enums and OIDs. */
#define CODE(field) ((field) = code_integer(codec, (int) (field)))

/* For a List of structs. */
#define CODE_LIST(list, type, code_element) \
	for (int n = code_integer(codec, list_length(list)), i = 0; i < n; i++) \
	{ \
		if (codec->decoding) \
			(list) = lappend(list, palloc0(sizeof(type))); \
		code_element(codec, list_nth(list, i)); \
	}

static void
code_integers(Codec *codec, List **list)
{
	for (int n = code_integer(codec, list_length(*list)), i = 0; i < n; i++)
		if (codec->decoding)
			*list = lappend_int(*list, code_integer(codec, 0));
		else
			(void) code_integer(codec, list_nth_int(*list, i));
}

static void
code_expr(Codec *codec, Expr **expr)
{
	if (!code_integer(codec, *expr != NULL))
		return;
	if (codec->decoding)
		*expr = list_nth(codec->exprs, codec->next_expr++);
	else
		codec->exprs = lappend(codec->exprs, *expr);
}

static void
code_columns(Codec *codec, int *ncolumns, RfColumn *columns)
{
	CODE(*ncolumns);
	Assert(*ncolumns > 0 && *ncolumns <= RF_MAX_COLUMNS);
	for (RfColumn *column = columns; column < columns + *ncolumns; column++)
	{
		code_expr(codec, &column->expr);
		CODE(column->key.encoding);
		CODE(column->key.type);
		CODE(column->key.eqop);
		CODE(column->key.collation);
		CODE(column->key.hashproc);
	}
}

static void
code_prune_level(Codec *codec, RfPruneLevel *level)
{
	CODE(level->parent);
	CODE(level->child);
	CODE(level->checked_column);
	CODE(level->nkeys);
	for (int i = 0; i < level->nkeys; i++)
		CODE(level->columns[i]);
}

static void
code_index(Codec *codec, RfIndexSpec *index)
{
	CODE(index->index);
	CODE(index->index_column);
	CODE(index->column);
}

static void
code_argument(Codec *codec, RfArgumentSpec *argument)
{
	code_expr(codec, &argument->value);
	CODE(argument->opno);
	CODE(argument->bound);
	CODE(argument->is_list);
}

static void
code_use(Codec *codec, RfUseSpec *use)
{
	CODE(use->number);
	CODE(use->param);
	CODE(use->test_rows);
	CODE(use->after_quals);
	CODE(use->is_guard);
	CODE(use->guarded);
	CODE(use->stay_close);
	CODE(use->across_gather);
	CODE(use->replaces_loop);
	CODE(use->arrival);
	CODE(use->key_cost);
	CODE(use->saving);
	CODE(use->awaited_join);
	CODE_LIST(use->prune_levels, RfPruneLevel, code_prune_level);
	CODE_LIST(use->indexes, RfIndexSpec, code_index);
	CODE(use->most_index_keys);
	CODE_LIST(use->arguments, RfArgumentSpec, code_argument);
	CODE(use->most_listed_keys);
	CODE(use->needs_full_run);
	CODE(use->may_overflow);
	CODE(use->passes_null);
	CODE(use->is_remote);
	code_expr(codec, &use->function);
	code_columns(codec, &use->ncolumns, use->columns);

	if (!code_integer(codec, use->alternative != NULL))
		return;
	if (codec->decoding)
		use->alternative = palloc0(sizeof(RfUseSpec));
	code_use(codec, use->alternative);
}

static void
code_scan(Codec *codec, RfScanSpec *spec)
{
	CODE(spec->is_vector_scan); /* first, for rf_is_vector_scan() */
	CODE(spec->table);
	CODE(spec->hides_rows);
	CODE(spec->may_stop_early);
	CODE(spec->may_stop_at_first_row);
	CODE(spec->partial);
	code_integers(codec, &spec->columns);
	CODE(spec->needs_tuples);
	CODE(spec->delays_workers);
	CODE(spec->gather);
	CODE(spec->table_blocks);
	CODE(spec->block_cost);
	CODE(spec->movable_quals);
	CODE(spec->streams_to_caller);
	CODE(spec->may_change_settings);
	CODE_LIST(spec->uses, RfUseSpec, code_use);
}

static void
code_remote(Codec *codec, RfRemoteSpec *remote)
{
	CODE(remote->plan_node_id);
	CODE(remote->table);
	CODE(remote->param);
	CODE(remote->streams_to_caller);
	CODE(remote->quals_can_fail);
	code_use(codec, &remote->use);
}

static void
code_filter(Codec *codec, RfFilterSpec *filter)
{
	CODE(filter->number);
	CODE(filter->param);
	CODE(filter->columns);
	CODE(filter->list_keys);
	CODE(filter->list_size);
}

static void
code_build(Codec *codec, RfBuildSpec *spec)
{
	CODE(spec->mode);
	CODE(spec->after_row);
	CODE(spec->awaits_hash_row);
	CODE(spec->join_node_id);
	CODE(spec->needs_full_run);
	CODE(spec->refills_cache);
	CODE(spec->replaces_loop);
	CODE(spec->max_rows);
	CODE(spec->key_scan_cost);
	CODE_LIST(spec->filters, RfFilterSpec, code_filter);
	CODE_LIST(spec->remotes, RfRemoteSpec, code_remote);
	code_columns(codec, &spec->ncolumns, spec->columns);
	code_expr(codec, &spec->condition);
	CODE(spec->bounded_type);
	for (int i = 0; i < spec->ncolumns && OidIsValid(spec->bounded_type); i++)
	{
		CODE(spec->bounds[i].strategy);
		CODE(spec->bounds[i].is_open_if_null);
		CODE(spec->bounds[i].can_fail);
	}
}

/* A list of expressions is stored as one. */
static void
code_exprs(Codec *codec, List **exprs)
{
	Expr *whole = (Expr *) *exprs;

	code_expr(codec, &whole);
	*exprs = (List *) whole;
}

static void
code_fact(Codec *codec, RfFactSpec *fact)
{
	CODE(fact->plan_node_id);
	code_integers(codec, &fact->columns);
}

static void
code_dimension(Codec *codec, RfDimensionSpec *dimension)
{
	code_integers(codec, &dimension->columns);
	code_exprs(codec, &dimension->keys);
	code_exprs(codec, &dimension->join_quals);
	code_exprs(codec, &dimension->other_quals);
}

static void
code_output(Codec *codec, RfOutputSpec *output)
{
	CODE(output->column);
	CODE(output->is_passed);
	CODE(output->is_key);
	code_expr(codec, &output->value);
}

static void
code_measure(Codec *codec, RfMeasureSpec *measure)
{
	CODE(measure->kind);
	code_expr(codec, &measure->argument);
	code_expr(codec, &measure->input);
	CODE(measure->has_share);
}

static void
code_aggregate(Codec *codec, RfAggregateSpec *spec)
{
	CODE(spec->may_group);
	CODE_LIST(spec->facts, RfFactSpec, code_fact);
	CODE_LIST(spec->dimensions, RfDimensionSpec, code_dimension);
	CODE_LIST(spec->outputs, RfOutputSpec, code_output);
	CODE_LIST(spec->measures, RfMeasureSpec, code_measure);
	code_integers(codec, &spec->replaced);
}

static void
finish_encoding(const Codec *codec, CustomScan *plan)
{
	plan->custom_private = list_make1(codec->integers);
	plan->custom_exprs = codec->exprs;
}

static Codec
start_decoding(const CustomScan *plan)
{
	return (Codec){.decoding = true,
				   .integers = linitial(plan->custom_private),
				   .exprs = plan->custom_exprs};
}

/* Stores a spec in a node.  The spec is not changed, and its expressions are shared. */
void
rf_build_spec_encode(RfBuildSpec *spec, CustomScan *plan)
{
	Codec codec = {0};

	code_build(&codec, spec);
	finish_encoding(&codec, plan);
}

/* Fills a spec from a node, in the current memory context. */
void
rf_build_spec_decode(RfBuildSpec *spec, const CustomScan *plan)
{
	Codec codec = start_decoding(plan);

	memset(spec, 0, sizeof(*spec));
	code_build(&codec, spec);
	Assert(codec.next_integer == list_length(codec.integers));
}

/* As rf_build_spec_encode(). */
void
rf_scan_spec_encode(RfScanSpec *spec, CustomScan *plan)
{
	Codec codec = {0};

	code_scan(&codec, spec);
	finish_encoding(&codec, plan);
}

/* As rf_build_spec_decode(). */
void
rf_scan_spec_decode(RfScanSpec *spec, const CustomScan *plan)
{
	Codec codec = start_decoding(plan);

	memset(spec, 0, sizeof(*spec));
	code_scan(&codec, spec);
	Assert(codec.next_integer == list_length(codec.integers));
}

/* As rf_build_spec_encode(). */
void
rf_aggregate_spec_encode(RfAggregateSpec *spec, CustomScan *plan)
{
	Codec codec = {0};

	code_aggregate(&codec, spec);
	finish_encoding(&codec, plan);
}

/* As rf_build_spec_decode(). */
void
rf_aggregate_spec_decode(RfAggregateSpec *spec, const CustomScan *plan)
{
	Codec codec = start_decoding(plan);

	memset(spec, 0, sizeof(*spec));
	code_aggregate(&codec, spec);
	Assert(codec.next_integer == list_length(codec.integers));
}

/* Says so of a RuntimeFilterScan more quickly than decoding its spec does. */
bool
rf_is_vector_scan(const CustomScan *plan)
{
	return linitial_int(linitial(plan->custom_private)) != 0;
}

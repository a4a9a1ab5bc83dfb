/*
 * zones.c
 *	  Ruling out a zone of rows by its bounds.
 *
 * A step rules a zone out only if it would remove each of its rows.  So skipping the zone
 * is as safe as running the step first.
 */
#include "postgres.h"

#include "runtime/zones.h"

/* Would a filter that is tested in batches remove all of a zone's rows? */
bool
rf_probe_rules_out(const RfProbe *probe, const RfZone *zone)
{
	const RfColumn *key = &probe->use->columns[0];
	RfOrdering ordering = rf_encoding_ordering(key->key.encoding);
	const RfBounds *bounds;

	if (probe->use->ncolumns > 1 || ordering == RF_ORDER_NONE || !IsA(key->expr, Var))
		return false;
	bounds = rf_zone_bounds(zone, ((Var *) key->expr)->varattno, ordering);
	return bounds != NULL && !(bounds->has_nulls && probe->use->passes_null) &&
		   !rf_filter_overlaps(probe->filter, bounds->min, bounds->max) &&
		   (probe->alternative == NULL || rf_probe_rules_out(probe->alternative, zone));
}

/* Does no value within the bounds pass a comparison, nor is any in doubt? */
static bool
rank_rules_out(const RfCondition *leaf, const RfBounds *bounds)
{
	RfRank rank = leaf->test.rank;
	StrategyNumber strategy = leaf->strategy;
	bool has_between =
		rank.low <= rank.high && bounds->min <= rank.high && bounds->max >= rank.low;
	bool takes_equal =
		strategy > BTLessStrategyNumber && strategy < BTGreaterStrategyNumber;

	if (bounds->min < rank.low && (strategy < BTEqualStrategyNumber) != leaf->is_negated)
		return false;
	if (bounds->max > rank.high && (strategy > BTEqualStrategyNumber) != leaf->is_negated)
		return false;
	return !has_between || (rank.is_exact && takes_equal == leaf->is_negated);
}

static bool
leaf_rules_out(const RfCondition *leaf, const RfZone *zone)
{
	const RfTest *test = &leaf->test;
	const RfBounds *bounds;

	if (test->kind <= RF_TEST_CONSTANT)
		return test->kind == RF_TEST_CONSTANT && !test->passes;

	bounds = rf_zone_bounds(zone, leaf->column, leaf->ordering);
	if (bounds == NULL || (bounds->has_nulls && leaf->passes_null))
		return false;
	if (bounds->min > bounds->max)
		return true;
	if (test->kind == RF_TEST_NULL)
		return !leaf->is_negated;
	if (test->kind == RF_TEST_RANK)
		return rank_rules_out(leaf, bounds);
	return test->kind == RF_TEST_SET && leaf->ordering != RF_ORDER_NONE &&
		   !leaf->is_negated &&
		   !rf_value_set_overlaps(test->set, bounds->min, bounds->max);
}

/* The same for a condition whose arguments are all bound. */
bool
rf_condition_rules_out(const RfCondition *condition, const RfZone *zone)
{
	bool is_and = condition->kind == RF_CONDITION_AND;
	ListCell *cell;

	if (condition->parts == NIL)
		return leaf_rules_out(condition, zone);
	foreach(cell, condition->parts)
		if (rf_condition_rules_out(lfirst(cell), zone) == is_and)
			return is_and;
	return !is_and;
}

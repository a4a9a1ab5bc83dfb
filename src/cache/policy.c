/*
 * policy.c
 *	  Deciding what a scan puts in the column cache.
 *
 * A column is *admitted* when it is scanned for the second time.  One that is only
 * returned must have been wanted for many blocks, as a few rows are quickly fetched from
 * the heap.  A scan fills as many admitted columns as it can in the time that it saves
 * over PostgreSQL's own, those that it tests first, and leaves the rest to the next.
 *
 * A range whose blocks have changed is made anew once scans have read about as many of
 * them from the heap as that will.
 */
#include "postgres.h"

#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/costs.h"
#include "base/settings.h"
#include "cache/eviction.h"
#include "cache/policy.h"
#include "cache/sightings.h"

/* In bytes, on average.  A wider column would take much of what its table does. */
#define WIDEST_COLUMN 64

/* A smaller table is read as quickly from the heap. */
#define FEWEST_BLOCKS 8

#define DEBT_TO_RENEW 40

static const FormData_pg_attribute *
attribute_of(Relation table, AttrNumber column)
{
	return TupleDescAttr(RelationGetDescr(table), column - 1);
}

static int
average_width(Relation table, AttrNumber column)
{
	const FormData_pg_attribute *attribute = attribute_of(table, column);
	int width = attribute->attlen > 0 ? attribute->attlen :
										get_attavgwidth(RelationGetRelid(table), column);

	return width > 0 ? width : get_typavgwidth(attribute->atttypid, attribute->atttypmod);
}

/* Is a table of this size read from the cache? */
bool
rf_table_suits_cache(BlockNumber nblocks)
{
	return nblocks >= FEWEST_BLOCKS || rf_is_forced();
}

/* May a column be cached without anyone asking for it? */
bool
rf_column_suits_cache(Relation table, AttrNumber column)
{
	return column == RF_OFFSET_COLUMN || average_width(table, column) <= WIDEST_COLUMN;
}

static double
filling_cost(Relation table, AttrNumber column)
{
	if (column == RF_OFFSET_COLUMN)
		return RF_ENTERING_COST;
	if (rf_is_codes_column(column))
		return RF_HASH_COST + RF_PACKING_COST + RF_BYTE_COPY_COST * sizeof(uint64);
	if (attribute_of(table, column)->attbyval)
		return RF_PACKING_COST;
	return RF_DICTIONARY_COST + RF_BYTE_COPY_COST * average_width(table, column);
}

/*
 * Settles which columns the scan may fill.  The first four fields of the policy must be
 * set, and its view must have visited the table.
 */
void
rf_policy_admit(RfPolicy *policy)
{
	const RfCacheView *view = policy->view;
	uint64 tested = rf_bits(0, policy->ntested);
	uint64 all = rf_bits(0, view->nplain);
	uint64 known = policy->is_forced ? all : view->listed & all;
	uint64 suitable = known;

	for (int i = 0; i < view->nplain; i++)
	{
		AttrNumber column = view->columns[i].number;

		if ((known & rf_bit(i)) || !rf_was_sighted(&view->identity, column))
			continue;
		known |= rf_bit(i);
		if (rf_column_suits_cache(view->table, column))
			suitable |= rf_bit(i);
	}

	/* Values are of no use without all that are tested, or all that are returned. */
	policy->wants_values = (suitable & tested) == tested;
	if (suitable == all)
		policy->admitted = all;
	else if ((known & tested) == tested && policy->ntested > 1)
		policy->admitted = suitable & tested;
	if (policy->admitted != 0 && policy->wants_values)
		policy->admitted |= rf_bits(0, view->ncolumns) & ~all;
}

static bool
may_store_values(RfPolicy *policy)
{
	if (policy->wants_values && !policy->knows_room)
		policy->wants_values =
			rf_may_find_room((RfClaim){&policy->view->identity, policy->is_forced, true});
	policy->knows_room = true;
	return policy->wants_values;
}

/* Will the column that these are the codes of have its values? */
static bool
can_derive(const RfCacheView *view, const RfFillOrder *order, AttrNumber codes)
{
	const RfViewColumn *key = rf_view_column(view, rf_coded_column(codes));

	return (order->columns & rf_bit(key - view->columns)) != 0 ||
		   (!order->is_new && key->part.has_values);
}

/*
 * What the scan should fill in the range that its view has just opened, of which the
 * table has these blocks.  VACUUM may have cut others off.
 */
RfFillOrder
rf_policy_order(RfPolicy *policy, RfBlockSet blocks)
{
	const RfCacheView *view = policy->view;
	RfFillOrder order = {.is_new =
							 view->range == NULL || (view->state.held & ~blocks) != 0 ||
							 view->state.debt >= (policy->is_forced ? 1 : DEBT_TO_RENEW)};
	double cost = 0;
	int reached = policy->last_tested; /* PostgreSQL's scan deforms a row this far */

	/*
	 * An older snapshot may see other rows than the range has, and fewer settled pages.
	 */
	if (policy->admitted == 0 ||
		FullTransactionIdPrecedes(view->horizon, view->state.horizon) ||
		(!order.is_new && view->state.held == 0))
		return order;

	for (int i = 0; i < view->ncolumns; i++)
	{
		const RfViewColumn *column = &view->columns[i];
		bool lacks_bounds = (order.is_new || !column->part.is_filled) && i > 0 &&
							i < policy->ntested && column->ordering != RF_ORDER_NONE;
		bool is_first = order.columns <= rf_bit(0); /* after the offsets */

		if (!(policy->admitted & rf_bit(i)) || (!order.is_new && column->part.has_values))
			continue;

		if (i >= view->nplain && !can_derive(view, &order, column->number))
			continue;

		/* A range that is renewed leaves its own room. */
		if (column->part.has_values || may_store_values(policy))
			order.with_values = true;
		else if (!lacks_bounds)
			continue;

		cost += filling_cost(view->table, column->number);
		if (i < view->nplain && column->number > reached)
		{
			cost += RF_DEFORM_COST * (column->number - reached);
			reached = column->number;
		}
		if (cost > policy->allowance && !is_first && !policy->is_forced)
			break;
		order.columns |= rf_bit(i);
	}

	/* The offsets alone are wanted only by a scan that counts rows. */
	if (order.columns == rf_bit(0) && order.is_new && view->ncolumns > 1)
		order.columns = 0;
	return order;
}

/* To be called when a scan that has read a good part of its table has ended. */
void
rf_policy_note_scan(const RfPolicy *policy, bool has_returned_many)
{
	const RfCacheView *view = policy->view;

	for (int i = 0; i < (has_returned_many ? view->nplain : policy->ntested); i++)
		if (!(view->listed & rf_bit(i)))
			rf_note_sighting(&view->identity, view->columns[i].number);
}

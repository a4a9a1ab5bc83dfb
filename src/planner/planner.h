/*
 * planner.h
 *	  Adding filters to a finished plan.
 *
 * A join that discards the unmatched rows of one input can have a *source* in its other
 * input.  The source's keys are traced down the first input to *sites*, and the sites
 * that are worth it are accepted.  All of this happens on a tree of RfNodes that mirrors
 * the plan, which is touched only at the very end.
 */
#ifndef RF_PLANNER_H
#define RF_PLANNER_H

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

#include "spec/spec.h"

typedef enum RfSide
{
	RF_OUTER,
	RF_INNER
} RfSide;

#define rf_other_side(side) ((side) == RF_OUTER ? RF_INNER : RF_OUTER)

/* A fact that is worked out when it is first needed. */
typedef enum RfLazyBool
{
	RF_UNKNOWN,
	RF_NO,
	RF_YES
} RfLazyBool;

typedef struct RfNode
{
	struct RfPlanner *planner;
	Plan *plan;
	Plan **link; /* where the parent points to it */
	struct RfNode *parent;
	List *children; /* of RfNode; a join's are indexed by RfSide */

	Oid relid;			   /* the table that it scans, if any */
	Index named_table;	   /* the range table index of that table or its topmost parent */
	bool is_heap_scan;	   /* a sequential scan that RuntimeFilterScan can replace */
	bool has_index;		   /* the table has one */
	bool has_partition;	   /* it or a node below it scans a partition */
	bool has_foreign;	   /* or a foreign table */
	bool has_unknown_cost; /* or does work that its cost may not begin to cover */
	bool has_unlisted_param; /* that extParam lacks */
	bool in_gather;			 /* part of a parallel plan */
	bool partial;			 /* each process returns a part of its rows */
	bool may_stop_early;	 /* its reader may not want all of its rows */
	double rows;			 /* per loop, all processes together */
	double loops;
	double fraction;	 /* of its rows that a LIMIT above it is expected to need */
	double table_rows;	 /* before any qual; rows, if it scans no table */
	double largest_rows; /* no site at or below it can see more */

	RfLazyBool can_fail;
	RfLazyBool subtree_can_fail[2]; /* by past_blocking */
	RfLazyBool has_side_effects;
	List *equalities;					  /* of RfEquality, for a join */
	struct RfKeySource *on_demand_source; /* for a nested loop */

	List *sites;		  /* accepted here */
	List *sources;		  /* that collect its output */
	bool read_ahead;	  /* one of them does so ahead of the plan's own order */
	bool reduced;		  /* by a filter from above, here or further down */
	bool filtered_in_run; /* and that filter can be rebuilt */

	/* For effort.c */
	int leaves;			  /* nodes at or below it that have no children */
	bool has_append;	  /* it or a node below it is one */
	int64 filter_steps;	  /* to take a key from here to every leaf */
	int64 reserved_steps; /* for a join */

	/* The cache of rf_unpriced_cost() */
	bool has_unpriced_cost;
	double unpriced_cost;

	/* The cache of estimate.c, which explains these */
	const struct RfKeySource *traced_by;
	int share_as_of;
	double surviving_share;
} RfNode;

/* A column of a join key, somewhere on its way through the plan. */
typedef struct RfKey
{
	int position;	 /* in the source's columns */
	bool prune_only; /* must not be evaluated here; still good for pruning */
	Expr *expr;
	RfKeyType type;
} RfKey;

typedef struct RfKeys
{
	int count;
	RfKey keys[RF_MAX_COLUMNS]; /* by ascending position */
} RfKeys;

/* Two expressions, each of one input's output, that are equal in the rows that join. */
typedef struct RfEquality
{
	Expr *exprs[2];
	RfKeyType types[2];
	bool is_join_key; /* false if the inner input itself enforces it, by a parameter */
	bool in_joinqual;
	bool after_others; /* the join may skip it after a clause that is not listed */
} RfEquality;

typedef struct RfKeySource
{
	RfNode *join;
	RfNode *node;			 /* whose output has every key that can join */
	RfNode *target;			 /* the input of the join that is filtered */
	RfKeys keys;			 /* of node's output */
	bool whole_key;			 /* the keys are all that the join hashes or merges on */
	bool has_only_join_keys; /* and node has none that the join does not see */
	Plan *key_scan;			 /* for RF_BUILD_ON_DEMAND */
	RfBuildSpec spec;
	List *sites; /* accepted */

	double distinct[RF_MAX_COLUMNS]; /* the cache of estimate.c; 0 until known */
} RfKeySource;

typedef struct RfSite
{
	RfKeySource *source;
	RfNode *node;
	int columns; /* bit i stands for position i */
	RfUseSpec use;
	Expr *table_exprs[RF_MAX_COLUMNS]; /* of a scanned table; NULL if not known */
	struct RfSite *guard;			   /* needed if this site is accepted */
	bool can_test_rows;				   /* and it would save work */
	bool accepted;
	bool send;		  /* to a foreign server */
	bool feeds_chain; /* too small to matter, unless it tightens another filter */
	double share;	  /* of the rows that are expected to pass */
} RfSite;

/* One line of the answer to "why did my query get no filter?" */
typedef struct RfDecision
{
	const RfNode *join;
	const RfNode *source;
	const RfNode *target;
	const RfSite *site; /* if the filter was accepted */
	const char *reason;
	const char *setting; /* that would change it, or NULL */
} RfDecision;

/* A table that has indexes, as the planner knew it. */
typedef struct RfTable
{
	const Alias *alias;
	const PlannerInfo *root;
	const RelOptInfo *rel;
} RfTable;

typedef struct RfTableNotes
{
	MemoryContext context; /* that the query is planned in */
	List *tables;		   /* of RfTable */
	bool is_sorted;
} RfTableNotes;

/* A statement's budget, which all the RfPlanners for it share; see effort.c. */
typedef struct RfEffort
{
	int64 steps_left;
	bool plan_counted; /* its nodes have earned their steps */
} RfEffort;

typedef struct RfPlanner
{
	PlannedStmt *stmt;
	RfTableNotes *notes;
	RfNode *root;
	RfNode **subplans;		 /* by plan_id - 1 */
	int *param_subplans;	 /* by parameter: the plan_id that sets it, or 0 */
	int nparams;			 /* before ours */
	AppendRelInfo **parents; /* by range table index */
	int last_node_id;
	int last_filter;
	RfLazyBool hides_rows;
	List *quiet_types[2]; /* the cache of volatility.c */
	RfEffort *effort;
	bool too_deep; /* see depth.c */
	List *joins;   /* of RfNode, each before those below it */
	List *sources; /* of RfKeySource, in the same order */

	bool explaining;
	List *decisions;
} RfPlanner;

#define rf_child(node, side) ((RfNode *) list_nth((node)->children, side))

/* The input of a join whose filters are planned first. */
#define rf_first_side(join) (IsA((join)->plan, HashJoin) ? RF_INNER : RF_OUTER)

/* Which input of its parent, a join, a node is. */
#define rf_side_of(node) \
	((node) == rf_child((node)->parent, RF_OUTER) ? RF_OUTER : RF_INNER)

static inline Expr *
rf_strip_relabel(Expr *expr)
{
	return IsA(expr, RelabelType) ? ((RelabelType *) expr)->arg : expr;
}

/* planner_hooks.c */
extern void rf_planner_init(void);
extern RfPlanner *rf_plan_and_explain(Query *query, const char *text);
extern void rf_decide(RfPlanner *planner, RfDecision decision);

/* tree.c */
extern void rf_mirror_plan(RfPlanner *planner, int cursor_options);
extern bool rf_is_join(const Plan *plan);
extern bool rf_is_gather(const Plan *plan);
extern bool rf_is_blocking(const Plan *plan);
extern bool rf_is_cache(const Plan *plan);
extern bool rf_may_abandon_input(const Plan *plan, RfSide side);
extern Index rf_scanned_table(const Plan *plan);

/* depth.c */
extern int rf_depth_limit(void);
extern bool rf_stack_is_low(void);
extern bool rf_subplans_fit(const RfPlanner *planner, int limit);

/* effort.c */
extern int rf_join_search_effort(const List *clauses);
extern RfEffort *rf_start_effort(int64 search_effort);
extern void rf_grant_effort(RfNode *node);
extern void rf_reserve_effort(RfPlanner *planner);
extern void rf_release_effort(RfNode *join);
extern void rf_charge_site(const RfSite *site, int distance);
extern void rf_charge_source(const RfKeySource *source);
extern void rf_charge_node(const RfNode *node);
extern void rf_charge_walk(const RfNode *node);
extern bool rf_afford_type(RfPlanner *planner);
extern bool rf_afford_key(const RfNode *node, const Expr *key);
extern bool rf_afford_projection(const RfNode *node, const Expr *key);

#define rf_out_of_effort(planner) ((planner)->effort->steps_left < 0)

/* volatility.c */
extern bool rf_step_is_volatile(RfPlanner *planner, Node *node);
extern bool rf_comparison_is_volatile(const Plan *plan);

/* safety.c */
extern bool rf_any_expression(const Plan *plan, bool (*walker)(Node *, void *),
							  void *context);
extern bool rf_expr_can_fail(Node *expr);
extern int rf_count_harmless_quals(const Plan *plan);
extern bool rf_node_can_fail(RfPlanner *planner, RfNode *node);
extern bool rf_subtree_can_fail(RfPlanner *planner, RfNode *node, bool past_blocking);
extern bool rf_expr_has_side_effects(RfPlanner *planner, Node *expr);
extern bool rf_has_side_effects(RfPlanner *planner, RfNode *node);
extern bool rf_join_keys_have_side_effects(RfPlanner *planner, const RfNode *join);
extern bool rf_is_invariant(RfPlanner *planner, const RfNode *node);
extern bool rf_statement_hides_rows(RfPlanner *planner);

/* keys.c */
extern void rf_key_simplify(Expr **expr, RfKeyType *type);
extern bool rf_key_project(RfKey *key, const List *targetlist);
extern bool rf_expr_is_movable(Expr *expr);
extern bool rf_expr_enter_input(Expr **expr, int varno);
extern void rf_keys_add(RfKeys *keys, const RfKey *key);
extern int rf_keys_columns(const RfKeys *keys);
extern Expr *rf_table_expr(const RfNode *node, Expr *output_expr);

/* equality.c */
extern bool rf_join_discards(JoinType jointype, RfSide side);
extern Expr *rf_returned_column(const Plan *scan, Expr *expr, int varno);
extern List *rf_join_equalities(RfNode *join);
extern bool rf_key_transfer(RfKey *key, RfNode *join, RfSide from);

/* grouping.c */
extern bool rf_groups_by(const Plan *plan, const RfKey *key);

/* origin.c */
typedef struct RfOrigin
{
	RfNode *node;
	RfKey key;
	bool reachable; /* runs in the join's own process, whenever the join does */
} RfOrigin;

extern List *rf_find_origins(RfNode *node, const RfKey *key);

/* key_sources.c */
extern void rf_plan_join(RfPlanner *planner, RfNode *join);
extern void rf_try_source(RfPlanner *planner, const RfKeySource *proposal,
						  const RfKeys *target_keys);

/* read_ahead.c */
extern void rf_try_reading_ahead(RfPlanner *planner, RfKeySource *proposal, RfNode *input,
								 const RfKeys *keys, const RfKeys *target_keys);

/* on_demand.c */
extern bool rf_try_building_on_demand(RfPlanner *planner, RfNode *join);

/* trace.c */
extern List *rf_trace(RfPlanner *planner, RfKeySource *source, const RfKeys *keys);

/* estimate.c */
extern double rf_surviving_rows(const RfNode *node);
extern double rf_estimate_share(RfPlanner *planner, const List *sites);

/* benefit.c */
extern void rf_weigh_sites(RfPlanner *planner, RfKeySource *source, List *sites);
extern int rf_affordable_list_size(const RfKeySource *source);
extern void rf_drop_idle_chains(RfPlanner *planner);

/* storage.c */
extern List *rf_plan_pruning(const RfPlanner *planner, const RfSite *site);
extern bool rf_site_is_remote(const RfSite *site);

/* rewrite.c */
extern void rf_rewrite_plan(RfPlanner *planner);

/* exits.c */
typedef enum RfStopper
{
	RF_NEVER_STOPPED,
	RF_STOPPED_BY_CALLER, /* that asks for a few rows, as SELECT INTO does */
	RF_STOPPED_BY_PLAN
} RfStopper;

extern bool rf_builds_first(const Plan *join);
extern Cost rf_exit_cost(const RfNode *node, Index filled_table);
extern Cost rf_bypass_cost(const RfNode *node, const RfNode *ancestor);
extern Cost rf_first_row_exit_cost(const RfNode *node);
extern const RfNode *rf_first_row_taker(const RfNode *node, const RfNode *ancestor);
extern RfStopper rf_find_stopper(const RfNode *node, const RfNode *own_join);

/* timing.c */
extern List *rf_choose_timing(RfKeySource *source, List *sites);
extern bool rf_rely_on_full_run(RfKeySource *source, const RfNode *node);
extern bool rf_may_read_early(const RfNode *node, Cost exit);

/* expense.c */
extern double rf_expr_cost(const RfNode *node, Node *expr);
extern double rf_reach_cost(Oid relid, AttrNumber column);
extern double rf_encoding_cost(const RfNode *node, Node *expr, const RfKeyType *type);
extern double rf_key_cost(const RfSite *site);
extern bool rf_condition_is_cheap(const RfNode *scan, Node *condition);
extern bool rf_keys_are_known_short(const RfKeySource *source);
extern double rf_long_key_cost(const RfKeySource *source);
extern double rf_unpriced_cost(RfNode *node);

/* indexes.c */
extern void rf_indexes_init(void);
extern RfTableNotes *rf_note_tables_in(RfTableNotes *notes);
extern const RfTable *rf_find_table(const RfPlanner *planner, const RfNode *node);
extern List *rf_site_indexes(const RfPlanner *planner, const RfSite *site);

/* trades.c */
extern List *rf_make_trades(RfPlanner *planner);
extern bool rf_confirm_trades(const RfPlanner *planner, const List *trades);
extern void rf_undo_trades(const List *trades);

/* hash_join.c */
extern OpExpr *rf_loop_clause(const NestLoop *loop, const Var **column);
extern Plan *rf_make_hash_join(RfPlanner *planner, const NestLoop *loop, OpExpr *clause,
							   const RelOptInfo *inner_rel);

#endif /* RF_PLANNER_H */

/* The parts of the planner, which call each other since selects nest. sources.c plans each source,
 * joins.c joins them, subqueries.c joins in the subqueries of expressions, and select.c adds the
 * grouping, the outputs and the order. */
#pragma once

#include "engine/exec/plan/conjuncts.h"
#include "engine/exec/plan/flow.h"

/* Says that only those rows of a subquery matter whose `expr` is among the values of the variable
 * `key` in `keys`, which has been collected. */
typedef struct pm_restriction {
  const struct pm_restriction *next;
  const paimon_expr *expr;
  const pm_flow *keys;
  size_t key;
} pm_restriction;

/* What is left to do in one select. It decides which variables collected rows must keep. */
typedef struct pm_scope {
  pm_query *query;
  pm_conjunct *conjuncts;
  pm_variable_set wanted; /* The variables that are needed once all conjuncts are done. */
} pm_scope;

static inline pm_variable_set pm_scope_needs(const pm_scope *scope) {
  return pm_set_union(scope->wanted, pm_conjuncts_variables(scope->conjuncts));
}

/* One side of a join is collected before the other is read, to narrow that read, only if it has
 * this many times fewer rows. */
enum { PM_FAR_FEWER_ROWS = 8 };

/* ---- select.c ---- */

/* Plans a whole select. Its flow has those of its outputs that are in `wanted`. */
paimon_status pm_plan_select(pm_flow **out, pm_query *query, const paimon_select *select,
                             pm_variable_set wanted, const pm_restriction *restrictions,
                             paimon_error *err);
/* Plans the sources of a select and the scope's conjuncts, and groups the rows by the select's keys
 * if it is grouped. The restrictions are on expressions of its sources' variables. */
paimon_status pm_plan_rows(pm_flow **out, pm_scope *scope, const paimon_select *select,
                           const pm_restriction *restrictions, paimon_error *err);

/* ---- sources.c ---- */

/* Plans one source, with those of the scope's conjuncts that need only its variables. */
paimon_status pm_plan_source(pm_flow **out, pm_scope *scope, const paimon_source *source,
                             const pm_restriction *restrictions, paimon_error *err);
/* Adds a filter for each conjunct that has no subquery and needs only the flow's variables. */
paimon_status pm_plan_filters(pm_scope *scope, pm_flow *flow, paimon_error *err);

/* ---- joins.c ---- */

/* Joins the sources of a select into one flow, and does all of the scope's conjuncts. */
paimon_status pm_plan_joins(pm_flow **out, pm_scope *scope, const paimon_select *select,
                            const pm_restriction *restrictions, paimon_error *err);

/* The keys of a join, as expressions, and the other conditions that a match must meet. */
typedef struct pm_join_terms {
  pm_equality *equalities;
  size_t count;
  const paimon_expr **conditions;
  size_t condition_count;
} pm_join_terms;

/* Finds the conjuncts that equate `left` with `right`, and marks them as done. */
paimon_status pm_take_equalities(pm_join_terms *out, pm_query *query, pm_conjunct *conjuncts,
                                 const pm_variable_set *left, const pm_variable_set *right,
                                 paimon_error *err);
/* Takes as conditions the other conjuncts that use any of `variables`. */
paimon_status pm_take_conditions(pm_join_terms *terms, pm_conjunct *conjuncts,
                                 const pm_variable_set *variables, paimon_error *err);
/* Gives variables for the left or the right sides of the equalities. */
paimon_status pm_plan_keys(pm_variables *out, pm_flow *flow, const pm_join_terms *terms,
                           bool is_left, paimon_error *err);
/* The variables that the conditions use. */
pm_variable_set pm_condition_variables(const pm_join_terms *terms);

/* ---- subqueries.c ---- */

/* Runs the scalar subqueries of the conjuncts that use no outer variable, and puts constants in
 * their places. */
paimon_status pm_plan_constants(pm_query *query, pm_conjunct *conjuncts, paimon_error *err);
/* Does those of the scope's conjuncts that are an IN with a subquery, and that need only the flow's
 * variables. Such a test tends to drop most rows, so it comes before the joins. */
paimon_status pm_plan_memberships(pm_scope *scope, pm_flow *flow, paimon_error *err);
/* Does all conjuncts that are left. */
paimon_status pm_plan_last_conjuncts(pm_scope *scope, pm_flow *flow, paimon_error *err);
/* Joins the subqueries of `*expr` to the flow, and replaces it with an expression that has none.
 * The scope must need the variables of `*expr`. */
paimon_status pm_plan_subqueries(const paimon_expr **expr, pm_scope *scope, pm_flow *flow,
                                 paimon_error *err);

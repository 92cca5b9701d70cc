/* Finds the variables of expressions, and makes new expressions from old ones. What is made lives
 * in the query's arena, and shares the unchanged parts of the original. */
#pragma once

#include "engine/exec/plan/query.h"

/* The variables that the expression needs from the rows that it is evaluated on. Those that its
 * subqueries define themselves do not count. Accepts NULL. */
pm_variable_set pm_expr_variables(const paimon_expr *expr);
bool pm_expr_has_subquery(const paimon_expr *expr);

/* The variables that a source gives to the select that reads it. */
pm_variable_set pm_source_variables(const paimon_source *source);
/* The variables that the select takes from the selects around it. */
pm_variable_set pm_outer_variables(const paimon_select *select);

static inline bool pm_select_is_grouped(const paimon_select *select) {
  return select->key_count > 0 || select->aggregate_count > 0;
}

/* These give NULL when memory runs out, or if an argument is NULL. */
const paimon_expr *pm_expr_new(pm_query *query, paimon_expr_op op, paimon_domain domain,
                               const paimon_expr *const *arguments, size_t count);
const paimon_expr *pm_expr_of_variable(pm_query *query, size_t variable, paimon_domain domain);
const paimon_expr *pm_expr_of_integer(pm_query *query, int64_t value);
/* Joins one or more conditions with AND or OR. */
const paimon_expr *pm_expr_join(pm_query *query, paimon_expr_op op,
                                const paimon_expr *const *conditions, size_t count);

/* Sets `*out` to the replacement for `expr`, or leaves it NULL to have its arguments visited. */
typedef paimon_status (*pm_expr_replacer)(const paimon_expr **out, const paimon_expr *expr,
                                          void *context, paimon_error *err);
/* Replaces parts of an expression, from the top down. It does not enter a subquery's select. */
paimon_status pm_expr_replace(const paimon_expr **out, pm_query *query, const paimon_expr *expr,
                              pm_expr_replacer replacer, void *context, paimon_error *err);
/* Replaces the variable of each binding with its expression. */
paimon_status pm_expr_substitute(const paimon_expr **out, pm_query *query, const paimon_expr *expr,
                                 const paimon_binding *bindings, size_t count, paimon_error *err);

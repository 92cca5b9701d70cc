/* Splits conditions into conjuncts, which must all be true. The planner tests each conjunct as
 * early as its variables allow. */
#pragma once

#include "engine/exec/plan/expressions.h"

typedef struct pm_conjunct {
  struct pm_conjunct *next;
  const paimon_expr *expr;
  pm_variable_set variables;
  bool has_subquery;
  bool is_done; /* Some step of the plan now ensures it. */
} pm_conjunct;

/* Appends the conjuncts of `condition` to a list. What all branches of an OR have in common becomes
 * a conjunct of its own, since it may be the equality that joins two tables. */
paimon_status pm_conjuncts_add(pm_conjunct **list, pm_query *query, const paimon_expr *condition,
                               paimon_error *err);
paimon_status pm_conjuncts_add_all(pm_conjunct **list, pm_query *query,
                                   const paimon_expr *const *conditions, size_t count,
                                   paimon_error *err);

/* The variables of the conjuncts that are not done. */
pm_variable_set pm_conjuncts_variables(const pm_conjunct *list);

/* Gives a condition on `variables` alone that is true wherever `condition` is, or NULL if there is
 * none. For (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4), that of table a is x = 1 OR x = 3. */
paimon_status pm_implied_condition(const paimon_expr **out, pm_query *query,
                                   const paimon_expr *condition, const pm_variable_set *variables,
                                   paimon_error *err);

/* The two sides of an equality that can be the key of a join. */
typedef struct pm_equality {
  const paimon_expr *left;
  const paimon_expr *right;
} pm_equality;

/* Whether the conjunct equates an expression of the variables `left` with one of `right`. */
bool pm_conjunct_joins(pm_equality *out, const pm_conjunct *conjunct, const pm_variable_set *left,
                       const pm_variable_set *right);

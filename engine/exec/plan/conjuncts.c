#include "engine/exec/plan/conjuncts.h"

#include "engine/exec/expr/tree.h"

static paimon_status append(pm_conjunct **list, pm_query *query, const paimon_expr *expr,
                            paimon_error *err) {
  pm_conjunct *conjunct = PM_NEW(&query->arena, pm_conjunct, 1);
  PM_ALLOCATED(conjunct);
  conjunct->expr = expr;
  conjunct->variables = pm_expr_variables(expr);
  conjunct->has_subquery = pm_expr_has_subquery(expr);
  while (*list != NULL) {
    list = &(*list)->next;
  }
  *list = conjunct;
  return PAIMON_OK;
}

/* Whether `condition`, by the way in which it is written, can only be true if `part` is. */
static bool requires_part(const paimon_expr *condition, const paimon_expr *part) {
  if (condition->op != PAIMON_EXPR_AND && condition->op != PAIMON_EXPR_OR) {
    return pm_expr_equal(condition, part);
  }
  const bool needs_all = condition->op == PAIMON_EXPR_OR;
  for (size_t i = 0; i < condition->argument_count; i++) {
    if (requires_part(condition->arguments[i], part) != needs_all) {
      return !needs_all;
    }
  }
  return needs_all;
}

/* Appends the parts of `branch` that every other branch of `alternatives` requires too. */
static paimon_status add_common_parts(pm_conjunct **list, pm_query *query,
                                      const paimon_expr *alternatives, const paimon_expr *branch,
                                      paimon_error *err) {
  if (branch->op == PAIMON_EXPR_OR) {
    return add_common_parts(list, query, alternatives, branch->arguments[0], err);
  }
  if (branch->op == PAIMON_EXPR_AND) {
    for (size_t i = 0; i < branch->argument_count; i++) {
      PM_TRY(add_common_parts(list, query, alternatives, branch->arguments[i], err));
    }
    return PAIMON_OK;
  }
  if (!pm_expr_has_subquery(branch) && requires_part(alternatives, branch)) {
    return append(list, query, branch, err);
  }
  return PAIMON_OK;
}

paimon_status pm_conjuncts_add(pm_conjunct **list, pm_query *query, const paimon_expr *condition,
                               paimon_error *err) {
  if (condition->op == PAIMON_EXPR_AND) {
    return pm_conjuncts_add_all(list, query, condition->arguments, condition->argument_count, err);
  }
  if (condition->op == PAIMON_EXPR_OR) {
    PM_TRY(add_common_parts(list, query, condition, condition, err));
  }
  return append(list, query, condition, err);
}

paimon_status pm_conjuncts_add_all(pm_conjunct **list, pm_query *query,
                                   const paimon_expr *const *conditions, size_t count,
                                   paimon_error *err) {
  for (size_t i = 0; i < count; i++) {
    PM_TRY(pm_conjuncts_add(list, query, conditions[i], err));
  }
  return PAIMON_OK;
}

pm_variable_set pm_conjuncts_variables(const pm_conjunct *list) {
  pm_variable_set variables = {0};
  for (const pm_conjunct *c = list; c != NULL; c = c->next) {
    if (!c->is_done) {
      variables = pm_set_union(variables, c->variables);
    }
  }
  return variables;
}

paimon_status pm_implied_condition(const paimon_expr **out, pm_query *query,
                                   const paimon_expr *condition, const pm_variable_set *variables,
                                   paimon_error *err) {
  *out = NULL;
  if (condition->op != PAIMON_EXPR_AND && condition->op != PAIMON_EXPR_OR) {
    if (!pm_expr_has_subquery(condition) &&
        pm_set_is_within(pm_expr_variables(condition), *variables)) {
      *out = condition;
    }
    return PAIMON_OK;
  }
  const paimon_expr **parts = PM_NEW(&query->arena, const paimon_expr *, condition->argument_count);
  PM_ALLOCATED(parts);
  size_t count = 0;
  for (size_t i = 0; i < condition->argument_count; i++) {
    PM_TRY(pm_implied_condition(&parts[count], query, condition->arguments[i], variables, err));
    if (parts[count] != NULL) {
      count++;
    } else if (condition->op == PAIMON_EXPR_OR) {
      return PAIMON_OK;
    }
  }
  if (count > 0) {
    PM_ALLOCATED(*out = pm_expr_join(query, condition->op, parts, count));
  }
  return PAIMON_OK;
}

static bool is_expression_of(const paimon_expr *expr, const pm_variable_set *variables) {
  const pm_variable_set used = pm_expr_variables(expr);
  return !pm_set_is_empty(used) && pm_set_is_within(used, *variables);
}

bool pm_conjunct_joins(pm_equality *out, const pm_conjunct *conjunct, const pm_variable_set *left,
                       const pm_variable_set *right) {
  const paimon_expr *expr = conjunct->expr;
  if (conjunct->is_done || conjunct->has_subquery || expr->op != PAIMON_EXPR_EQUAL ||
      expr->arguments[0]->domain != expr->arguments[1]->domain) {
    return false;
  }
  for (size_t first = 0; first < 2; first++) {
    *out = (pm_equality){expr->arguments[first], expr->arguments[1 - first]};
    if (is_expression_of(out->left, left) && is_expression_of(out->right, right)) {
      return true;
    }
  }
  return false;
}

#include "engine/exec/plan/estimates.h"

/* The shares of rows that conditions keep, where statistics say nothing. */
static const double ONE_VALUE = 0.1;
static const double PATTERN = 0.1;
static const double NARROW_RANGE = 0.15;
static const double UNKNOWN = 0.5;

static double most_values(const pm_query *query, const paimon_expr *expr) {
  return expr->op == PAIMON_EXPR_VARIABLE ? query->variables[expr->variable].most_values : 0;
}

static double share_of_values(const pm_query *query, const paimon_expr *expr, size_t count) {
  const double values = most_values(query, expr);
  const bool is_known =
      values > 0 && expr->domain != PAIMON_DOMAIN_BYTES && expr->domain != PAIMON_DOMAIN_REAL;
  return PM_MIN((double)count * (is_known ? 1 / values : ONE_VALUE), 1.0);
}

double pm_selectivity(const pm_query *query, const paimon_expr *condition) {
  const paimon_expr *const *arguments = condition->arguments;
  switch (condition->op) {
    case PAIMON_EXPR_EQUAL:
    case PAIMON_EXPR_SAME:
      return share_of_values(query, arguments[arguments[0]->op == PAIMON_EXPR_CONSTANT], 1);
    case PAIMON_EXPR_IN:
      return share_of_values(query, arguments[0], condition->argument_count - 1);
    case PAIMON_EXPR_NOT_EQUAL:
      return 1 - ONE_VALUE;
    case PAIMON_EXPR_IS_NULL:
      return ONE_VALUE;
    case PAIMON_EXPR_LIKE:
    case PAIMON_EXPR_GLOB:
      return PATTERN;
    case PAIMON_EXPR_NOT:
      return PM_MAX(1 - pm_selectivity(query, arguments[0]), ONE_VALUE);
    case PAIMON_EXPR_AND:
      return pm_joint_selectivity(query, arguments, condition->argument_count);
    case PAIMON_EXPR_OR: {
      double rejected = 1;
      for (size_t i = 0; i < condition->argument_count; i++) {
        rejected *= 1 - pm_selectivity(query, arguments[i]);
      }
      return 1 - rejected;
    }
    default:
      return UNKNOWN;
  }
}

/* Whether the condition is `variable op constant`, with one of the two operators. */
static bool is_bound(const paimon_expr *condition, paimon_expr_op op, paimon_expr_op other_op) {
  return (condition->op == op || condition->op == other_op) &&
         condition->arguments[0]->op == PAIMON_EXPR_VARIABLE &&
         condition->arguments[1]->op == PAIMON_EXPR_CONSTANT;
}

/* Finds the upper bound that makes a range with `condition`, if that is a lower bound. */
static const paimon_expr *matching_upper_bound(const paimon_expr *condition,
                                               const paimon_expr *const *conditions, size_t count) {
  if (!is_bound(condition, PAIMON_EXPR_GREATER, PAIMON_EXPR_GREATER_OR_EQUAL)) {
    return NULL;
  }
  for (size_t i = 0; i < count; i++) {
    if (is_bound(conditions[i], PAIMON_EXPR_LESS, PAIMON_EXPR_LESS_OR_EQUAL) &&
        conditions[i]->arguments[0]->variable == condition->arguments[0]->variable) {
      return conditions[i];
    }
  }
  return NULL;
}

static double share_of_range(const pm_query *query, const paimon_expr *lower,
                             const paimon_expr *upper) {
  const paimon_expr *column = lower->arguments[0];
  const paimon_expr *low = lower->arguments[1];
  const paimon_expr *high = upper->arguments[1];
  const bool counts_whole_numbers =
      (column->domain == PAIMON_DOMAIN_INTEGER ||
       (column->domain == PAIMON_DOMAIN_TIME && paimon_type_kind(column->type) == PAIMON_DATE)) &&
      low->domain == column->domain && high->domain == column->domain;
  const double values = most_values(query, column);
  if (!counts_whole_numbers || values == 0) {
    return NARROW_RANGE;
  }
  const double width = (double)high->constant.integer - (double)low->constant.integer + 1;
  return PM_MIN(PM_MAX(width, 1.0) / values, 1.0);
}

double pm_joint_selectivity(const pm_query *query, const paimon_expr *const *conditions,
                            size_t count) {
  double share = 1;
  for (size_t i = 0; i < count; i++) {
    const paimon_expr *upper = matching_upper_bound(conditions[i], conditions, count);
    /* The upper bound counts as UNKNOWN in its own turn, which the division takes back. */
    share *= upper != NULL ? share_of_range(query, conditions[i], upper) / UNKNOWN
                           : pm_selectivity(query, conditions[i]);
  }
  return PM_MIN(share, 1.0);
}

double pm_distinct_values(const pm_query *query, const paimon_expr *expr, double rows) {
  const double values = most_values(query, expr);
  return PM_MAX(values > 0 ? values : rows, 1.0);
}

static double source_rows(const pm_query *query, const paimon_expr *expr, double rows) {
  return expr->op == PAIMON_EXPR_VARIABLE && query->variables[expr->variable].source_rows > 0
             ? query->variables[expr->variable].source_rows
             : rows;
}

/* Each pair of rows is taken to match with the chance of one in the number of different keys. A key
 * of several columns is taken to have no more values than the smaller side's table has rows. */
double pm_join_rows(const pm_query *query, const pm_equality *equalities, size_t count,
                    double left_rows, double right_rows) {
  double keys = 1;
  double most_keys = 1;
  for (size_t i = 0; i < count; i++) {
    const pm_equality *e = &equalities[i];
    keys *= PM_MIN(pm_distinct_values(query, e->left, left_rows),
                   pm_distinct_values(query, e->right, right_rows));
    most_keys = PM_MAX(most_keys, PM_MIN(source_rows(query, e->left, left_rows),
                                         source_rows(query, e->right, right_rows)));
  }
  return left_rows * right_rows / PM_MIN(keys, most_keys);
}

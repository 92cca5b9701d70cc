/* Binds an expression by its kind, and works out its affinity and collation. */
#include "ext/query/bind/binder.h"

bound_value *bind_arguments(binder *b, scope *s, const sql_expr *expr) {
  bound_value *values = binder_allocate(b, expr->argument_count, sizeof *values);
  for (size_t i = 0; values != NULL && i < expr->argument_count; i++) {
    values[i] = bind_value(b, s, expr->arguments[i]);
  }
  return binder_failed(b) ? NULL : values;
}

/* ---- Conditions ---- */

static const paimon_expr *compare(binder *b, paimon_expr_op op, bound_value left, bound_value right,
                                  bool is_filter) {
  return bind_comparison(b, comparison_rule_of(&left, &right), op, left, right, is_filter);
}

static paimon_expr_op comparison_op(sql_expr_kind kind) {
  switch (kind) {
    case SQL_EQUAL:
      return PAIMON_EXPR_EQUAL;
    case SQL_NOT_EQUAL:
      return PAIMON_EXPR_NOT_EQUAL;
    case SQL_LESS:
      return PAIMON_EXPR_LESS;
    case SQL_LESS_OR_EQUAL:
      return PAIMON_EXPR_LESS_OR_EQUAL;
    case SQL_GREATER:
      return PAIMON_EXPR_GREATER;
    case SQL_GREATER_OR_EQUAL:
      return PAIMON_EXPR_GREATER_OR_EQUAL;
    default:
      return PAIMON_EXPR_SAME;
  }
}

static const paimon_expr *truth_test(binder *b, bound_value v, bool wanted) {
  const paimon_expr *zero = node_integer(b, 0);
  const paimon_expr *test = node_test(b, wanted ? PAIMON_EXPR_NOT_EQUAL : PAIMON_EXPR_EQUAL,
                                      value_to_condition(b, v), zero);
  return node_test(b, PAIMON_EXPR_COALESCE, test, zero);
}

/* Binds an operator that gives 1, 0 or NULL, but leaves out its NOT. */
static const paimon_expr *bind_operator(binder *b, scope *s, const sql_expr *expr, bool is_filter) {
  if (expr->kind == SQL_LIKE) {
    return bind_like_operator(b, s, expr, is_filter);
  }
  if (is_filter && (expr->kind == SQL_AND || expr->kind == SQL_OR)) {
    const paimon_expr *left = bind_filter(b, s, expr->arguments[0]);
    const paimon_expr *right = bind_filter(b, s, expr->arguments[1]);
    return expr->kind == SQL_AND ? node_and(b, left, right) : node_or(b, left, right);
  }
  const bound_value *v = bind_arguments(b, s, expr);
  if (v == NULL) {
    return value_null().expr;
  }
  switch (expr->kind) {
    case SQL_AND:
      return node_and(b, value_to_condition(b, v[0]), value_to_condition(b, v[1]));
    case SQL_OR:
      return node_or(b, value_to_condition(b, v[0]), value_to_condition(b, v[1]));
    case SQL_NOT:
      return node_not(b, value_to_condition(b, v[0]));
    case SQL_IS_NULL:
      return value_is_null(b, v[0]);
    case SQL_IS_TRUTH:
      return truth_test(b, v[0], constant_cell(v[1]).integer != 0);
    case SQL_BETWEEN:
      return node_and(b, compare(b, PAIMON_EXPR_GREATER_OR_EQUAL, v[0], v[1], is_filter),
                      compare(b, PAIMON_EXPR_LESS_OR_EQUAL, v[0], v[2], is_filter));
    case SQL_IN:
      return bind_in_list(b, v[0], v + 1, expr->argument_count - 1, is_filter);
    default:
      return compare(b, comparison_op(expr->kind), v[0], v[1], is_filter);
  }
}

static bool is_condition(sql_expr_kind kind) {
  switch (kind) {
    case SQL_NOT:
    case SQL_IS_NULL:
    case SQL_OR:
    case SQL_AND:
    case SQL_EQUAL:
    case SQL_NOT_EQUAL:
    case SQL_LESS:
    case SQL_LESS_OR_EQUAL:
    case SQL_GREATER:
    case SQL_GREATER_OR_EQUAL:
    case SQL_IS:
    case SQL_IS_TRUTH:
    case SQL_LIKE:
    case SQL_BETWEEN:
    case SQL_IN:
      return true;
    default:
      return false;
  }
}

static const paimon_expr *bind_condition(binder *b, scope *s, const sql_expr *expr,
                                         bool is_filter) {
  const paimon_expr *condition = bind_operator(b, s, expr, is_filter && !expr->is_negated);
  return expr->is_negated ? node_not(b, condition) : condition;
}

const paimon_expr *bind_filter(binder *b, scope *s, const sql_expr *expr) {
  if (is_condition(expr->kind) && !constant_is(b, expr) && !binder_failed(b) &&
      group_find_key(s, expr) == NULL) {
    return bind_condition(b, s, expr, true);
  }
  return value_to_condition(b, bind_value(b, s, expr));
}

/* ---- Other expressions ---- */

static bound_value bind_case(binder *b, scope *s, const sql_expr *expr) {
  sql_expr *const *branches = expr->arguments + expr->has_operand;
  const size_t count = (expr->argument_count - expr->has_operand) / 2;
  const paimon_expr **conditions = binder_allocate(b, count, sizeof *conditions);
  bound_value *results = binder_allocate(b, count + 1, sizeof *results);
  if (conditions == NULL || results == NULL) {
    return value_null();
  }
  const bound_value operand =
      expr->has_operand ? bind_value(b, s, expr->arguments[0]) : value_null();
  for (size_t i = 0; i < count; i++) {
    const sql_expr *when = branches[2 * i];
    conditions[i] = expr->has_operand
                        ? compare(b, PAIMON_EXPR_EQUAL, operand, bind_value(b, s, when), true)
                        : bind_filter(b, s, when);
    results[i] = bind_value(b, s, branches[2 * i + 1]);
  }
  results[count] = expr->has_else ? bind_value(b, s, branches[2 * count]) : value_null();
  return value_choose(b, conditions, results, count + 1);
}

static bound_value bind_binary(binder *b, scope *s, const sql_expr *expr) {
  const bound_value left = bind_value(b, s, expr->arguments[0]);
  const bound_value right = bind_value(b, s, expr->arguments[1]);
  if (expr->kind != SQL_CONCATENATE) {
    return bind_arithmetic(b, expr->kind, left, right);
  }
  return value_of(VALUE_TEXT, node_of(b, PAIMON_EXPR_CONCATENATE, PAIMON_DOMAIN_BYTES,
                                      value_to_text(b, left), value_to_text(b, right)));
}

static bound_value bind_by_kind(binder *b, scope *s, const sql_expr *expr) {
  switch (expr->kind) {
    case SQL_COLUMN:
      return bind_column(b, s, expr);
    case SQL_PLUS:
    case SQL_COLLATE:
      return bind_value(b, s, expr->arguments[0]);
    case SQL_CAST:
      return bind_cast(b, bind_value(b, s, expr->arguments[0]), sql_type_affinity(expr->name));
    case SQL_NEGATE:
      return bind_arithmetic(b, SQL_SUBTRACT, value_of(VALUE_INTEGER, node_integer(b, 0)),
                             bind_value(b, s, expr->arguments[0]));
    case SQL_ADD:
    case SQL_SUBTRACT:
    case SQL_MULTIPLY:
    case SQL_DIVIDE:
    case SQL_REMAINDER:
    case SQL_CONCATENATE:
      return bind_binary(b, s, expr);
    case SQL_CASE:
      return bind_case(b, s, expr);
    case SQL_FUNCTION:
      return bind_function(b, s, expr);
    case SQL_AGGREGATE:
      return bind_aggregate(b, s, expr);
    case SQL_EXISTS:
    case SQL_SUBQUERY:
    case SQL_IN_SELECT:
      return bind_subquery(b, s, expr);
    default:
      return is_condition(expr->kind) ? value_of(VALUE_INTEGER, bind_condition(b, s, expr, false))
                                      : binder_decline_expr(b, expr);
  }
}

/* ---- Affinity and collation ---- */

static collation collation_named(const char *name) {
  if (sqlite3_stricmp(name, "BINARY") == 0) {
    return COLLATION_BINARY;
  }
  return sqlite3_stricmp(name, TIME_COLLATION) == 0 ? COLLATION_TIME : COLLATION_OTHER;
}

/* The first COLLATE clause within an expression applies to all of it. */
static const sql_expr *find_collate_clause(binder *b, const sql_expr *expr) {
  const sql_expr *found = expr->kind == SQL_COLLATE ? expr : NULL;
  for (size_t i = 0; found == NULL && i < expr->argument_count && binder_step(b); i++) {
    found = find_collate_clause(b, expr->arguments[i]);
  }
  return found;
}

static bool passes_collation(const sql_expr *expr) {
  return expr->kind == SQL_PLUS || expr->kind == SQL_CAST;
}

/* Gives `v` the affinity and collation that SQLite gives to `expr`. If `expr` is a column or a
 * subquery, or only wraps one, `v` arrives with those of that column or subquery. */
static bound_value describe(binder *b, bound_value v, const sql_expr *expr) {
  const sql_expr *uncollated = expr;
  while (uncollated->kind == SQL_COLLATE) {
    uncollated = uncollated->arguments[0];
  }
  if (uncollated->kind == SQL_CAST) {
    v.affinity = sql_type_affinity(uncollated->name);
  } else if (uncollated->kind != SQL_COLUMN && uncollated->kind != SQL_SUBQUERY) {
    v.affinity = SQL_AFFINITY_NONE;
  }
  const sql_expr *wrapped = expr;
  while (passes_collation(wrapped)) {
    wrapped = wrapped->arguments[0];
  }
  const sql_expr *clause = find_collate_clause(b, wrapped);
  v.has_collate_clause = clause != NULL;
  if (clause != NULL) {
    /* SQLite's choice among clauses deeper down has quirks, so we do not follow it. */
    v.collation = clause == wrapped ? collation_named(clause->name) : COLLATION_OTHER;
  } else if (wrapped->kind != SQL_COLUMN) {
    v.collation = COLLATION_NONE;
  }
  return v;
}

bound_value bind_value(binder *b, scope *s, const sql_expr *expr) {
  /* A subquery's column is bound where it is used, so the heights of their expressions add up. */
  enum { MOST_DEPTH = 128 };
  if (b->depth == MOST_DEPTH) {
    return binder_decline(b, "an expression is nested too deeply");
  }
  const bool is_constant = constant_is(b, expr);
  if (binder_failed(b)) {
    return value_null();
  }
  const bound_key *key = is_constant ? NULL : group_find_key(s, expr);
  if (key != NULL) {
    return key->value;
  }
  b->depth++;
  const bound_value v = is_constant ? constant_bind(b, expr) : bind_by_kind(b, s, expr);
  b->depth--;
  return binder_failed(b) ? value_null() : describe(b, v, expr);
}

/* Converts bound values from one type to another, as SQLite would. */
#include "ext/query/bind/binder.h"

bound_value value_of(value_kind kind, const paimon_expr *expr) {
  return (bound_value){.kind = kind, .expr = expr};
}

bound_value value_mixed(const paimon_expr *integers, const paimon_expr *reals) {
  return (bound_value){.kind = VALUE_MIXED, .expr = integers, .reals = reals};
}

static const paimon_expr *null_in(binder *b, paimon_domain domain) {
  return node_null_like(b, &(paimon_expr){.domain = domain});
}

static bound_value refuse(binder *b, const bound_value *v, const char *wanted) {
  static const char *const names[] = {
      [VALUE_NULL] = "NULL",   [VALUE_INTEGER] = "an integer",
      [VALUE_REAL] = "a real", [VALUE_MIXED] = "a real",
      [VALUE_TEXT] = "text",   [VALUE_TIME] = "a time",
      [VALUE_BLOB] = "a blob", [VALUE_OPAQUE] = "JSON or a decimal's text"};
  return binder_decline(b, "the engine does not use %s as %s", names[v->kind], wanted);
}

const paimon_expr *value_integers(binder *b, bound_value v) {
  return v.kind == VALUE_REAL ? null_in(b, PAIMON_DOMAIN_INTEGER) : v.expr;
}

const paimon_expr *value_reals(binder *b, bound_value v) {
  if (v.kind == VALUE_MIXED) {
    return v.reals;
  }
  return v.kind == VALUE_REAL ? v.expr : null_in(b, PAIMON_DOMAIN_REAL);
}

bound_value value_to_number(binder *b, bound_value v) {
  if (v.kind == VALUE_NULL || value_is_number(&v)) {
    return v;
  }
  if (value_is_constant(&v)) {
    return constant_apply(b, "?1 * 1", v);
  }
  return v.is_numeral ? value_of(VALUE_INTEGER, value_to_integer(b, v)) : refuse(b, &v, "a number");
}

const paimon_expr *value_to_integer(binder *b, bound_value v) {
  if (v.kind == VALUE_NULL || v.kind == VALUE_INTEGER) {
    return v.expr;
  }
  if (value_is_constant(&v)) {
    return constant_apply(b, "CAST(?1 AS INTEGER)", v).expr;
  }
  if (v.expr->op == PAIMON_EXPR_TO_TEXT && v.expr->arguments[0]->domain == PAIMON_DOMAIN_INTEGER) {
    return v.expr->arguments[0];
  }
  if (v.kind == VALUE_MIXED) {
    return node_test(b, PAIMON_EXPR_COALESCE, v.expr,
                     node_test(b, PAIMON_EXPR_TO_INTEGER, v.reals, NULL));
  }
  if (v.kind == VALUE_TEXT && !v.is_numeral) {
    binder_take_risk(b);
  }
  return v.kind == VALUE_REAL || v.kind == VALUE_TEXT
             ? node_test(b, PAIMON_EXPR_TO_INTEGER, v.expr, NULL)
             : refuse(b, &v, "an integer").expr;
}

const paimon_expr *value_to_real(binder *b, bound_value v) {
  v = value_to_number(b, v);
  if (v.kind == VALUE_NULL || v.kind == VALUE_REAL) {
    return value_reals(b, v);
  }
  if (v.as_reals != NULL) {
    return v.as_reals;
  }
  if (value_is_constant(&v)) {
    return node_real(b, (double)(int64_t)v.expr->constant.integer);
  }
  const paimon_expr *converted = node_of(b, PAIMON_EXPR_TO_REAL, PAIMON_DOMAIN_REAL, v.expr, NULL);
  return v.kind == VALUE_MIXED
             ? node_of(b, PAIMON_EXPR_COALESCE, PAIMON_DOMAIN_REAL, v.reals, converted)
             : converted;
}

const paimon_expr *value_to_text(binder *b, bound_value v) {
  if (v.kind == VALUE_TEXT) {
    return v.expr;
  }
  if (v.kind == VALUE_NULL) {
    return null_in(b, PAIMON_DOMAIN_BYTES);
  }
  if (value_is_constant(&v) && value_is_number(&v)) {
    return constant_apply(b, "CAST(?1 AS TEXT)", v).expr;
  }
  return v.kind == VALUE_INTEGER || v.kind == VALUE_TIME
             ? node_of(b, PAIMON_EXPR_TO_TEXT, PAIMON_DOMAIN_BYTES, v.expr, NULL)
             : refuse(b, &v, "text").expr;
}

const paimon_expr *value_to_condition(binder *b, bound_value v) {
  v = value_to_number(b, v);
  if (v.kind == VALUE_NULL || v.kind == VALUE_INTEGER) {
    return v.expr;
  }
  return node_test(b, PAIMON_EXPR_NOT_EQUAL, value_to_real(b, v), node_real(b, 0));
}

const paimon_expr *value_is_null(binder *b, bound_value v) {
  if (v.kind == VALUE_NULL || value_is_constant(&v)) {
    return node_integer(b, v.kind == VALUE_NULL);
  }
  const paimon_expr *test = node_test(b, PAIMON_EXPR_IS_NULL, v.expr, NULL);
  return v.kind == VALUE_MIXED ? node_and(b, test, node_test(b, PAIMON_EXPR_IS_NULL, v.reals, NULL))
                               : test;
}

/* As reals, the two parts keep their order as long as no integer is rounded. */
static const paimon_expr *ordered_mixed(binder *b, bound_value v) {
  const paimon_expr *real = value_to_real(b, v);
  return node_of(b, PAIMON_EXPR_REQUIRE, PAIMON_DOMAIN_REAL, real,
                 node_test(b, PAIMON_EXPR_EQUAL, v.expr, real));
}

const paimon_expr *value_ordered(binder *b, bound_value v) {
  if (v.kind == VALUE_MIXED) {
    return ordered_mixed(b, v);
  }
  if (v.kind == VALUE_OPAQUE) {
    return refuse(b, &v, "something to sort or group by").expr;
  }
  if (!value_is_text(&v) || binder_failed(b)) {
    return v.expr;
  }
  if (v.collation == COLLATION_OTHER || (v.collation == COLLATION_TIME && v.kind == VALUE_TEXT)) {
    return binder_decline(b, "the engine does not sort or group text under that collation").expr;
  }
  if (v.kind == VALUE_TEXT ||
      (v.collation == COLLATION_TIME && paimon_type_kind(v.expr->type) != PAIMON_TIME)) {
    return v.expr;
  }
  return time_require_plain(b, v.expr);
}

/* ---- CASE and COALESCE ---- */

/* The kind that holds both. `known` has the kind so far, and one of the values that gave it. */
static value_kind common_kind(binder *b, const bound_value *known, const bound_value *v) {
  if (value_is_number(known) && value_is_number(v)) {
    return known->kind == v->kind ? v->kind : VALUE_MIXED;
  }
  if (value_is_text(known) && value_is_text(v)) {
    const bool are_alike =
        known->kind == VALUE_TIME && v->kind == VALUE_TIME && known->expr->type == v->expr->type;
    return are_alike ? VALUE_TIME : VALUE_TEXT;
  }
  if (known->kind != VALUE_BLOB || v->kind != VALUE_BLOB) {
    binder_decline(b, "the branches of a CASE or a function have different types");
  }
  return VALUE_BLOB;
}

/* `parts` has an expression for each result, and all have one domain. */
static const paimon_expr *choose(binder *b, const paimon_expr *const *conditions,
                                 const paimon_expr *const *parts, size_t count) {
  if (conditions == NULL) {
    return node_like(b, PAIMON_EXPR_COALESCE, parts[0], parts, count);
  }
  const paimon_expr *const *operands = NULL;
  size_t argument_count = 0;
  for (size_t i = 0; i < count; i++) {
    if (i + 1 < count) {
      APPEND(b, operands, argument_count, conditions[i]);
    }
    APPEND(b, operands, argument_count, parts[i]);
  }
  return node_like(b, PAIMON_EXPR_CASE, parts[0], operands, argument_count);
}

/* Both parts must come from the same branch, so a COALESCE has to become a CASE. */
static bound_value choose_mixed(binder *b, const paimon_expr *const *conditions,
                                const bound_value *results, size_t count) {
  const paimon_expr **parts = binder_allocate(b, 4 * count, sizeof *parts);
  if (parts == NULL) {
    return value_null();
  }
  const paimon_expr **reals = parts + count;
  const paimon_expr **as_reals = reals + count;
  const paimon_expr **tests = as_reals + count;
  for (size_t i = 0; i < count; i++) {
    parts[i] = value_integers(b, results[i]);
    reals[i] = value_reals(b, results[i]);
    as_reals[i] = value_to_real(b, results[i]);
    if (i + 1 < count) {
      tests[i] = conditions != NULL ? conditions[i] : node_not(b, value_is_null(b, results[i]));
    }
  }
  /* In coalesce(x, 0) the reals are simply those of x. */
  const bool has_first_reals = conditions == NULL && count == 2 && results[1].kind == VALUE_INTEGER;
  bound_value chosen = value_mixed(choose(b, tests, parts, count),
                                   has_first_reals ? reals[0] : choose(b, tests, reals, count));
  chosen.as_reals = choose(b, conditions, as_reals, count);
  return chosen;
}

bound_value value_choose(binder *b, const paimon_expr *const *conditions,
                         const bound_value *results, size_t count) {
  bound_value common = value_null();
  for (size_t i = 0; i < count && !binder_failed(b); i++) {
    const bound_value *v = &results[i];
    if (v->kind == VALUE_OPAQUE) {
      refuse(b, v, "the result of a CASE or a function");
    } else if (common.kind == VALUE_NULL || common.is_placeholder) {
      common = v->kind != VALUE_NULL ? *v : common;
    } else if (v->kind != VALUE_NULL && !v->is_placeholder) {
      common.kind = common_kind(b, &common, v);
    }
  }
  const paimon_expr **parts = binder_allocate(b, count, sizeof *parts);
  if (parts == NULL || binder_failed(b) || common.kind == VALUE_NULL) {
    return value_null();
  }
  if (common.kind == VALUE_MIXED) {
    return choose_mixed(b, conditions, results, count);
  }
  for (size_t i = 0; i < count; i++) {
    if (common.kind == VALUE_TEXT) {
      parts[i] = value_to_text(b, results[i]);
    } else {
      parts[i] = results[i].kind == common.kind ? results[i].expr : node_null_like(b, common.expr);
    }
  }
  const paimon_expr *chosen = count == 1 ? parts[0] : choose(b, conditions, parts, count);
  return binder_failed(b) ? value_null() : value_of(common.kind, chosen);
}

/* Binds arithmetic and CAST. Where SQLite's integers would overflow and become reals, the engine
 * declines. */
#include "ext/query/bind/binder.h"

static paimon_expr_op operation(sql_expr_kind kind) {
  switch (kind) {
    case SQL_ADD:
      return PAIMON_EXPR_ADD;
    case SQL_SUBTRACT:
      return PAIMON_EXPR_SUBTRACT;
    case SQL_MULTIPLY:
      return PAIMON_EXPR_MULTIPLY;
    case SQL_DIVIDE:
      return PAIMON_EXPR_DIVIDE;
    default:
      return PAIMON_EXPR_REMAINDER;
  }
}

/* The result for rows in which either number is a real. */
static const paimon_expr *on_reals(binder *b, paimon_expr_op op, bound_value left,
                                   bound_value right) {
  if (op != PAIMON_EXPR_REMAINDER) {
    return node_of(b, op, PAIMON_DOMAIN_REAL, value_to_real(b, left), value_to_real(b, right));
  }
  const paimon_expr *remainder =
      node_test(b, op, value_to_integer(b, left), value_to_integer(b, right));
  return value_to_real(b, value_of(VALUE_INTEGER, remainder));
}

/* The operator % reads text such as '1e2' differently from the other operators. */
static bool is_other_text(const bound_value *v) {
  return v->kind != VALUE_NULL && !value_is_number(v) && !v->is_numeral;
}

bound_value bind_arithmetic(binder *b, sql_expr_kind kind, bound_value left, bound_value right) {
  const paimon_expr_op op = operation(kind);
  if (op == PAIMON_EXPR_REMAINDER && (is_other_text(&left) || is_other_text(&right))) {
    return binder_decline(b, "the engine does not take the remainder of text");
  }
  left = value_to_number(b, left);
  right = value_to_number(b, right);
  if (left.kind == VALUE_NULL || right.kind == VALUE_NULL) {
    return value_null();
  }
  if (left.kind == VALUE_REAL || right.kind == VALUE_REAL) {
    return value_of(VALUE_REAL, on_reals(b, op, left, right));
  }
  const paimon_expr *integers = node_test(b, op, left.expr, right.expr);
  if (left.kind == VALUE_INTEGER && right.kind == VALUE_INTEGER) {
    return value_of(VALUE_INTEGER, integers);
  }
  if (left.kind == VALUE_INTEGER) {
    return value_mixed(integers, on_reals(b, op, left, value_of(VALUE_REAL, right.reals)));
  }
  const paimon_expr *left_real = on_reals(b, op, value_of(VALUE_REAL, left.reals), right);
  if (right.kind == VALUE_INTEGER) {
    return value_mixed(integers, left_real);
  }
  const paimon_expr *right_real =
      on_reals(b, op, value_of(VALUE_INTEGER, left.expr), value_of(VALUE_REAL, right.reals));
  return value_mixed(integers,
                     node_of(b, PAIMON_EXPR_COALESCE, PAIMON_DOMAIN_REAL, left_real, right_real));
}

static bound_value convert(binder *b, bound_value v, sql_affinity to) {
  if (v.kind == VALUE_NULL || (to == SQL_AFFINITY_TEXT && value_is_text(&v)) ||
      (to == SQL_AFFINITY_NUMERIC && v.kind == VALUE_INTEGER) ||
      (to == SQL_AFFINITY_BLOB && v.kind == VALUE_BLOB)) {
    return v;
  }
  switch (to) {
    case SQL_AFFINITY_INTEGER:
      return value_of(VALUE_INTEGER, value_to_integer(b, v));
    case SQL_AFFINITY_REAL:
      return value_of(VALUE_REAL, value_to_real(b, v));
    case SQL_AFFINITY_TEXT:
      return value_of(VALUE_TEXT, value_to_text(b, v));
    default:
      return binder_decline(b, "the engine does not cast to NUMERIC or BLOB");
  }
}

bound_value bind_cast(binder *b, bound_value v, sql_affinity to) {
  bound_value converted = convert(b, v, to);
  converted.collation = v.collation;
  return converted;
}

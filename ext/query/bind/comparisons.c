/* Binds comparisons and IN lists, by SQLite's rules for affinity, collation and mixed types. */
#include <math.h>

#include "ext/plan/stored_order.h"
#include "ext/query/bind/binder.h"

static bool is_numeric(sql_affinity affinity) {
  return affinity == SQL_AFFINITY_NUMERIC || affinity == SQL_AFFINITY_INTEGER ||
         affinity == SQL_AFFINITY_REAL;
}

comparison_rule comparison_rule_of(const bound_value *left, const bound_value *right) {
  comparison_rule rule = {SQL_AFFINITY_NONE, left->collation};
  if (is_numeric(left->affinity) || is_numeric(right->affinity)) {
    rule.affinity = SQL_AFFINITY_NUMERIC;
  } else if (left->affinity == SQL_AFFINITY_NONE) {
    rule.affinity = right->affinity;
  } else if (right->affinity == SQL_AFFINITY_NONE) {
    rule.affinity = left->affinity;
  }
  if (left->collation == COLLATION_NONE ||
      (right->has_collate_clause && !left->has_collate_clause)) {
    rule.collation = right->collation;
  }
  return rule;
}

static bound_value apply_affinity(binder *b, bound_value v, sql_affinity affinity) {
  if (v.kind == VALUE_OPAQUE) {
    return binder_decline(b, "the engine does not compare JSON or a decimal's text");
  }
  if (affinity == SQL_AFFINITY_TEXT && value_is_number(&v)) {
    return value_of(VALUE_TEXT, value_to_text(b, v));
  }
  /* A time's text never looks like a number, so numeric affinity leaves it alone. */
  if (!is_numeric(affinity) || v.kind != VALUE_TEXT) {
    return v;
  }
  return value_is_constant(&v) ? constant_with_numeric_affinity(b, v) : value_to_number(b, v);
}

/* Values of different classes compare by class alone: numbers, then text, then blobs. */
static int class_of(const bound_value *v) {
  return value_is_number(v) ? 0 : value_is_text(v) ? 1 : 2;
}

static bool holds(paimon_expr_op op, int order) {
  switch (op) {
    case PAIMON_EXPR_EQUAL:
      return order == 0;
    case PAIMON_EXPR_NOT_EQUAL:
      return order != 0;
    case PAIMON_EXPR_LESS:
      return order < 0;
    case PAIMON_EXPR_LESS_OR_EQUAL:
      return order <= 0;
    case PAIMON_EXPR_GREATER:
      return order > 0;
    default:
      return order >= 0;
  }
}

const paimon_expr *comparison_known(binder *b, bound_value v, bool truth) {
  const paimon_expr *answer = node_integer(b, truth);
  return value_is_constant(&v) ? answer
                               : node_if(b, value_is_null(b, v), value_null().expr, answer);
}

/* ---- Numbers ---- */

/* Moves a constant to the other side's domain if it keeps its value there. */
static const paimon_expr *number_beside(binder *b, bound_value number, paimon_domain domain) {
  if (!value_is_constant(&number) || number.expr->domain == domain) {
    return number.expr;
  }
  const cell given = constant_cell(number);
  const double real = cell_to_double(&given);
  if (real <= -SPARSE_DOUBLES || real >= SPARSE_DOUBLES || real != (double)(int64_t)real) {
    return number.expr;
  }
  return domain == PAIMON_DOMAIN_REAL ? node_real(b, real) : node_integer(b, (int64_t)real);
}

/* Where doubles cannot tell whole numbers apart, a cursor compares a decimal by the digits that
 * were written, which the constant has lost. */
static bool needs_digits(bound_value column, bound_value constant) {
  const cell number = constant_cell(constant);
  const bool is_exact = column.kind == VALUE_INTEGER && constant.kind == VALUE_INTEGER;
  return value_is_decimal(&column) && number.type != SQLITE_NULL && !is_exact &&
         fabs(cell_to_double(&number)) >= SPARSE_DOUBLES &&
         paimon_type_precision(column.expr->type) - paimon_type_scale(column.expr->type) >
             DIGITS_OF_A_DOUBLE;
}

static const paimon_expr *compare_numbers(binder *b, paimon_expr_op op, bound_value left,
                                          bound_value right) {
  if (left.kind == VALUE_MIXED) {
    return node_test(b, PAIMON_EXPR_COALESCE,
                     compare_numbers(b, op, value_of(VALUE_REAL, left.reals), right),
                     compare_numbers(b, op, value_of(VALUE_INTEGER, left.expr), right));
  }
  if (right.kind == VALUE_MIXED) {
    return compare_numbers(b, paimon_expr_mirror(op), right, left);
  }
  if (needs_digits(left, right)) {
    return binder_decline(b, "a decimal is compared with a number of over 15 digits").expr;
  }
  return node_test(b, op, left.expr, number_beside(b, right, left.expr->domain));
}

/* ---- Text and times ---- */

/* The number of stored values in the range of plain times tells the unit: a finer one has more. */
static paimon_int128 fineness(const paimon_type *type) {
  return stored_plain_times(type).end;
}

static bool is_clock(const bound_value *time) {
  return paimon_type_kind(time->expr->type) == PAIMON_TIME;
}

/* Brings two times to one unit, and returns false if their stored values do not tell the answer. */
static bool align_times(binder *b, collation order, bool needs_order, bound_value *left,
                        bound_value *right) {
  const bool as_moments = order == COLLATION_TIME && !is_clock(left) && !is_clock(right);
  const int finer = ORDER(fineness(left->expr->type), fineness(right->expr->type));
  if (!as_moments && (finer != 0 || is_clock(left) != is_clock(right))) {
    return false;
  }
  if (finer < 0) {
    left->expr = time_convert(b, left->expr, right->expr->type);
  } else if (finer > 0) {
    right->expr = time_convert(b, right->expr, left->expr->type);
  }
  if (needs_order && !as_moments) {
    left->expr = time_require_plain(b, left->expr);
    right->expr = time_require_plain(b, right->expr);
  }
  return true;
}

static void align_texts(binder *b, collation order, bool needs_order, bound_value *left,
                        bound_value *right) {
  if (binder_failed(b)) {
    return;
  }
  if (order != COLLATION_OTHER && left->kind == VALUE_TIME && right->kind == VALUE_TIME &&
      align_times(b, order, needs_order, left, right)) {
    return;
  }
  if (order == COLLATION_OTHER || order == COLLATION_TIME) {
    binder_decline(b, "the engine does not compare text under that collation");
  }
  *left = value_of(VALUE_TEXT, value_to_text(b, *left));
  *right = value_of(VALUE_TEXT, value_to_text(b, *right));
}

static const paimon_expr *compare_texts(binder *b, collation order, paimon_expr_op op,
                                        bound_value left, bound_value right, bool is_filter) {
  const paimon_expr *range = value_is_constant(&right)
                                 ? time_compare(b, order, op, left, constant_cell(right), is_filter)
                                 : NULL;
  if (range != NULL) {
    return range;
  }
  align_texts(b, order, op != PAIMON_EXPR_EQUAL && op != PAIMON_EXPR_NOT_EQUAL, &left, &right);
  return node_test(b, op, left.expr, right.expr);
}

/* ---- Any two values ---- */

void comparison_align(binder *b, bound_value *left, bound_value *right) {
  const comparison_rule rule = comparison_rule_of(left, right);
  *left = apply_affinity(b, *left, rule.affinity);
  *right = apply_affinity(b, *right, rule.affinity);
  if (value_is_text(left) && value_is_text(right)) {
    align_texts(b, rule.collation, false, left, right);
  } else if (left->kind != right->kind || left->kind == VALUE_MIXED) {
    binder_decline(b, "the two sides of IN have different types");
  }
}

static const paimon_expr *bind_is(binder *b, comparison_rule rule, bound_value left,
                                  bound_value right, bool is_filter) {
  if (left.kind == VALUE_NULL || right.kind == VALUE_NULL) {
    return value_is_null(b, left.kind == VALUE_NULL ? right : left);
  }
  const bool has_constant = value_is_constant(&left) || value_is_constant(&right);
  const paimon_expr *equal =
      bind_comparison(b, rule, PAIMON_EXPR_EQUAL, left, right, is_filter && has_constant);
  if (has_constant) {
    return is_filter ? equal : node_test(b, PAIMON_EXPR_COALESCE, equal, node_integer(b, 0));
  }
  if (equal->op == PAIMON_EXPR_EQUAL) {
    return node_test(b, PAIMON_EXPR_SAME, equal->arguments[0], equal->arguments[1]);
  }
  return node_test(b, PAIMON_EXPR_COALESCE, equal,
                   node_and(b, value_is_null(b, left), value_is_null(b, right)));
}

const paimon_expr *bind_comparison(binder *b, comparison_rule rule, paimon_expr_op op,
                                   bound_value left, bound_value right, bool is_filter) {
  if (op == PAIMON_EXPR_SAME) {
    return bind_is(b, rule, left, right, is_filter);
  }
  if (value_is_constant(&left) && !value_is_constant(&right)) {
    return bind_comparison(b, rule, paimon_expr_mirror(op), right, left, is_filter);
  }
  left = apply_affinity(b, left, rule.affinity);
  right = apply_affinity(b, right, rule.affinity);
  if (binder_failed(b) || left.kind == VALUE_NULL || right.kind == VALUE_NULL) {
    return value_null().expr;
  }
  if (class_of(&left) != class_of(&right)) {
    const paimon_expr *known =
        comparison_known(b, left, holds(op, ORDER(class_of(&left), class_of(&right))));
    return value_is_constant(&right)
               ? known
               : node_if(b, value_is_null(b, right), value_null().expr, known);
  }
  if (value_is_number(&left)) {
    return compare_numbers(b, op, left, right);
  }
  return value_is_text(&left) ? compare_texts(b, rule.collation, op, left, right, is_filter)
                              : node_test(b, op, left.expr, right.expr);
}

/* Whether the condition can be one item of the engine's IN. */
static bool is_equality_with_constant(const paimon_expr *condition) {
  return condition->op == PAIMON_EXPR_EQUAL &&
         condition->arguments[1]->op == PAIMON_EXPR_CONSTANT &&
         condition->arguments[0]->domain == condition->arguments[1]->domain;
}

/* An IN is an OR of equalities, under the affinity and collation of its left side alone. */
const paimon_expr *bind_in_list(binder *b, bound_value left, const bound_value *items, size_t count,
                                bool is_filter) {
  const comparison_rule rule = {left.affinity, left.collation};
  const paimon_expr *const *list = NULL; /* The arguments of the engine's IN. */
  const paimon_expr *const *choices = NULL;
  size_t list_count = 0;
  size_t choice_count = 0;
  for (size_t i = 0; i < count && !binder_failed(b); i++) {
    /* SQLite does look at the item's collation if it is the only one. And whether it rounds an
     * integer to compare it with a REAL column depends on its version and the list's length. */
    const cell item = constant_cell(items[i]);
    if (items[i].has_collate_clause ||
        (left.affinity == SQL_AFFINITY_REAL && item.type == SQLITE_INTEGER &&
         number_beside(b, items[i], PAIMON_DOMAIN_REAL) == items[i].expr)) {
      binder_decline(b, "an item of an IN list has a collation, or is too large for a real");
    }
    const paimon_expr *equal =
        bind_comparison(b, rule, PAIMON_EXPR_EQUAL, left, items[i], is_filter);
    if (is_equality_with_constant(equal) && (list_count == 0 || list[0] == equal->arguments[0])) {
      if (list_count == 0) {
        APPEND(b, list, list_count, equal->arguments[0]);
      }
      APPEND(b, list, list_count, equal->arguments[1]);
    } else if (choice_count == 0 || choices[choice_count - 1] != equal) {
      APPEND(b, choices, choice_count, equal);
    }
  }
  if (list_count > 0) {
    const paimon_expr *in = node_like(b, PAIMON_EXPR_IN, value_null().expr, list, list_count);
    APPEND(b, choices, choice_count, in);
  }
  return choice_count == 0 ? node_integer(b, 0)
                           : node_logic(b, PAIMON_EXPR_OR, choices, choice_count);
}

/* Binds the keys of groups, and the aggregate functions. */
#include "ext/query/bind/binder.h"

/* ---- Keys ---- */

static const paimon_expr *add_key(binder *b, scope *s, const paimon_expr *expr) {
  paimon_select *target = s->target;
  const paimon_expr *variable = node_new_variable(b, expr);
  const paimon_binding key = {variable->variable, expr};
  APPEND(b, target->keys, target->key_count, key);
  return variable;
}

bound_value group_by_identity(binder *b, scope *s, bound_value v) {
  if (v.kind == VALUE_OPAQUE) {
    return binder_decline(b, "the engine does not group by JSON or a decimal's text");
  }
  v.expr = add_key(b, s, v.expr);
  v.reals = v.kind == VALUE_MIXED ? add_key(b, s, v.reals) : NULL;
  v.as_reals = v.prefix_of = NULL;
  return binder_failed(b) ? value_null() : v;
}

void group_by_expr(binder *b, scope *s, const sql_expr *expr) {
  const bound_value v = bind_value(b, s, expr);
  if (v.kind == VALUE_MIXED) {
    /* 0 and 0.0 are one group, which shows whichever came first. */
    binder_decline(b, "a key is an integer in some rows and a real in others");
  }
  bound_key key = {.expr = expr, .value = group_by_identity(b, s, v)};
  /* This also declines the collations under which different values are equal. */
  key.ordered = value_ordered(b, key.value);
  APPEND(b, s->keys, s->key_count, key);
}

const bound_key *group_find_key(const scope *s, const sql_expr *expr) {
  for (size_t i = 0; s->is_grouped && i < s->key_count; i++) {
    if (sql_expr_equal(s->keys[i].expr, expr)) {
      return &s->keys[i];
    }
  }
  return NULL;
}

/* ---- Aggregates ---- */

const paimon_expr *aggregate_add(binder *b, scope *s, paimon_aggregate_op op,
                                 const paimon_expr *argument) {
  paimon_select *target = s->target;
  size_t i = 0;
  while (i < target->aggregate_count &&
         (target->aggregates[i].op != op || target->aggregates[i].argument != argument)) {
    i++;
  }
  if (i == target->aggregate_count) {
    const paimon_aggregate added = {b->variable_count++, op, argument};
    APPEND(b, target->aggregates, target->aggregate_count, added);
  }
  if (binder_failed(b)) {
    return value_null().expr;
  }
  paimon_expr variable = {.op = PAIMON_EXPR_VARIABLE,
                          .domain = PAIMON_DOMAIN_INTEGER,
                          .variable = target->aggregates[i].variable};
  if (op != PAIMON_AGGREGATE_COUNT && op != PAIMON_AGGREGATE_COUNT_DISTINCT) {
    variable.domain = argument->domain;
    variable.type = argument->domain == PAIMON_DOMAIN_TIME ? argument->type : NULL;
  }
  return node_make(b, variable);
}

bound_value aggregate_count(binder *b, scope *s, bound_value v) {
  const paimon_expr *counted = value_is_constant(&v) ? NULL : v.expr;
  if (v.kind == VALUE_OPAQUE) {
    counted = node_if(b, value_is_null(b, v), value_null().expr, node_integer(b, 1));
  }
  const paimon_expr *count = aggregate_add(b, s, PAIMON_AGGREGATE_COUNT, counted);
  if (v.kind == VALUE_MIXED) {
    count =
        node_test(b, PAIMON_EXPR_ADD, count, aggregate_add(b, s, PAIMON_AGGREGATE_COUNT, v.reals));
  }
  return value_of(VALUE_INTEGER, count);
}

static const paimon_expr *or_zero(binder *b, const paimon_expr *real) {
  return node_of(b, PAIMON_EXPR_COALESCE, PAIMON_DOMAIN_REAL, real, node_real(b, 0));
}

static bool is_zero_or_null(const paimon_expr *expr) {
  if (expr->op != PAIMON_EXPR_CASE) {
    return expr->op == PAIMON_EXPR_CONSTANT && expr->constant.integer == 0;
  }
  bool is = is_zero_or_null(expr->arguments[expr->argument_count - 1]);
  for (size_t i = 1; is && i < expr->argument_count; i += 2) {
    is = is_zero_or_null(expr->arguments[i]);
  }
  return is;
}

/* The only integer of a mixed number is usually 0, as in iif(c, x, 0). One sum is then enough, and
 * a count tells its type. */
static bound_value sum_reals_and_zeros(binder *b, scope *s, bound_value v) {
  const paimon_expr *sum = aggregate_add(b, s, PAIMON_AGGREGATE_SUM, value_to_real(b, v));
  const paimon_expr *has_real = aggregate_add(b, s, PAIMON_AGGREGATE_COUNT, v.reals);
  const bound_value real = value_of(VALUE_REAL, sum);
  const bound_value zero = value_of(VALUE_INTEGER, value_to_integer(b, real));
  return value_choose(b, &has_real, (bound_value[]){real, zero}, 2);
}

/* A sum is an integer only if all its values are. */
bound_value aggregate_sum(binder *b, scope *s, bound_value v) {
  if (v.kind != VALUE_NULL && !value_is_number(&v) && !v.is_numeral) {
    return binder_decline(b, "the engine adds only numbers");
  }
  v = value_to_number(b, v);
  if (v.kind != VALUE_MIXED) {
    return value_of(v.kind == VALUE_REAL ? VALUE_REAL : VALUE_INTEGER,
                    aggregate_add(b, s, PAIMON_AGGREGATE_SUM, v.expr));
  }
  if (is_zero_or_null(v.expr)) {
    return sum_reals_and_zeros(b, s, v);
  }
  const paimon_expr *sum = aggregate_add(b, s, PAIMON_AGGREGATE_SUM, v.expr);
  const paimon_expr *reals = aggregate_add(b, s, PAIMON_AGGREGATE_SUM, v.reals);
  const paimon_expr *has_no_real = node_test(b, PAIMON_EXPR_IS_NULL, reals, NULL);
  const paimon_expr *integers = or_zero(b, value_to_real(b, value_of(VALUE_INTEGER, sum)));
  return value_mixed(node_if(b, has_no_real, sum, value_null().expr),
                     node_of(b, PAIMON_EXPR_ADD, PAIMON_DOMAIN_REAL, reals, integers));
}

/* If the best integer equals the best real, SQLite gives whichever came first. The engine does not
 * know which, and declines. */
static bound_value mixed_extreme(binder *b, scope *s, paimon_aggregate_op op, bound_value v) {
  const paimon_expr *integer = aggregate_add(b, s, op, v.expr);
  const paimon_expr *real = aggregate_add(b, s, op, v.reals);
  const paimon_expr *is_real_better = node_test(
      b, op == PAIMON_AGGREGATE_MIN ? PAIMON_EXPR_LESS : PAIMON_EXPR_GREATER, real, integer);
  const paimon_expr *takes_real =
      node_test(b, PAIMON_EXPR_REQUIRE,
                node_or(b, is_real_better, node_test(b, PAIMON_EXPR_IS_NULL, integer, NULL)),
                node_test(b, PAIMON_EXPR_NOT_EQUAL, real, integer));
  return value_choose(b, &takes_real,
                      (bound_value[]){value_of(VALUE_REAL, real), value_of(VALUE_INTEGER, integer)},
                      2);
}

bound_value aggregate_extreme(binder *b, scope *s, paimon_aggregate_op op, bound_value v) {
  if (v.kind == VALUE_MIXED) {
    return mixed_extreme(b, s, op, v);
  }
  const paimon_expr *extreme = aggregate_add(b, s, op, value_ordered(b, v));
  return binder_failed(b) ? value_null() : value_of(v.kind, extreme);
}

/* Grouping by a primary key should leave one value in each group. That is still checked, since a
 * table can hold a key twice, for example in two buckets. */
bound_value group_uniform_column(binder *b, scope *s, const sql_expr *column) {
  s->is_grouped = false;
  const bound_value v = bind_value(b, s, column);
  s->is_grouped = true;
  const bound_value least = aggregate_extreme(b, s, PAIMON_AGGREGATE_MIN, v);
  const bound_value most = aggregate_extreme(b, s, PAIMON_AGGREGATE_MAX, v);
  if (binder_failed(b) || v.kind == VALUE_MIXED) {
    return binder_decline_expr(b, column);
  }
  const paimon_expr *has_no_null = node_test(b, PAIMON_EXPR_EQUAL, aggregate_count(b, s, v).expr,
                                             aggregate_add(b, s, PAIMON_AGGREGATE_COUNT, NULL));
  const paimon_expr *is_uniform =
      node_or(b, value_is_null(b, least),
              node_and(b, has_no_null, node_test(b, PAIMON_EXPR_EQUAL, least.expr, most.expr)));
  conditions_add(b, &s->target->having, &s->target->having_count,
                 node_test(b, PAIMON_EXPR_REQUIRE, is_uniform, is_uniform));
  return least;
}

static bound_value count_distinct(binder *b, scope *s, bound_value v) {
  /* Whatever can be sorted by has one value for each set of equal ones. A time needs no check. */
  const paimon_expr *argument =
      v.kind == VALUE_TIME && v.collation != COLLATION_OTHER ? v.expr : value_ordered(b, v);
  if (argument->domain == PAIMON_DOMAIN_REAL && !value_is_decimal(&v)) {
    /* Adding zero turns -0.0, which the engine would decline, into 0.0. */
    argument = node_of(b, PAIMON_EXPR_ADD, PAIMON_DOMAIN_REAL, argument, node_real(b, 0));
  }
  return value_of(VALUE_INTEGER, aggregate_add(b, s, PAIMON_AGGREGATE_COUNT_DISTINCT, argument));
}

/* Binds the argument for each row, as NULL in the rows that the FILTER clause leaves out. */
static bound_value bind_aggregated(binder *b, scope *s, const sql_expr *expr) {
  s->is_grouped = false;
  bound_value v = expr->argument_count == 1 ? bind_value(b, s, expr->arguments[0])
                                            : value_of(VALUE_INTEGER, node_integer(b, 1));
  if (expr->filter != NULL) {
    const paimon_expr *passes = bind_filter(b, s, expr->filter);
    const bound_value given = v;
    v = value_choose(b, &passes, (bound_value[]){given, value_null()}, 2);
    v.collation = given.collation;
    v.is_numeral = given.is_numeral;
  }
  s->is_grouped = true;
  return v;
}

typedef enum aggregate_function {
  COUNT_OF,
  MIN_OF,
  MAX_OF,
  SUM_OF,
  TOTAL_OF,
  AVG_OF
} aggregate_function;

static const struct {
  const char *name;
  const char *sample;
} aggregates[] = {
    [COUNT_OF] = {"count", "count(1)"}, [MIN_OF] = {"min", "min(1)"},
    [MAX_OF] = {"max", "max(1)"},       [SUM_OF] = {"sum", "sum(1)"},
    [TOTAL_OF] = {"total", "total(1)"}, [AVG_OF] = {"avg", "avg(1)"},
};

bound_value bind_aggregate(binder *b, scope *s, const sql_expr *expr) {
  size_t which = 0;
  while (which < COUNT(aggregates) && strcmp(aggregates[which].name, expr->name) != 0) {
    which++;
  }
  if (which == COUNT(aggregates) || !s->is_grouped || expr->owner != s->select ||
      expr->argument_count > 1 || (expr->argument_count == 0 && which != COUNT_OF) ||
      (expr->is_distinct && which >= SUM_OF)) {
    return binder_decline_expr(b, expr);
  }
  function_stand_in(b, expr->name, aggregates[which].sample);
  const bound_value v = bind_aggregated(b, s, expr);
  if (binder_failed(b)) {
    return value_null();
  }
  switch (which) {
    case COUNT_OF:
      return expr->is_distinct ? count_distinct(b, s, v) : aggregate_count(b, s, v);
    case MIN_OF:
      return aggregate_extreme(b, s, PAIMON_AGGREGATE_MIN, v);
    case MAX_OF:
      return aggregate_extreme(b, s, PAIMON_AGGREGATE_MAX, v);
    case SUM_OF:
      return aggregate_sum(b, s, v);
    case TOTAL_OF:
      return value_of(VALUE_REAL, or_zero(b, value_to_real(b, aggregate_sum(b, s, v))));
    default: {
      const bound_value sum = value_of(VALUE_REAL, value_to_real(b, aggregate_sum(b, s, v)));
      return bind_arithmetic(b, SQL_DIVIDE, sum, aggregate_count(b, s, v));
    }
  }
}

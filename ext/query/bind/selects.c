/* Binds the clauses of a SELECT from GROUP BY on, and the subqueries in expressions. */
#include "ext/query/bind/binder.h"

static void add_order(binder *b, scope *s, const paimon_expr *expr, bool is_descending) {
  paimon_select *target = s->target;
  for (size_t i = 0; i < target->order_count; i++) {
    if (target->order[i].expr == expr) {
      return;
    }
  }
  const paimon_sort_term term = {expr, is_descending};
  if (expr->op != PAIMON_EXPR_CONSTANT) {
    APPEND(b, target->order, target->order_count, term);
  }
}

/* Rows that tie stay in the order in which SQLite would make them. */
static void bind_order(binder *b, scope *s) {
  const sql_select *select = s->select;
  for (size_t i = 0; i < select->order_count; i++) {
    const sql_order_term *term = &select->order[i];
    const bound_value v = bind_value(b, s, term->expr);
    if (term->has_nulls_reversed) {
      add_order(b, s, value_is_null(b, v), term->is_descending);
    }
    add_order(b, s, value_ordered(b, v), term->is_descending);
  }
  if (select->is_aggregate) {
    /* If the two clauses are equally long, SQLite sorts each key in the direction of the ORDER BY
     * term at the same place. */
    const bool copies_directions = select->order_count == s->key_count;
    for (size_t i = 0; i < s->key_count; i++) {
      add_order(b, s, s->keys[i].ordered, copies_directions && select->order[i].is_descending);
    }
    return;
  }
  if (select->is_distinct) {
    const paimon_expr *position = bind_read_order(b, s);
    if (position != NULL) {
      add_order(b, s, aggregate_add(b, s, PAIMON_AGGREGATE_MIN, position), false);
    }
    for (size_t i = 0; position == NULL && i < s->key_count; i++) {
      add_order(b, s, s->keys[i].ordered, false);
    }
  }
}

static void bind_groups(binder *b, scope *s) {
  const sql_select *select = s->select;
  paimon_select *target = s->target;
  const bool is_one_group = select->is_aggregate && select->group_count == 0;
  if (select->is_aggregate && select->is_distinct && !is_one_group) {
    binder_decline(b, "a SELECT has both DISTINCT and GROUP BY");
  }
  for (size_t i = 0; i < select->group_count; i++) {
    group_by_expr(b, s, select->group_by[i]);
  }
  for (size_t i = 0; select->is_distinct && !select->is_aggregate && i < select->result_count;
       i++) {
    group_by_expr(b, s, select->results[i].expr);
  }
  s->is_grouped = select->is_aggregate || select->is_distinct;
  if (select->having != NULL) {
    if (!select->is_aggregate) {
      binder_decline(b, "a SELECT has HAVING but no groups");
    }
    conditions_add(b, &target->having, &target->having_count, bind_filter(b, s, select->having));
  }
}

/* Reads LIMIT or OFFSET. It gives -1 if the clause is absent or negative. */
static int64_t bind_row_count(binder *b, const sql_expr *expr) {
  if (expr == NULL) {
    return -1;
  }
  bound_value v = constant_is(b, expr) ? constant_bind(b, expr) : value_null();
  if (v.kind == VALUE_TEXT) {
    v = constant_with_numeric_affinity(b, v);
  }
  const cell count = constant_cell(v);
  if (count.type != SQLITE_INTEGER) {
    binder_decline(b, "LIMIT or OFFSET is not a constant integer");
    return -1;
  }
  return MAX(count.integer, -1);
}

void bind_clauses(binder *b, scope *s, int64_t *offset) {
  const sql_select *select = s->select;
  const int64_t limit = bind_row_count(b, select->limit);
  const int64_t written_offset = bind_row_count(b, select->offset);
  const int64_t skipped = MAX(written_offset, 0);
  if (offset != NULL) {
    *offset = skipped;
  } else if (skipped > 0) {
    binder_decline(b, "a subquery has an OFFSET");
  }
  s->target->limit = limit < 0 || limit > INT64_MAX - skipped ? -1 : limit + skipped;
  const bool needs_order = offset != NULL || limit >= 0;
  bind_rows(b, s, needs_order && !select->is_aggregate);
  bind_groups(b, s);
  if (select->is_aggregate && select->group_count == 0) {
    /* The engine groups only if there is a key or an aggregate, and none may come to be bound. */
    aggregate_add(b, s, PAIMON_AGGREGATE_COUNT, NULL);
  } else if (needs_order) {
    bind_order(b, s);
  }
}

static const paimon_expr *add_output(binder *b, scope *s, const paimon_expr *expr) {
  const paimon_expr *variable = node_new_variable(b, expr);
  const paimon_binding output = {variable->variable, expr};
  APPEND(b, s->target->outputs, s->target->output_count, output);
  return variable;
}

bound_value bind_output(binder *b, scope *s, bound_value v) {
  if (v.kind == VALUE_OPAQUE) {
    return binder_decline(b, "the engine does not give JSON or a decimal's text");
  }
  v.expr = add_output(b, s, v.expr);
  v.reals = v.kind == VALUE_MIXED ? add_output(b, s, v.reals) : NULL;
  v.as_reals = v.prefix_of = NULL;
  v.is_placeholder = false;
  if (v.kind == VALUE_NULL) {
    v.expr = value_null().expr;
  }
  return binder_failed(b) ? value_null() : v;
}

/* ---- Subqueries in expressions ---- */

/* Returns NULL if the binder has failed. */
static scope *open_subquery(binder *b, scope *outer, const sql_expr *expr) {
  if (expr->kind != SQL_EXISTS && expr->select->result_count != 1) {
    binder_decline(b, "a subquery has several results");
  }
  scope *s = scope_new(b, expr->select, outer, NULL);
  if (s != NULL) {
    bind_clauses(b, s, NULL);
  }
  if (s == NULL || binder_failed(b)) {
    return NULL;
  }
  /* Only IN looks beyond the first row. */
  if (expr->kind != SQL_IN_SELECT && s->target->limit > 0) {
    s->target->limit = -1;
    s->target->order_count = 0;
  }
  return s;
}

/* The engine's subquery has one output. So a mixed number takes one for each of its parts. */
static bound_value bind_scalar(binder *b, scope *outer, const sql_expr *expr, bool takes_reals) {
  if (!expr->select->is_aggregate || expr->select->group_count > 0) {
    return binder_decline(b, "a scalar subquery is not one aggregate");
  }
  scope *s = open_subquery(b, outer, expr);
  if (s == NULL) {
    return value_null();
  }
  const bound_value inner = bind_value(b, s, s->select->results[0].expr);
  const paimon_expr *output =
      bind_output(b, s,
                  takes_reals                 ? value_of(VALUE_REAL, value_reals(b, inner))
                  : inner.kind == VALUE_MIXED ? value_of(VALUE_INTEGER, inner.expr)
                                              : inner)
          .expr;
  const paimon_expr *scalar = node_make(b, (paimon_expr){.op = PAIMON_EXPR_SCALAR,
                                                         .domain = output->domain,
                                                         .type = output->type,
                                                         .select = s->target});
  bound_value v = value_of(inner.kind, inner.kind == VALUE_NULL ? output : scalar);
  if (inner.kind == VALUE_MIXED && !takes_reals) {
    v.reals = bind_scalar(b, outer, expr, true).expr;
  }
  v.affinity = inner.affinity;
  return v;
}

bound_value bind_subquery(binder *b, scope *s, const sql_expr *expr) {
  if (expr->kind == SQL_SUBQUERY) {
    return bind_scalar(b, s, expr, false);
  }
  paimon_expr test = {.op = PAIMON_EXPR_EXISTS, .domain = PAIMON_DOMAIN_INTEGER};
  bound_value left = value_null();
  if (expr->kind == SQL_IN_SELECT) {
    left = bind_value(b, s, expr->arguments[0]);
  }
  if (sql_is_in_local_list(expr)) {
    const paimon_expr *found = constant_bind_in_select(b, left, expr);
    return value_of(VALUE_INTEGER, expr->is_negated ? node_not(b, found) : found);
  }
  scope *inner = open_subquery(b, s, expr);
  if (inner == NULL) {
    return value_null();
  }
  if (expr->kind == SQL_IN_SELECT) {
    bound_value right = bind_value(b, inner, inner->select->results[0].expr);
    comparison_align(b, &left, &right);
    bind_output(b, inner, right);
    test.op = PAIMON_EXPR_IN_SELECT;
    test.arguments = &left.expr;
    test.argument_count = 1;
  }
  test.select = inner->target;
  const paimon_expr *found = node_make(b, test);
  return value_of(VALUE_INTEGER, expr->is_negated ? node_not(b, found) : found);
}

/* The binder's entry points. They bind the outermost select, and its results under a layout. */
#include "ext/cursor/scan.h"
#include "ext/query/bind/binder.h"

static paimon_status start(binder *b, bound_select *bound, builtins *host, bool is_checking,
                           paimon_error *err) {
  *bound = (bound_select){.connection = host->connection};
  *b = (binder){.host = host,
                .db = host->connection->db,
                .err = err,
                .bound = bound,
                .is_checking = is_checking};
  ALLOCATED(b->arena = bound->arena = paimon_arena_new());
  if (!builtins_order_text(host)) {
    binder_decline(b, "the database is not in UTF-8, or a collation has been replaced");
  }
  return PAIMON_OK;
}

void bound_select_release(bound_select *bound) {
  for (const bound_table *read = bound->tables; read != NULL; read = read->next) {
    if (read->pinned == NULL) {
      paimon_read_builder_free(read->builder);
      continue;
    }
    scan_close(&(scan){.connection = bound->connection, .builder = read->builder});
    read->pinned->readers--;
  }
  paimon_arena_free(bound->arena);
  *bound = (bound_select){0};
}

/* ---- Results ---- */

static bound_value bind_result(binder *b, scope *s, const sql_expr *expr) {
  const bool is_bare_column =
      expr->kind == SQL_COLUMN && s->key_count > 0 && group_find_key(s, expr) == NULL;
  return is_bare_column ? group_uniform_column(b, s, expr) : bind_value(b, s, expr);
}

/* Binds one result of a select whose rows may be combined. */
static bound_value bind_combined(binder *b, scope *s, const sql_expr *expr, combining how) {
  /* The sum of `x IS NOT NULL` is count(x), and below, the sum of 1 is count(*). They would differ
   * only for a group with no rows, and there is none. */
  if (how == COMBINE_SUM && expr->kind == SQL_IS_NULL && expr->is_negated &&
      !constant_is(b, expr)) {
    return aggregate_count(b, s, bind_value(b, s, expr->arguments[0]));
  }
  const bound_value v = bind_value(b, s, expr);
  switch (how) {
    case COMBINE_KEY:
      return group_by_identity(b, s, v);
    case COMBINE_SUM:
      return v.kind == VALUE_INTEGER && v.expr == node_integer(b, 1) ? aggregate_count(b, s, v)
                                                                     : aggregate_sum(b, s, v);
    default:
      return aggregate_extreme(b, s,
                               how == COMBINE_MIN ? PAIMON_AGGREGATE_MIN : PAIMON_AGGREGATE_MAX, v);
  }
}

/* Orders the groups by where their first rows are in the table, so that SQLite meets each value in
 * the same order as in a scan. An empty table gives no group. */
static void finish_partial(binder *b, scope *s) {
  paimon_select *target = s->target;
  target->is_partial = true;
  if (target->key_count == 0) {
    const paimon_expr *has_rows =
        node_test(b, PAIMON_EXPR_GREATER, aggregate_add(b, s, PAIMON_AGGREGATE_COUNT, NULL),
                  node_integer(b, 0));
    APPEND(b, target->having, target->having_count, has_rows);
    return;
  }
  const paimon_expr *position = bind_read_order(b, s);
  if (position != NULL) {
    const paimon_sort_term first = {aggregate_add(b, s, PAIMON_AGGREGATE_MIN, position), false};
    APPEND(b, target->order, target->order_count, first);
  }
}

static bound_result give_result(binder *b, scope *s, bound_value v) {
  bound_result result = {.output = s->target->output_count, .is_mixed = v.kind == VALUE_MIXED};
  switch (v.kind) {
    case VALUE_REAL:
      result.shown = FORM_REAL;
      break;
    case VALUE_TEXT:
      result.shown = FORM_STRING;
      break;
    case VALUE_TIME:
      result.shown = FORM_TEMPORAL;
      result.type = v.expr->type;
      break;
    case VALUE_BLOB:
      result.shown = FORM_BLOB;
      break;
    default:
      result.shown = FORM_INTEGER;
  }
  bind_output(b, s, v);
  return result;
}

static void bind_statement(binder *b, const sql_select *select, const layout *shape) {
  const bool is_partial = shape != NULL && shape->is_partial;
  if (is_partial && (shape->count != select->result_count || select->is_aggregate ||
                     select->is_distinct || select->order_count > 0 || select->limit != NULL)) {
    binder_decline(b, "the engine combines only the rows of a plain SELECT");
  }
  scope *s = scope_new(b, select, NULL, NULL);
  bound_result *results = binder_allocate(b, select->result_count, sizeof *results);
  if (s == NULL || results == NULL) {
    return;
  }
  constants_evaluate(b, select, NULL);
  bind_clauses(b, s, &b->bound->offset);
  for (size_t i = 0; i < select->result_count && !binder_failed(b); i++) {
    const sql_expr *expr = select->results[i].expr;
    results[i] = give_result(
        b, s,
        is_partial ? bind_combined(b, s, expr, shape->items[i].how) : bind_result(b, s, expr));
  }
  if (is_partial) {
    finish_partial(b, s);
  }
  s->target->may_stream = true;
  b->bound->select = s->target;
  b->bound->results = results;
}

/* ---- Entry points ---- */

static void read_parameters(binder *b, packed parameters) {
  const uint8_t *at = parameters.data;
  while (parameters.size > 0 && at < parameters.data + parameters.size) {
    cell value = {0};
    at = packed_read(&value, at);
    APPEND(b, b->parameters, b->parameter_count, value);
  }
}

paimon_status bind_select(bound_select *out, builtins *host, const sql_statement *statement,
                          const layout *shape, packed parameters, paimon_error *err) {
  binder b;
  TRY(start(&b, out, host, false, err));
  read_parameters(&b, parameters);
  bind_statement(&b, statement->select, shape);
  authorizer_respect(&b);
  return b.status;
}

paimon_status bind_check_select(builtins *host, const sql_statement *statement, const layout *shape,
                                paimon_error *err) {
  binder b;
  bound_select bound;
  TRY(start(&b, &bound, host, true, err));
  bind_statement(&b, statement->select, shape);
  const paimon_status status =
      binder_failed(&b) ? b.status : paimon_select_check(bound.select, err);
  bound_select_release(&bound);
  return status;
}

static void bind_for_use(binder *b, scope *s, const sql_expr *expr, bind_use use) {
  paimon_select *target = s->target;
  if (use == BIND_AS_CONDITION) {
    conditions_add(b, &target->where, &target->where_count, bind_filter(b, s, expr));
  } else if (use == BIND_AS_COUNT) {
    bind_output(b, s, aggregate_count(b, s, bind_value(b, s, expr)));
  } else {
    const combining how = use == BIND_AS_KEY   ? COMBINE_KEY
                          : use == BIND_AS_SUM ? COMBINE_SUM
                                               : COMBINE_MIN;
    bind_output(b, s, bind_combined(b, s, expr, how));
  }
}

paimon_status bind_check_expr(builtins *host, const sql_select *select, const sql_expr *expr,
                              bind_use use, paimon_error *err) {
  binder b;
  bound_select bound;
  TRY(start(&b, &bound, host, true, err));
  b.avoids_risks = true;
  scope *s = scope_new(&b, select, NULL, NULL);
  if (s != NULL) {
    constants_evaluate(&b, NULL, expr);
    bind_for_use(&b, s, expr, use);
  }
  /* With several sources the join's conditions are missing, so its shape cannot be judged. */
  const bool has_shape = s != NULL && !binder_failed(&b) && s->target->source_count == 1;
  const paimon_status status = has_shape ? paimon_select_check(s->target, err) : b.status;
  bound_select_release(&bound);
  return status;
}

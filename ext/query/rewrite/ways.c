/* Tries the ways of replacing one select, from the one that leaves SQLite the least. */
#include "ext/query/rewrite/rewriter.h"
#include "ext/query/rows/rows.h"

static bool may_be_unknown_aggregate(const sql_expr *expr, rewriter *r) {
  if (expr->kind != SQL_FUNCTION) {
    return false;
  }
  const bool is_extreme = strcmp(expr->name, "min") == 0 || strcmp(expr->name, "max") == 0;
  return is_extreme ? !builtins_have(&r->host, expr->name)
                    : builtins_may_aggregate(&r->host, expr->name);
}

bool is_combinable(const sql_expr *call) {
  static const char *const names[] = {"count", "sum", "total", "avg", "min", "max"};
  for (size_t i = 0; i < COUNT(names); i++) {
    if (strcmp(call->name, names[i]) == 0) {
      return true;
    }
  }
  return false;
}

static bool is_real(const sql_expr *expr) {
  if (expr->kind == SQL_COLUMN && expr->source->table != NULL && expr->column != SQL_ROWID) {
    const form shown = table_column_form(expr->source->table, expr->column);
    return shown == FORM_REAL || shown == FORM_DECIMAL;
  }
  return (expr->kind == SQL_ADD || expr->kind == SQL_SUBTRACT || expr->kind == SQL_MULTIPLY ||
          expr->kind == SQL_DIVIDE) &&
         (is_real(expr->arguments[0]) || is_real(expr->arguments[1]));
}

bool may_overflow(const sql_expr *expr) {
  return expr->kind == SQL_AGGREGATE && strcmp(expr->name, "sum") == 0 &&
         expr->argument_count == 1 && !is_real(expr->arguments[0]);
}

static bool cannot_fail(sql_expr *expr, void *state) {
  (void)state;
  return expr->kind != SQL_FUNCTION || strcmp(expr->name, "abs") != 0 ||
         expr->argument_count != 1 || is_real(expr->arguments[0]);
}

bool may_fail(const sql_expr *expr) {
  return !sql_walk_expr((sql_expr *)expr, cannot_fail, NULL);
}

static bool cannot_overflow(sql_expr *expr, void *state) {
  (void)state;
  return !may_overflow(expr);
}

/* SQLite moves a term of HAVING that has no aggregate into WHERE, so it never adds up the groups
 * that the term drops. */
static bool has_term_without_aggregate(const sql_expr *having) {
  return having->kind == SQL_AND ? has_term_without_aggregate(having->arguments[0]) ||
                                       has_term_without_aggregate(having->arguments[1])
                                 : !expr_contains(having, SQL_AGGREGATE);
}

static bool is_understood(sql_expr *expr, void *state) {
  return !may_be_unknown_aggregate(expr, state);
}

bool may_call_unknown_aggregate(const sql_select *select, rewriter *r) {
  return !sql_walk_select(select, is_understood, r);
}

static bool is_deterministic(sql_expr *expr, void *state) {
  rewriter *r = state;
  return (expr->kind != SQL_FUNCTION && expr->kind != SQL_LIKE) ||
         builtins_is_deterministic(&r->host, expr->name);
}

bool must_see_every_row(const sql_select *select, rewriter *r) {
  return (!select->is_aggregate && select->has_window_calls) ||
         !sql_walk_select(select, is_deterministic, r);
}

/* Whether `expr` has the same value in whatever order the select `state` gets its rows. Under a
 * collation, min and max give the first of several equal values. */
static bool ignores_row_order(sql_expr *expr, void *state) {
  const sql_select *select = state;
  if (expr->kind == SQL_WINDOW_CALL) {
    return select->is_aggregate;
  }
  return expr->owner != select || (is_combinable(expr) && !expr_contains(expr, SQL_COLLATE));
}

bool reads_one_table(const sql_select *select) {
  return select->source_count == 1 && select->sources[0]->table != NULL;
}

/* The order in which SQLite gets a table's rows. */
typedef enum read_order {
  READ_AS_STORED, /* This is the engine's order too. */
  READ_SORTED,    /* Rows that tie keep their stored order. */
  READ_BY_KEY,    /* Buckets are merged by key, so rows that tie may change places. */
  READ_IN_PARTS,  /* There is one scan for each side of an OR. */
} read_order;

/* Asks for SQLite's plan of a select that reads one table. */
static paimon_status find_read_order(read_order *out, const sql_select *select, sqlite3 *db,
                                     paimon_error *err) {
  enum { DETAIL_COLUMN = 3 };
  *out = READ_AS_STORED;
  sql_printer printer = {.text = sqlite3_str_new(NULL)};
  sql_print(&printer, "EXPLAIN QUERY PLAN ");
  sql_print_select(&printer, select, NULL);
  char *sql = sqlite3_str_finish(printer.text);
  ALLOCATED(sql);
  sqlite3_stmt *plan;
  const paimon_status status = prepare_or_decline(&plan, db, sql, err);
  sqlite3_free(sql);
  TRY(status);
  const char *line = sqlite3_step(plan) == SQLITE_ROW
                         ? (const char *)sqlite3_column_text(plan, DETAIL_COLUMN)
                         : NULL;
  if (line != NULL) {
    *out = strcmp(line, "MULTI-INDEX OR") == 0      ? READ_IN_PARTS
           : strstr(line, "; in order of ") != NULL ? READ_BY_KEY
           : strstr(line, "; sorted by ") != NULL   ? READ_SORTED
                                                    : READ_AS_STORED;
  }
  return host_status(db, sqlite3_finalize(plan), err);
}

paimon_status check_row_order(const sql_select *select, rewriter *r, paimon_error *err) {
  const bool is_grouped = select->is_aggregate || select->is_distinct;
  if (!(is_grouped && has_bare_column(select)) &&
      sql_walk_select(select, ignores_row_order, (void *)select)) {
    return PAIMON_OK;
  }
  if (!reads_one_table(select)) {
    return decline(err, "the answer depends on the order in which SQLite joins the rows");
  }
  read_order order;
  TRY(find_read_order(&order, select, r->host.connection->db, err));
  return order == READ_BY_KEY || order == READ_IN_PARTS
             ? decline(err, "the answer depends on the order in which SQLite reads the rows")
             : PAIMON_OK;
}

paimon_status print_and_check_inner(replacement *plan, rewriter *r, paimon_error *err) {
  TRY(items_check_compound(plan, err));
  TRY(print_inner(plan, r, err));
  TRY(rows_check(&r->host, plan->sql, plan->layout_text, err));
  /* SQLite must accept it too, since it runs whatever the engine declines. */
  sqlite3_stmt *prepared;
  TRY(prepare_or_decline(&prepared, r->host.connection->db, plan->sql, err));
  sqlite3_finalize(prepared);
  return PAIMON_OK;
}

/* Makes `draft` the select's replacement if it pays and the engine would run it. */
static paimon_status adopt(const replacement *draft, rewriter *r, paimon_error *err) {
  TRY(check_gain(draft, err));
  replacement *plan = paimon_arena_copy(r->statement->arena, draft, sizeof *plan);
  ALLOCATED(plan);
  if (plan->how != WAY_PARTIAL) {
    TRY(items_collect(plan, r->statement->arena, err));
  }
  TRY(print_and_check_inner(plan, r, err));
  plan->select->replacement = plan;
  return PAIMON_OK;
}

/* Adopts `plan` with ORDER BY and LIMIT in its inner part if it can, and otherwise without. */
static paimon_status adopt_with_order(replacement plan, bool may_take_order, rewriter *r,
                                      paimon_error *err) {
  const sql_select *select = plan.select;
  if (may_take_order && (select->order_count > 0 || select->limit != NULL)) {
    plan.takes_order = true;
    const paimon_status status = adopt(&plan, r, err);
    if (status != PAIMON_UNSUPPORTED) {
      return status;
    }
    plan.takes_order = false;
  }
  return adopt(&plan, r, err);
}

/* Whether only the select's own ORDER BY decides the order of its rows. A window function or the
 * query around it may make SQLite sort them otherwise. */
static bool has_own_order(const sql_select *select, setting place) {
  return !select->has_window_calls && !(place.may_be_reordered && select->limit == NULL);
}

static paimon_status try_whole(replacement plan, rewriter *r, setting place, paimon_error *err) {
  const sql_select *select = plan.select;
  if (!select->is_aggregate && must_see_every_row(select, r)) {
    return decline(err, "the query calls a function that must see every row");
  }
  plan.how = WAY_WHOLE;
  plan.keeps_group_by = select->group_count > 0 && !has_own_order(select, place);
  plan.takes_having = select->having != NULL;
  const bool may_take_order =
      has_own_order(select, place) &&
      (select->is_aggregate ? select->group_count > 0 && !select->is_distinct : true);
  const paimon_status status = adopt_with_order(plan, may_take_order, r, err);
  if (status != PAIMON_UNSUPPORTED || !plan.takes_having) {
    return status;
  }
  /* The inner part must not fail on a group that SQLite would never have added up. */
  if (has_term_without_aggregate(select->having) &&
      !sql_walk_select(select, cannot_overflow, NULL)) {
    return status;
  }
  plan.takes_having = false;
  return adopt(&plan, r, err);
}

static paimon_status try_partial(replacement plan, rewriter *r, bool all_can_move,
                                 paimon_error *err) {
  TRY(plan_partial(&plan, r, all_can_move, err));
  return adopt(&plan, r, err);
}

paimon_status keep_unbound_filters(replacement *plan, rewriter *r, paimon_error *err) {
  paimon_arena *arena = r->statement->arena;
  const expr_list where = plan->inner_where;
  plan->inner_where = (expr_list){0};
  for (size_t i = 0; i < where.count; i++) {
    sql_expr *condition = where.items[i];
    const bool sees_more_rows =
        plan->outer_where.count > 0 || (plan->source != NULL && plan->select->source_count > 1);
    const bool can_move = (plan->source == NULL || uses_only_replaced(condition, plan)) &&
                          !(sees_more_rows && may_fail(condition));
    const paimon_status status =
        can_move ? bind_check_expr(&r->host, plan->select, condition, BIND_AS_CONDITION, err)
                 : PAIMON_UNSUPPORTED;
    if (status != PAIMON_OK && status != PAIMON_UNSUPPORTED) {
      return status;
    }
    expr_list *list = status == PAIMON_OK ? &plan->inner_where : &plan->outer_where;
    SQL_APPEND(arena, list->items, list->count, condition);
  }
  return PAIMON_OK;
}

static paimon_status try_rows(replacement plan, rewriter *r, setting place, paimon_error *err) {
  const sql_select *select = plan.select;
  TRY(check_row_order(select, r, err));
  plan.how = WAY_ROWS;
  const bool may_take_order =
      has_own_order(select, place) && !select->is_aggregate && !select->is_distinct;
  const paimon_status status = adopt_with_order(plan, may_take_order, r, err);
  if (status != PAIMON_UNSUPPORTED || plan.inner_where.count == 0 ||
      check_gain(&plan, &(paimon_error){0}) != PAIMON_OK) {
    return status;
  }
  const paimon_error reason = *err;
  TRY(keep_unbound_filters(&plan, r, err));
  if (plan.outer_where.count == 0 || (plan.inner_where.count == 0 && select->source_count == 1)) {
    *err = reason;
    return PAIMON_UNSUPPORTED;
  }
  return adopt(&plan, r, err);
}

/* DISTINCT gives rows in the order in which they first appear. But if its results are columns that
 * the table can give in order, SQLite reads them so. This spells that order out. */
static paimon_status add_order_of_distinct(sql_select *select, rewriter *r, paimon_error *err) {
  bool is_ordered = select->is_distinct && !select->is_aggregate && select->order_count == 0 &&
                    reads_one_table(select);
  for (size_t i = 0; i < select->result_count; i++) {
    is_ordered &= select->results[i].expr->kind == SQL_COLUMN;
  }
  if (is_ordered) {
    read_order order;
    TRY(find_read_order(&order, select, r->host.connection->db, err));
    is_ordered = order == READ_BY_KEY || order == READ_SORTED;
  }
  for (size_t i = 0; is_ordered && i < select->result_count; i++) {
    const sql_order_term term = {.expr = select->results[i].expr, .result = i};
    SQL_APPEND(r->statement->arena, select->order, select->order_count, term);
  }
  return PAIMON_OK;
}

/* Returns whether `status` is a decline. The statement's first one is kept for the report. */
static bool is_declined(paimon_status status, rewriter *r, const paimon_error *err) {
  if (status == PAIMON_UNSUPPORTED && r->reason.status == PAIMON_OK) {
    r->reason = *err;
  }
  return status == PAIMON_UNSUPPORTED;
}

static paimon_status check_select(sql_select *select, rewriter *r, setting place,
                                  paimon_error *err) {
  TRY(check_worth(select, place, err));
  if (may_call_unknown_aggregate(select, r)) {
    return decline(err, "the query may call an aggregate function that the engine does not know");
  }
  /* The outer part calls this to take away a column's affinity and collation. */
  if (!builtins_have(&r->host, "ifnull")) {
    return decline(err, "ifnull has been replaced");
  }
  return add_order_of_distinct(select, r, err);
}

paimon_status replace_select(sql_select *select, rewriter *r, setting place, paimon_error *err) {
  if (aggregates_union(select)) {
    paimon_status status = check_select(select, r, place, err);
    status = status == PAIMON_OK ? replace_union(select, r, place, err) : status;
    return is_declined(status, r, err) ? PAIMON_OK : status;
  }
  size_t movable_count = 0;
  for (size_t i = 0; i < select->source_count; i++) {
    movable_count += source_can_move(select->sources[i]) ? 1 : 0;
  }
  const bool is_grouped = select->is_aggregate || select->is_distinct;
  /* A select that only passes on the rows of one subquery leaves the work to that. */
  if (movable_count == 0 ||
      (!is_grouped && select->source_count == 1 && select->sources[0]->select != NULL)) {
    return PAIMON_OK;
  }
  paimon_status status = check_select(select, r, place, err);
  if (status != PAIMON_OK) {
    return is_declined(status, r, err) ? PAIMON_OK : status;
  }
  replacement plan = {
      .select = select, .is_materialized = place.is_source, .compound = place.compound};
  TRY(conjuncts_add(&plan.inner_where, select->where, r->statement->arena, err));
  const bool all_can_move = movable_count == select->source_count;

  status = decline(err, "the query joins a table that the engine does not read");
  if (is_grouped && all_can_move) {
    status = try_whole(plan, r, place, err);
    is_declined(status, r, err);
  }
  if (is_grouped && status == PAIMON_UNSUPPORTED) {
    status = try_partial(plan, r, all_can_move, err);
    is_declined(status, r, err);
  }
  if (all_can_move && status == PAIMON_UNSUPPORTED) {
    status = try_rows(plan, r, place, err);
  }
  return is_declined(status, r, err) ? PAIMON_OK : status;
}

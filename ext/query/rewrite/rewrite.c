/* Walks a statement from the top, and replaces each select that the engine can speed up. */
#include "ext/query/rewrite/rewrite.h"

#include "ext/query/rewrite/rewriter.h"
#include "ext/query/syntax/catalog.h"

static paimon_status plan_select(sql_select *select, rewriter *r, setting place, paimon_error *err);

/* ---- The report ---- */

static void report_tables(sqlite3_str *text, const sql_select *select, const char **before) {
  for (size_t i = 0; i < select->arm_count; i++) {
    report_tables(text, select->arms[i], before);
  }
  for (size_t i = 0; i < select->source_count; i++) {
    const sql_source *source = select->sources[i];
    if (source->select != NULL) {
      report_tables(text, source->select, before);
    } else {
      sqlite3_str_appendf(text, "%s%s", *before, source->name);
      *before = ", ";
    }
  }
}

static void report_replacement(sqlite3_str *text, const replacement *plan) {
  const sql_select *select = plan->select;
  const bool is_partial = plan->how == WAY_PARTIAL;
  const char *const steps[] = {
      plan->source == NULL && select->source_count > 1 ? "join" : NULL,
      plan->inner_where.count > 0 ? "filter" : NULL,
      plan->how == WAY_WHOLE ? "aggregate" : NULL,
      is_partial ? "partial aggregate" : NULL,
      plan->takes_having ? "having" : NULL,
      plan->takes_order && select->order_count > 0 ? "sort" : NULL,
      plan->takes_order && select->limit != NULL ? "limit" : NULL,
  };
  const char *before = sqlite3_str_length(text) > 0 ? "; " : "engine: ";
  for (size_t i = 0; i < COUNT(steps); i++) {
    if (steps[i] != NULL) {
      sqlite3_str_appendf(text, "%s%s", before, steps[i]);
      before = ", ";
    }
  }
  before = " of ";
  if (plan->source != NULL && plan->arm_count == 0) {
    sqlite3_str_appendf(text, "%s%s", before, plan->source->name);
  } else {
    report_tables(text, select, &before);
  }
}

/* ---- Planning ---- */

typedef struct descent {
  rewriter *rewriter;
  const replacement *plan; /* That of the select whose clauses are visited, or NULL. */
  paimon_status status;
  paimon_error *err;
} descent;

static bool plan_subqueries(sql_expr *expr, void *state) {
  descent *d = state;
  if (d->plan != NULL && item_find(d->plan, expr) != NULL) {
    return true;
  }
  if (expr->select != NULL) {
    /* EXISTS and a scalar subquery stop at their first row. */
    const bool stops = expr->kind != SQL_IN_SELECT && expr->select->order_count == 0;
    d->status = plan_select(expr->select, d->rewriter, (setting){.may_skip_rows = stops}, d->err);
  }
  return d->status == PAIMON_OK && sql_each_child(expr, plan_subqueries, state);
}

static bool filters_source(const sql_expr *condition, const sql_source *source) {
  if (condition->kind == SQL_AND) {
    return filters_source(condition->arguments[0], source) ||
           filters_source(condition->arguments[1], source);
  }
  const sql_expr *column = filtered_column(condition);
  return column != NULL && column->source == source;
}

/* `around` is the setting of the select that has the source. */
static setting setting_of_source(const sql_source *source, setting around) {
  const sql_select *parent = source->owner;
  const sql_select *inner = source->select;
  const sql_cte *cte = source->cte;
  setting place = {.is_source = true, .may_be_reordered = inner->order_count > 0};
  if (cte != NULL && cte->hint != SQL_NOT_MATERIALIZED &&
      (cte->use_count > 1 || cte->hint == SQL_MATERIALIZED)) {
    return place;
  }
  /* SQLite passes filters and limits down to a subquery, unless that has a LIMIT of its own. */
  place.may_skip_rows =
      inner->limit == NULL && (parent->where != NULL || parent->source_count > 1 ||
                               (!parent->is_aggregate && parent->limit != NULL) ||
                               (!parent->is_aggregate && around.may_skip_rows));
  place.may_skip_groups =
      inner->arm_count > 0 && parent->where != NULL && filters_source(parent->where, source);
  return place;
}

static paimon_status plan_select(sql_select *select, rewriter *r, setting place,
                                 paimon_error *err) {
  if (select->is_planned) {
    return PAIMON_OK;
  }
  select->is_planned = true;
  setting of_arm = place;
  of_arm.may_be_reordered = select->order_count > 0;
  of_arm.compound = place.is_source ? select : NULL;
  of_arm.may_skip_rows |= select->limit != NULL;
  for (size_t i = 0; i < select->arm_count; i++) {
    TRY(plan_select(select->arms[i], r, of_arm, err));
  }
  TRY(replace_select(select, r, place, err));
  const replacement *plan = select->replacement;
  if (plan != NULL) {
    report_replacement(r->report, plan);
  }
  for (size_t i = 0; (plan == NULL || plan->source != NULL) && i < select->source_count; i++) {
    const sql_source *source = select->sources[i];
    if (source->select != NULL && (plan == NULL || source != plan->source)) {
      TRY(plan_select(source->select, r, setting_of_source(source, place), err));
    }
  }
  descent d = {.rewriter = r, .plan = plan, .err = err};
  if (plan != NULL) {
    each_outer_clause(plan, plan_subqueries, &d);
  } else {
    sql_each_clause(select, plan_subqueries, &d);
  }
  return d.status;
}

/* ---- The statement ---- */

static paimon_status copy_names(const char ***out, sqlite3_stmt *original,
                                const sql_statement *statement, paimon_error *err) {
  const size_t count = statement->select->result_count;
  if ((size_t)sqlite3_column_count(original) != count ||
      (size_t)sqlite3_bind_parameter_count(original) != statement->parameter_count) {
    return decline(err, "SQLite reads the statement differently");
  }
  *out = (const char **)paimon_arena_array(statement->arena, count, sizeof(char *));
  ALLOCATED(*out);
  for (size_t i = 0; i < count; i++) {
    const char *name = sqlite3_column_name(original, (int)i);
    ALLOCATED(name);
    (*out)[i] = paimon_arena_copy(statement->arena, name, strlen(name));
    ALLOCATED((*out)[i]);
  }
  return PAIMON_OK;
}

/* An authorizer that answers SQLITE_IGNORE causes no error, but turns a column or a call into NULL.
 * This declines if it does so for one that the rewriter adds to a statement or takes from it. */
static paimon_status check_authorizer(rewriter *r, paimon_error *err) {
  static const char *const aggregates[] = {"count", "sum", "total", "avg"};
  sqlite3 *db = r->host.connection->db;
  const sql_source rows = {
      .name = "paimon_rows", .columns = &(sql_column){.name = "v1"}, .column_count = 1};
  TRY(catalog_check_visible(&rows, NULL, db, err));

  sqlite3_str *text = sqlite3_str_new(NULL);
  sqlite3_str_appendall(text, "SELECT ifnull(1, 1)");
  for (size_t i = 0; i < COUNT(aggregates); i++) {
    if (builtins_have(&r->host, aggregates[i])) {
      sqlite3_str_appendf(text, " AND %s(1)", aggregates[i]);
    }
  }
  if (r->statement->parameter_count > 0) {
    sqlite3_str_appendall(text, " AND paimon_parameters(1) NOTNULL");
  }
  char *sql = sqlite3_str_finish(text);
  ALLOCATED(sql);
  sqlite3_stmt *calls;
  const paimon_status status = prepare_or_decline(&calls, db, sql, err);
  sqlite3_free(sql);
  TRY(status);
  const bool is_allowed = sqlite3_step(calls) == SQLITE_ROW && sqlite3_column_int(calls, 0) == 1;
  TRY(host_status(db, sqlite3_finalize(calls), err));
  return is_allowed ? PAIMON_OK : decline(err, "the authorizer hides a function");
}

/* Prints the new statement, if SQLite accepts both it and the original. The new one may exceed one
 * of SQLite's limits, or an authorizer may refuse it. */
static paimon_status finish(char **out, rewriter *r, const char *sql, paimon_error *err) {
  sqlite3 *db = r->host.connection->db;
  const sql_span explain = r->statement->explain;
  sqlite3_stmt *prepared = NULL;
  const char **names = NULL;
  int64_t is_reversed;
  paimon_status status = PAIMON_OK;
  STEP(prepare_or_decline(&prepared, db, explain.size > 0 ? explain.start + explain.size : sql,
                          err));
  STEP(copy_names(&names, prepared, r->statement, err));
  STEP(host_integers(&is_reversed, 1, db, err, "PRAGMA reverse_unordered_selects"));
  if (is_reversed != 0) {
    STEP(decline(err, "reverse_unordered_selects is on"));
  }
  STEP(check_authorizer(r, err));
  STEP(print_outer(out, r->statement, names, err));
  sqlite3_finalize(prepared);
  STEP(prepare_or_decline(&prepared, db, *out, err));
done:
  sqlite3_finalize(prepared);
  return status;
}

static group_keys find_group_keys(const sql_select *select) {
  group_keys keys = {.result_count = select->result_count};
  if (select->limit != NULL || select->has_window_calls || select->is_distinct) {
    return keys;
  }
  for (size_t k = 0; k < select->group_count; k++) {
    const sql_expr *key = select->group_by[k];
    if (key->kind != SQL_COLUMN || key->source->table == NULL || key->column == SQL_ROWID) {
      continue;
    }
    const form shown = table_column_form(key->source->table, key->column);
    for (size_t i = 0; i < MIN(select->result_count, 64); i++) {
      const uint64_t bit = (uint64_t)sql_expr_equal(select->results[i].expr, key) << i;
      keys.integers |= shown == FORM_INTEGER ? bit : 0;
      keys.strings |= shown == FORM_STRING ? bit : 0;
      keys.times |= shown == FORM_TEMPORAL ? bit : 0;
    }
  }
  return keys;
}

static paimon_status rewrite(char **out, rewriter *r, const char *sql, paimon_error *err) {
  connection *c = r->host.connection;
  TRY(sql_statement_parse(&r->statement, sql, err));
  if (is_plain_read(r->statement, c->db)) {
    return decline(err, "a plain scan is as fast");
  }
  TRY(sql_statement_resolve(r->statement, c, err));
  TRY(simplify_select(r->statement->select, r, err));
  TRY(plan_select(r->statement->select, r, (setting){0}, err));
  if (sqlite3_str_length(r->report) > 0) {
    return finish(out, r, sql, err);
  }
  return decline(err, "%s",
                 r->reason.status != PAIMON_OK
                     ? r->reason.message
                     : "the query has no work on a Paimon table to share");
}

paimon_status rewrite_statement(rewritten *out, connection *c, const char *sql, paimon_error *err) {
  *out = (rewritten){0};
  rewriter r = {.host = {.connection = c}, .report = sqlite3_str_new(NULL)};
  const paimon_status status = rewrite(&out->sql, &r, sql, err);
  if (status == PAIMON_OK) {
    out->keys = find_group_keys(r.statement->select);
  }
  sql_statement_free(r.statement);
  builtins_release(&r.host);
  if (status != PAIMON_OK) {
    rewritten_release(out);
    sqlite3_str_reset(r.report);
    sqlite3_str_appendf(r.report, "as written: %s", err->message);
  }
  out->report = sqlite3_str_finish(r.report);
  if (status == PAIMON_NO_MEMORY || status == PAIMON_INTERRUPTED) {
    return status;
  }
  ALLOCATED(out->report);
  return PAIMON_OK;
}

void rewritten_release(rewritten *result) {
  sqlite3_free(result->sql);
  sqlite3_free(result->report);
  *result = (rewritten){0};
}

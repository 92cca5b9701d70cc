/* Resolves the names in expressions. */
#include "ext/query/syntax/resolver.h"

enum { MOST_NODES = 200000 };

bool resolver_count(sql_expr *expr, void *state) {
  (void)expr;
  resolver *r = state;
  return ++r->size <= MOST_NODES;
}

paimon_status resolver_check_size(const resolver *r, paimon_error *err) {
  return r->size <= MOST_NODES ? PAIMON_OK
                               : fail(err, PAIMON_UNSUPPORTED, "the statement is too large");
}

size_t source_find_column(const sql_source *source, const char *name) {
  for (size_t i = 0; i < source->column_count; i++) {
    if (sqlite3_stricmp(source->columns[i].name, name) == 0) {
      return i;
    }
  }
  return ABSENT;
}

size_t select_find_alias(const sql_select *select, const char *name) {
  for (size_t i = 0; i < select->result_count; i++) {
    if (select->results[i].alias != NULL && sqlite3_stricmp(select->results[i].alias, name) == 0) {
      return i;
    }
  }
  return ABSENT;
}

bool source_is_called(const sql_source *source, const char *name) {
  const char *called = source->alias != NULL ? source->alias : source->name;
  return called != NULL && sqlite3_stricmp(called, name) == 0;
}

paimon_status resolve_to_result(sql_expr *expr, resolver *r, const sql_select *select, size_t index,
                                paimon_error *err) {
  const sql_span place = expr->place;
  *expr = *select->results[index].expr;
  expr->place = place;
  expr->result_number = index + 1;
  expr->is_copy = true;
  sql_walk_expr(expr, resolver_count, r);
  return resolver_check_size(r, err);
}

static paimon_status decline_name(const sql_expr *expr, paimon_error *err) {
  return fail(err, PAIMON_UNSUPPORTED, "the name '%s' is left to SQLite", expr->name);
}

static bool names_rowid(const char *name) {
  return sqlite3_stricmp(name, "rowid") == 0 || sqlite3_stricmp(name, "oid") == 0 ||
         sqlite3_stricmp(name, "_rowid_") == 0;
}

/* Looks for the column among the sources of one select. `expr->source` stays NULL if it is not
 * there. */
static paimon_status find_in_sources(sql_expr *expr, const sql_select *select, paimon_error *err) {
  sql_source *candidate = NULL;
  size_t candidate_count = 0;
  for (size_t i = 0; i < select->source_count; i++) {
    sql_source *source = select->sources[i];
    if (expr->table_name != NULL && !source_is_called(source, expr->table_name)) {
      continue;
    }
    /* We know the schema only of a Paimon table. */
    if (expr->schema_name != NULL &&
        (source->table == NULL || sqlite3_stricmp(source->table->schema, expr->schema_name) != 0)) {
      return decline_name(expr, err);
    }
    candidate = source;
    candidate_count++;
    const size_t column = source_find_column(source, expr->name);
    if (column == ABSENT || (expr->source != NULL && source->columns[column].is_merged)) {
      continue;
    }
    if (expr->source != NULL) {
      return decline_name(expr, err);
    }
    expr->source = source;
    expr->column = column;
  }
  if (expr->source != NULL || candidate == NULL) {
    return PAIMON_OK;
  }
  if (names_rowid(expr->name)) {
    if (candidate_count > 1 || candidate->select != NULL || candidate->cte != NULL) {
      return decline_name(expr, err);
    }
    expr->source = candidate;
    expr->column = SQL_ROWID;
  }
  /* The hidden columns that choose a table's version are not among its source's columns. */
  return sqlite3_strnicmp(expr->name, "_paimon_", 8) == 0 ? decline_name(expr, err) : PAIMON_OK;
}

/* A name that matches nothing is a string if it has double quotes, and may be TRUE or FALSE if it
 * has none. */
static paimon_status resolve_to_value(sql_expr *expr, resolver *r, paimon_error *err) {
  const sql_token token = sql_token_read(expr->span.start);
  if (expr->table_name != NULL) {
    return decline_name(expr, err);
  }
  if (token.start[0] == '"') {
    expr->kind = SQL_STRING;
    r->guess_count++;
  } else if (sql_token_is(token, "TRUE") || sql_token_is(token, "FALSE")) {
    expr->kind = SQL_BOOLEAN;
    expr->number = sql_token_is(token, "TRUE");
  } else {
    return decline_name(expr, err);
  }
  return PAIMON_OK;
}

static paimon_status resolve_name(sql_expr *expr, resolver *r, const name_scope *scope,
                                  paimon_error *err) {
  for (const name_scope *s = scope; s != NULL && s->select != NULL; s = s->outer) {
    TRY(find_in_sources(expr, s->select, err));
    if (expr->source != NULL) {
      for (const name_scope *inner = scope; inner != s; inner = inner->outer) {
        inner->select->is_correlated = true;
      }
      return PAIMON_OK;
    }
    const bool may_be_alias = s->sees_aliases && expr->table_name == NULL;
    const size_t index = may_be_alias ? select_find_alias(s->select, expr->name) : ABSENT;
    if (index != ABSENT) {
      return s == scope ? resolve_to_result(expr, r, s->select, index, err)
                        : decline_name(expr, err);
    }
  }
  return resolve_to_value(expr, r, err);
}

typedef struct column_census {
  const sql_select *select;
  bool has_own;
  bool has_other;
} column_census;

static bool note_column(sql_expr *expr, void *state) {
  column_census *census = state;
  if (expr->kind == SQL_COLUMN) {
    census->has_own |= expr->source->owner == census->select;
    census->has_other |= expr->source->owner != census->select;
  }
  return true;
}

/* SQLite gives an aggregate to the innermost select whose columns it uses. */
static paimon_status resolve_aggregate(sql_expr *expr, const name_scope *scope, paimon_error *err) {
  column_census census = {.select = scope->select};
  sql_walk_expr(expr, note_column, &census);
  if (scope->select == NULL || (census.has_other && !census.has_own)) {
    return fail(err, PAIMON_UNSUPPORTED, "an aggregate of an outer query is left to SQLite");
  }
  expr->owner = scope->select;
  scope->select->is_aggregate = true;
  return PAIMON_OK;
}

/* Whether SQLite's parser may replace `expr` with a constant, as it does for `x AND 0`, and in
 * newer versions for `1 IS NULL`. */
static bool may_be_folded(const sql_expr *expr) {
  if (expr->kind == SQL_IS_NULL) {
    const sql_expr *operand = sql_skip_signs(expr->arguments[0]);
    return operand->may_be_folded || operand->kind == SQL_NUMBER || operand->kind == SQL_STRING ||
           operand->kind == SQL_BLOB || operand->kind == SQL_NULL;
  }
  if (expr->kind != SQL_AND) {
    return expr->kind == SQL_IN && expr->argument_count == 1;
  }
  for (size_t i = 0; i < 2; i++) {
    const sql_expr *operand = expr->arguments[i];
    if (operand->may_be_folded || (operand->kind == SQL_NUMBER && operand->span.start[0] == '0')) {
      return true;
    }
  }
  return false;
}

static bool is_no_aggregate(sql_expr *expr, void *state) {
  (void)state;
  return expr->kind != SQL_AGGREGATE && expr->kind != SQL_WINDOW_CALL;
}

/* Settles what depends on the resolved arguments. */
static paimon_status classify(sql_expr *expr, const name_scope *scope, paimon_error *err) {
  if (expr->kind == SQL_AGGREGATE) {
    return resolve_aggregate(expr, scope, err);
  }
  if (expr->kind == SQL_WINDOW_CALL && scope->select != NULL) {
    scope->select->has_window_calls = true;
  }
  if (expr->kind == SQL_IS && sql_skip_collate(expr->arguments[1])->kind == SQL_BOOLEAN) {
    if (expr->arguments[1]->kind != SQL_BOOLEAN) {
      return fail(err, PAIMON_UNSUPPORTED, "TRUE or FALSE with a collation is left to SQLite");
    }
    expr->kind = SQL_IS_TRUTH;
  }
  if (expr->kind == SQL_IS && sql_skip_collate(expr->arguments[1])->may_be_folded) {
    return fail(err, PAIMON_UNSUPPORTED, "an IS that may become IS TRUE is left to SQLite");
  }
  if (may_be_folded(expr)) {
    expr->may_be_folded = true;
    if (!sql_walk_expr(expr, is_no_aggregate, NULL)) {
      return fail(err, PAIMON_UNSUPPORTED, "an aggregate that SQLite may drop is left to it");
    }
  }
  return PAIMON_OK;
}

paimon_status resolve_expr(sql_expr *expr, resolver *r, const name_scope *scope,
                           paimon_error *err) {
  if (expr == NULL) {
    return PAIMON_OK;
  }
  resolver_count(expr, r);
  TRY(resolver_check_size(r, err));
  if (expr->kind == SQL_COLUMN) {
    return expr->source != NULL ? PAIMON_OK : resolve_name(expr, r, scope, err);
  }
  if (++r->depth > SQL_MOST_DEPTH) {
    return sql_too_deep(err);
  }
  for (size_t i = 0; i <= expr->argument_count; i++) {
    sql_expr *child = i < expr->argument_count ? expr->arguments[i] : expr->filter;
    TRY(resolve_expr(child, r, scope, err));
    expr->height = child != NULL ? MAX(expr->height, child->height + 1) : expr->height;
  }
  if (expr->select != NULL) {
    TRY(resolve_select(expr->select, r, scope, scope->with, err));
    expr->height = MAX(expr->height, expr->select->height + 1);
  }
  r->depth--;
  return expr->height < SQL_MOST_DEPTH ? classify(expr, scope, err) : sql_too_deep(err);
}

/* Resolves the clauses of a SELECT, each with the names that it can see. */
#include "ext/query/syntax/resolver.h"

static paimon_status decline_term(paimon_error *err) {
  return fail(err, PAIMON_UNSUPPORTED, "a term of GROUP BY or ORDER BY is left to SQLite");
}

/* Reads a term that looks like an ordinal. Only plain digits in range are understood. */
static paimon_status read_ordinal(size_t *index, const sql_expr *term, const sql_select *select,
                                  paimon_error *err) {
  if (term->kind != SQL_NUMBER || strspn(term->span.start, "0123456789") != term->span.size) {
    return decline_term(err);
  }
  *index = strtoull(term->span.start, NULL, 10) - 1;
  return *index < select->result_count ? PAIMON_OK : decline_term(err);
}

static bool is_bare_name(const sql_expr *expr) {
  return expr->kind == SQL_COLUMN && expr->table_name == NULL;
}

/* Resolves a term of GROUP BY or ORDER BY. Only in ORDER BY does an alias come before a column. */
static paimon_status resolve_term(sql_expr *term, bool prefers_alias, resolver *r,
                                  const name_scope *scope, paimon_error *err) {
  sql_expr *core = term;
  while (core->kind == SQL_COLLATE) {
    core = core->arguments[0];
  }
  size_t index = ABSENT;
  if (sql_looks_like_ordinal(core)) {
    TRY(read_ordinal(&index, core, scope->select, err));
  } else if (prefers_alias && is_bare_name(core)) {
    index = select_find_alias(scope->select, core->name);
  }
  if (index != ABSENT) {
    TRY(resolve_to_result(core, r, scope->select, index, err));
    term->height += core != term ? core->height : 0;
    return PAIMON_OK;
  }
  TRY(resolve_expr(term, r, scope, err));
  /* SQLite's parser may fold a term such as `1 NOTNULL` into a number, and then take it for an
   * ordinal. The same would happen to `+alias` once we print a number in place of the alias. */
  return core->result_number == 0 && sql_looks_like_ordinal(core) ? decline_term(err) : PAIMON_OK;
}

static paimon_status resolve_clauses(resolver *r, name_scope *scope, paimon_error *err) {
  sql_select *select = scope->select;
  TRY(resolve_sources(r, scope, err));
  TRY(resolve_expr(select->values, r, scope, err));
  for (size_t i = 0; select->values == NULL && i < select->result_count; i++) {
    TRY(resolve_expr(select->results[i].expr, r, scope, err));
  }
  TRY(resolve_expr(select->windows, r, scope, err));
  const bool is_aggregate = select->is_aggregate || select->group_count > 0;

  scope->sees_aliases = true;
  for (size_t i = 0; i < select->source_count; i++) {
    const sql_source *source = select->sources[i];
    for (size_t k = 0; k < source->argument_count; k++) {
      TRY(resolve_expr(source->arguments[k], r, scope, err));
    }
    TRY(resolve_expr(source->on, r, scope, err));
  }
  TRY(resolve_expr(select->where, r, scope, err));
  TRY(resolve_expr(select->having, r, scope, err));

  /* These two clauses cannot use the columns of an outer select. */
  name_scope own = *scope;
  own.outer = NULL;
  const size_t guess_count = r->guess_count;
  for (size_t i = 0; i < select->group_count; i++) {
    TRY(resolve_term(select->group_by[i], false, r, &own, err));
  }
  for (size_t i = 0; i < select->order_count; i++) {
    sql_order_term *term = &select->order[i];
    TRY(resolve_term(term->expr, true, r, &own, err));
    term->result = term->expr->result_number > 0 ? term->expr->result_number - 1 : ABSENT;
  }
  /* Newer versions of SQLite do let GROUP BY and ORDER BY use outer columns. So a name in double
   * quotes that we took for a string might be one of those. */
  if (r->guess_count > guess_count && scope->outer != NULL) {
    return decline_term(err);
  }
  if (!is_aggregate && (select->is_aggregate || select->having != NULL)) {
    return fail(err, PAIMON_UNSUPPORTED, "the aggregates of this query are left to SQLite");
  }
  select->is_aggregate = is_aggregate;
  return PAIMON_OK;
}

/* Finds the result of a compound's first arm that a name in its ORDER BY stands for. */
static size_t find_compound_result(const sql_select *arm, const char *name) {
  const size_t index = select_find_alias(arm, name);
  for (size_t i = 0; index == ABSENT && arm->source_count == 1 && i < arm->result_count; i++) {
    const sql_expr *result = sql_skip_collate(arm->results[i].expr);
    if (result->kind == SQL_COLUMN && result->source == arm->sources[0] &&
        sqlite3_stricmp(result->name, name) == 0) {
      return i;
    }
  }
  return index;
}

static paimon_status resolve_compound(sql_select *select, resolver *r, const name_scope *outer,
                                      const with_scope *with, paimon_error *err) {
  for (size_t i = 0; i < select->arm_count; i++) {
    sql_select *arm = select->arms[i];
    TRY(resolve_select(arm, r, outer, with, err));
    select->is_correlated |= arm->is_correlated;
    select->height = MAX(select->height, arm->height + 1);
    select->results = select->arms[0]->results;
    select->result_count = select->arms[0]->result_count;
    if (arm->result_count != select->result_count) {
      return fail(err, PAIMON_UNSUPPORTED, "the arms have different numbers of results");
    }
  }
  for (size_t i = 0; i < select->order_count; i++) {
    sql_order_term *term = &select->order[i];
    const sql_expr *core = sql_skip_collate(term->expr);
    if (is_bare_name(core)) {
      term->result = find_compound_result(select->arms[0], core->name);
    } else {
      TRY(read_ordinal(&term->result, core, select, err));
    }
    if (term->result == ABSENT) {
      return decline_term(err);
    }
    term->collation = term->expr->kind == SQL_COLLATE ? term->expr->name : NULL;
    term->expr = NULL;
  }
  return PAIMON_OK;
}

static bool raise_height(sql_expr *expr, void *state) {
  sql_select *select = state;
  select->height = MAX(select->height, expr->height + 1);
  return true;
}

paimon_status resolve_select(sql_select *select, resolver *r, const name_scope *outer,
                             const with_scope *with, paimon_error *err) {
  if (++r->depth > SQL_MOST_DEPTH) {
    return sql_too_deep(err);
  }
  const with_scope own_with = {.select = select, .outer = with};
  name_scope scope = {.select = select, .outer = outer, .with = &own_with};
  TRY(select->arm_count > 0 ? resolve_compound(select, r, outer, &own_with, err)
                            : resolve_clauses(r, &scope, err));
  const name_scope no_columns = {.with = &own_with};
  TRY(resolve_expr(select->limit, r, &no_columns, err));
  TRY(resolve_expr(select->offset, r, &no_columns, err));
  r->depth--;

  sql_each_clause(select, raise_height, select);
  for (size_t i = 0; i < select->source_count; i++) {
    const sql_select *inner = select->sources[i]->select;
    select->height = inner != NULL ? MAX(select->height, inner->height + 1) : select->height;
  }
  return select->height < SQL_MOST_DEPTH ? PAIMON_OK : sql_too_deep(err);
}

paimon_status sql_statement_resolve(sql_statement *statement, connection *c, paimon_error *err) {
  resolver r = {.connection = c, .statement = statement};
  return resolve_select(statement->select, &r, NULL, NULL, err);
}

paimon_status sql_statement_read(sql_statement **out, connection *c, const char *sql,
                                 paimon_error *err) {
  TRY(sql_statement_parse(out, sql, err));
  const paimon_status status = sql_statement_resolve(*out, c, err);
  if (status != PAIMON_OK) {
    sql_statement_free(*out);
    *out = NULL;
  }
  return status;
}

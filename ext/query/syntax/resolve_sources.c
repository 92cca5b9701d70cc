/* Resolves a FROM clause: its tables, views and common table expressions, USING, and each *. */
#include <stdio.h>

#include "ext/query/syntax/catalog.h"
#include "ext/query/syntax/resolver.h"

/* The name that SQLite gives to a column of a subquery, or NULL if memory runs out. */
static const char *result_name(const sql_select *select, size_t index, paimon_arena *arena) {
  const sql_result *result = &select->results[index];
  const sql_expr *expr = sql_skip_collate(result->expr);
  if (result->alias != NULL) {
    return result->alias;
  }
  if (expr->kind == SQL_COLUMN || expr->kind == SQL_BOOLEAN ||
      (expr->kind == SQL_STRING && expr->span.start[0] == '"')) {
    return expr->name;
  }
  if (result->text.size > 0) {
    return paimon_arena_copy(arena, result->text.start, result->text.size);
  }
  char name[32];
  snprintf(name, sizeof name, "column%zu", index + 1);
  return paimon_arena_copy(arena, name, strlen(name));
}

/* Names the source's columns after the results of `select`, or as its `cte` lists them. */
static paimon_status name_columns(sql_source *source, const sql_select *select, resolver *r,
                                  paimon_error *err) {
  paimon_arena *arena = r->statement->arena;
  const size_t listed = source->cte != NULL ? source->cte->column_name_count : 0;
  if (listed > 0 && listed != select->result_count) {
    return fail(err, PAIMON_UNSUPPORTED, "'%s' has the wrong number of columns", source->name);
  }
  source->columns = paimon_arena_array(arena, select->result_count, sizeof *source->columns);
  ALLOCATED(source->columns);
  for (size_t i = 0; i < select->result_count; i++) {
    const char *name = listed > 0 ? source->cte->column_names[i] : result_name(select, i, arena);
    ALLOCATED(name);
    if (source_find_column(source, name) != ABSENT || sqlite3_stricmp(name, "true") == 0 ||
        sqlite3_stricmp(name, "false") == 0) {
      return fail(err, PAIMON_UNSUPPORTED, "SQLite would rename a subquery's column '%s'", name);
    }
    source->columns[source->column_count++].name = name;
  }
  return PAIMON_OK;
}

/* Within a recursive common table expression, its own name has the columns of its first arm. */
static paimon_status resolve_recursion(sql_source *source, resolver *r, paimon_error *err) {
  const sql_select *body = source->cte->select;
  if (body->arm_count == 0 || body->result_count == 0) {
    return fail(err, PAIMON_UNSUPPORTED, "circular reference: %s", source->name);
  }
  source->cte->is_recursive = true;
  return name_columns(source, body, r, err);
}

/* `home` is the scope of the WITH clause that defines the source's `cte`. */
static paimon_status resolve_cte(sql_source *source, resolver *r, const name_scope *scope,
                                 const with_scope *home, paimon_error *err) {
  sql_cte *cte = source->cte;
  if (cte->is_being_resolved) {
    return resolve_recursion(source, r, err);
  }
  if (cte->use_count++ == 0) {
    const size_t guess_count = r->guess_count;
    cte->is_being_resolved = true;
    const char *context = r->context;
    r->context = cte->name;
    TRY(resolve_select(cte->select, r, NULL, home, err));
    r->context = context;
    cte->is_being_resolved = false;
    cte->has_quoted_string = r->guess_count > guess_count;
  } else {
    r->guess_count += cte->has_quoted_string ? 1 : 0;
    sql_walk_select(cte->select, resolver_count, r);
    TRY(resolver_check_size(r, err));
  }
  /* SQLite resolves the body anew at each use, where such a name might match an outer column. */
  if (cte->has_quoted_string && scope->outer != NULL) {
    return fail(err, PAIMON_UNSUPPORTED, "the names in '%s' are left to SQLite", cte->name);
  }
  source->select = cte->select;
  return name_columns(source, cte->select, r, err);
}

/* A view that reads no Paimon table, or that we do not understand, stays a table like any other. */
static paimon_status look_through_view(sql_source *source, resolver *r, const catalog_view *view,
                                       paimon_error *err) {
  const resolver before = *r;
  const bool is_temporary = sqlite3_stricmp(view->schema, "temp") == 0;
  const with_scope with = {.schema = is_temporary ? NULL : view->schema};
  sql_select *body = NULL;
  paimon_status status = parse_view(&body, r->statement, view->sql, err);
  if (status == PAIMON_OK) {
    r->context = source->name;
    status = resolve_select(body, r, NULL, &with, err);
    r->context = before.context;
  }
  if (status == PAIMON_OK && r->paimon_table_count > before.paimon_table_count &&
      r->guess_count == before.guess_count && body->result_count == source->column_count) {
    status = catalog_check_visible(source, NULL, r->connection->db, err);
    if (status == PAIMON_OK) {
      source->select = body;
      return PAIMON_OK;
    }
  }
  r->depth = before.depth;
  r->guess_count = before.guess_count;
  return status == PAIMON_OK || status == PAIMON_UNSUPPORTED ? resolver_check_size(r, err) : status;
}

static bool merges_columns(const sql_select *select) {
  bool merges = false;
  for (size_t i = 0; i < select->source_count; i++) {
    merges |= select->sources[i]->is_natural || select->sources[i]->using_count > 0;
  }
  return merges;
}

static paimon_status resolve_source(sql_source *source, resolver *r, const name_scope *scope,
                                    paimon_error *err) {
  if (source->select != NULL) {
    TRY(resolve_select(source->select, r, scope->outer, scope->with, err));
    scope->select->is_correlated |= source->select->is_correlated;
    return name_columns(source, source->select, r, err);
  }
  for (const with_scope *with = scope->with; with != NULL && source->schema_name == NULL;
       with = with->outer) {
    for (size_t i = 0; with->select != NULL && i < with->select->cte_count; i++) {
      if (sqlite3_stricmp(with->select->ctes[i]->name, source->name) == 0) {
        source->cte = with->select->ctes[i];
        return resolve_cte(source, r, scope, with, err);
      }
    }
    source->schema_name = with->schema;
  }
  catalog_view view;
  TRY(catalog_find(&view, source, r->connection, r->statement->arena, err));
  /* An authorizer is told which view or common table expression reads a column, and is not asked
   * about the columns of USING. The printed statement keeps neither distinction. */
  if ((r->context != NULL || merges_columns(scope->select)) &&
      (source->table != NULL || source->argument_count == 0)) {
    TRY(catalog_check_visible(source, r->context, r->connection->db, err));
  }
  r->paimon_table_count += source->table != NULL ? 1 : 0;
  return view.sql != NULL ? look_through_view(source, r, &view, err) : PAIMON_OK;
}

/* Returns NULL if memory runs out. */
static sql_expr *new_column(sql_source *source, size_t column, paimon_arena *arena) {
  sql_expr *expr = paimon_arena_array(arena, 1, sizeof *expr);
  if (expr != NULL) {
    *expr = (sql_expr){.kind = SQL_COLUMN,
                       .name = source->columns[column].name,
                       .source = source,
                       .column = column};
  }
  return expr;
}

/* Joins `column` of the source at `index` to the first column of that name before it. */
static paimon_status merge_column(sql_select *select, size_t index, size_t column,
                                  paimon_arena *arena, paimon_error *err) {
  sql_source *right = select->sources[index];
  for (size_t i = 0; i < index; i++) {
    sql_source *left = select->sources[i];
    const size_t match = source_find_column(left, right->columns[column].name);
    if (match == ABSENT || (right->is_natural && left->columns[match].is_hidden)) {
      continue;
    }
    sql_expr *equality = sql_new_operator(SQL_EQUAL, new_column(left, match, arena),
                                          new_column(right, column, arena), arena);
    right->on =
        right->on != NULL ? sql_new_operator(SQL_AND, right->on, equality, arena) : equality;
    ALLOCATED(right->on);
    right->columns[column].is_merged = true;
    return PAIMON_OK;
  }
  return right->is_natural ? PAIMON_OK : fail(err, PAIMON_UNSUPPORTED, "USING is left to SQLite");
}

static paimon_status merge_columns(sql_select *select, size_t index, paimon_arena *arena,
                                   paimon_error *err) {
  const sql_source *source = select->sources[index];
  for (size_t i = 0; i < select->source_count; i++) {
    if (select->sources[i]->join == SQL_RIGHT_JOIN || select->sources[i]->join == SQL_FULL_JOIN) {
      return fail(err, PAIMON_UNSUPPORTED, "USING beside a RIGHT or FULL JOIN is left to SQLite");
    }
  }
  for (size_t i = 0; source->is_natural && i < source->column_count; i++) {
    if (!source->columns[i].is_hidden) {
      TRY(merge_column(select, index, i, arena, err));
    }
  }
  for (size_t i = 0; i < source->using_count; i++) {
    const size_t column = source_find_column(source, source->using_names[i]);
    if (column == ABSENT) {
      return fail(err, PAIMON_UNSUPPORTED, "USING is left to SQLite");
    }
    TRY(merge_column(select, index, column, arena, err));
  }
  return PAIMON_OK;
}

/* Appends the columns of a * to the select's results. SQLite takes their names as aliases. */
static paimon_status expand_star(sql_select *select, const char *table_name, resolver *r,
                                 paimon_error *err) {
  paimon_arena *arena = r->statement->arena;
  const size_t count_before = select->result_count;
  for (size_t i = 0; i < select->source_count; i++) {
    sql_source *source = select->sources[i];
    if (table_name != NULL && !source_is_called(source, table_name)) {
      continue;
    }
    for (size_t c = 0; c < source->column_count; c++) {
      const sql_column *column = &source->columns[c];
      if (column->is_hidden || (column->is_merged && table_name == NULL)) {
        continue;
      }
      const sql_result result = {.expr = new_column(source, c, arena), .alias = column->name};
      ALLOCATED(result.expr);
      resolver_count(result.expr, r);
      TRY(resolver_check_size(r, err));
      SQL_APPEND(arena, select->results, select->result_count, result);
    }
  }
  return select->result_count > count_before ? PAIMON_OK
                                             : fail(err, PAIMON_UNSUPPORTED, "* has no table");
}

paimon_status resolve_sources(resolver *r, const name_scope *scope, paimon_error *err) {
  sql_select *select = scope->select;
  for (size_t i = 0; i < select->source_count; i++) {
    sql_source *source = select->sources[i];
    TRY(resolve_source(source, r, scope, err));
    if (source->is_natural || source->using_count > 0) {
      TRY(merge_columns(select, i, r->statement->arena, err));
    }
  }
  const sql_result *written = select->results;
  const size_t written_count = select->result_count;
  select->result_count = 0;
  for (size_t i = 0; i < written_count; i++) {
    if (written[i].expr == NULL) {
      TRY(expand_star(select, written[i].star_table, r, err));
    } else {
      SQL_APPEND(r->statement->arena, select->results, select->result_count, written[i]);
    }
  }
  return PAIMON_OK;
}

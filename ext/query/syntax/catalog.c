#include "ext/query/syntax/catalog.h"

#include "ext/query/syntax/parser.h"

/* Whatever else SQLite objects to, it will report when it runs the statement as written. */
static paimon_status decline_unless_fatal(paimon_status status, paimon_error *err) {
  if (status == PAIMON_OK || status == PAIMON_NO_MEMORY || status == PAIMON_INTERRUPTED) {
    return status;
  }
  err->status = PAIMON_UNSUPPORTED;
  return PAIMON_UNSUPPORTED;
}

static void finalize(void *statement) {
  sqlite3_finalize(statement);
}

static paimon_status copy_text(const char **out, sqlite3_stmt *statement, int column,
                               paimon_arena *arena, paimon_error *err) {
  const unsigned char *text = sqlite3_column_text(statement, column);
  ALLOCATED(text);
  *out = paimon_arena_copy(arena, text, (size_t)sqlite3_column_bytes(statement, column));
  ALLOCATED(*out);
  return PAIMON_OK;
}

/* Prepares a query of the table, and sees whether SQLite asks one of ours for a plan. The arena
 * keeps that statement, which keeps the table connected even if the schema is reloaded. */
static paimon_status find_paimon_table(sql_source *source, connection *c, paimon_arena *arena,
                                       paimon_error *err) {
  sqlite3_stmt *probe;
  c->last_planned = NULL;
  if (source->schema_name == NULL) {
    TRY(host_prepare(&probe, c->db, err, "SELECT 1 FROM \"%w\"", source->name));
  } else {
    TRY(host_prepare(&probe, c->db, err, "SELECT 1 FROM \"%w\".\"%w\"", source->schema_name,
                     source->name));
  }
  table *t = c->last_planned;
  if (t == NULL || sqlite3_stricmp(t->name, source->name) != 0 || t->declared == NULL) {
    sqlite3_finalize(probe);
    return PAIMON_OK;
  }
  if (!paimon_arena_adopt(arena, probe, finalize)) {
    return no_memory(err);
  }
  source->table = t;
  source->column_count = t->column_count;
  source->columns = paimon_arena_array(arena, t->column_count, sizeof *source->columns);
  ALLOCATED(source->columns);
  for (size_t i = 0; i < t->column_count; i++) {
    source->columns[i].name = table_column_name(t, i);
  }
  source->columns[t->column_count - 1].is_hidden = t->hides_last_column;
  return PAIMON_OK;
}

static paimon_status read_columns(sql_source *source, sqlite3_stmt *list, paimon_arena *arena,
                                  paimon_error *err) {
  enum { NAME_COLUMN = 1, HIDDEN_COLUMN = 6 };
  int code;
  while ((code = sqlite3_step(list)) == SQLITE_ROW) {
    sql_column column = {.is_hidden = sqlite3_column_int(list, HIDDEN_COLUMN) == 1};
    TRY(copy_text(&column.name, list, NAME_COLUMN, arena, err));
    SQL_APPEND(arena, source->columns, source->column_count, column);
  }
  TRY(host_status(sqlite3_db_handle(list), code, err));
  return source->column_count > 0
             ? PAIMON_OK
             : fail(err, PAIMON_UNSUPPORTED, "no such table: %s", source->name);
}

static paimon_status find_columns(sql_source *source, sqlite3 *db, paimon_arena *arena,
                                  paimon_error *err) {
  sqlite3_stmt *list;
  if (source->schema_name == NULL) {
    TRY(host_prepare(&list, db, err, "PRAGMA table_xinfo(%Q)", source->name));
  } else {
    TRY(host_prepare(&list, db, err, "PRAGMA \"%w\".table_xinfo(%Q)", source->schema_name,
                     source->name));
  }
  const paimon_status status = read_columns(source, list, arena, err);
  sqlite3_finalize(list);
  return status;
}

static paimon_status find_view_in(catalog_view *view, const char *schema, const char *name,
                                  sqlite3 *db, paimon_arena *arena, paimon_error *err) {
  sqlite3_stmt *query;
  TRY(host_prepare(&query, db, err,
                   "SELECT sql FROM \"%w\".sqlite_master WHERE type = 'view' AND name = %Q "
                   "COLLATE NOCASE",
                   schema, name));
  const int code = sqlite3_step(query);
  const paimon_status status =
      code == SQLITE_ROW ? copy_text(&view->sql, query, 0, arena, err) : host_status(db, code, err);
  sqlite3_finalize(query);
  TRY(status);
  view->schema = paimon_arena_copy(arena, schema, strlen(schema));
  ALLOCATED(view->schema);
  return PAIMON_OK;
}

static paimon_status find_view(catalog_view *view, const sql_source *source, sqlite3 *db,
                               paimon_arena *arena, paimon_error *err) {
  if (source->schema_name != NULL) {
    return find_view_in(view, source->schema_name, source->name, db, arena, err);
  }
  /* SQLite searches temp, which is its second schema, before main and the attached ones. */
  for (int i = 0; view->sql == NULL && sqlite3_db_name(db, i) != NULL; i++) {
    const char *schema = sqlite3_db_name(db, i < 2 ? 1 - i : i);
    /* The temp schema has no file name until it is first used, and reading it would open it. */
    if (sqlite3_db_filename(db, schema) != NULL) {
      TRY(find_view_in(view, schema, source->name, db, arena, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status find(catalog_view *view, sql_source *source, connection *c,
                          paimon_arena *arena, paimon_error *err) {
  /* This fails for a view, and for a table-valued function. */
  const int code = sqlite3_table_column_metadata(c->db, source->schema_name, source->name, NULL,
                                                 NULL, NULL, NULL, NULL, NULL);
  if (code == SQLITE_OK) {
    TRY(find_paimon_table(source, c, arena, err));
  } else if (code != SQLITE_ERROR) {
    return host_status(c->db, code, err);
  } else if (source->argument_count == 0) {
    TRY(find_view(view, source, c->db, arena, err));
  }
  return source->table != NULL ? PAIMON_OK : find_columns(source, c->db, arena, err);
}

paimon_status catalog_find(catalog_view *view, sql_source *source, connection *c,
                           paimon_arena *arena, paimon_error *err) {
  *view = (catalog_view){0};
  return decline_unless_fatal(find(view, source, c, arena, err), err);
}

/* ---- Columns that an authorizer hides ----
 *
 * SQLite has no way to ask the authorizer, so we prepare a SELECT of the columns and look at its
 * results. One that has become NULL has no declared type, and is named after its text. */

#define PROBE_ALIAS "\"probe#\""

/* Returns NULL if memory runs out. */
static char *select_all_columns(const sql_source *source) {
  sqlite3_str *text = sqlite3_str_new(NULL);
  sqlite3_str_appendall(text, "SELECT 1");
  for (size_t i = 0; i < source->column_count; i++) {
    sqlite3_str_appendf(text, ", " PROBE_ALIAS ".\"%w\"", source->columns[i].name);
  }
  sqlite3_str_appendall(text, " FROM ");
  if (source->schema_name != NULL) {
    sqlite3_str_appendf(text, "\"%w\".", source->schema_name);
  }
  sqlite3_str_appendf(text, "\"%w\" AS " PROBE_ALIAS, source->name);
  return sqlite3_str_finish(text);
}

static bool has_declared_type(sqlite3_stmt *statement, int column) {
  return HOST_HAS(column_decltype) && sqlite3_column_decltype(statement, column) != NULL;
}

paimon_status catalog_check_visible(const sql_source *source, const char *context, sqlite3 *db,
                                    paimon_error *err) {
  char *sql = select_all_columns(source);
  ALLOCATED(sql);
  sqlite3_stmt *direct = NULL;
  sqlite3_stmt *within = NULL;
  paimon_status status;
  STEP(host_prepare(&direct, db, err, "%s", sql));
  if (context != NULL) {
    STEP(host_prepare(&within, db, err, "WITH \"%w\" AS (%s) SELECT * FROM \"%w\"", context, sql,
                      context));
  }
  for (int i = 1; i < sqlite3_column_count(direct); i++) {
    const char *name = sqlite3_column_name(direct, i);
    STEP(name != NULL ? PAIMON_OK : no_memory(err));
    if (strncmp(name, PROBE_ALIAS, strlen(PROBE_ALIAS)) == 0 ||
        (within != NULL && has_declared_type(direct, i) && !has_declared_type(within, i))) {
      STEP(fail(err, PAIMON_UNSUPPORTED, "the authorizer may hide a column of '%s'", source->name));
    }
  }
done:
  sqlite3_finalize(within);
  sqlite3_finalize(direct);
  sqlite3_free(sql);
  return decline_unless_fatal(status, err);
}

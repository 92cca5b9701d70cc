/* Keeps the engine from getting around the application's authorizer.
 *
 * One that answers SQLITE_DENY has already made the query fail to prepare. But SQLITE_IGNORE turns
 * a column or a call into NULL without an error, and SQLite has no way to ask the authorizer. So we
 * prepare small statements of our own, and look at what has become of them. */
#include "ext/query/bind/binder.h"

/* Takes the text. It returns NULL if the statement cannot be prepared. */
static sqlite3_stmt *prepare(binder *b, sqlite3_str *text) {
  char *sql = sqlite3_str_finish(text);
  sqlite3_stmt *statement = NULL;
  paimon_error err;
  const paimon_status status =
      sql != NULL ? host_prepare(&statement, b->db, &err, "%s", sql) : no_memory(&err);
  sqlite3_free(sql);
  if (status == PAIMON_INVALID) {
    binder_decline(b, "the authorizer cannot be consulted: %s", err.message);
  }
  binder_accept(b, status, &err);
  return statement;
}

/* A column that has become NULL no longer has a declared type. */
static void check_columns(binder *b, const bound_source *source) {
  const table *t = source->table;
  sqlite3_str *text = sqlite3_str_new(b->db);
  int count = 0;
  for (size_t c = 0; c < t->column_count; c++) {
    if (source->columns[c].expr != NULL) {
      sqlite3_str_appendf(text, "%s\"%w\"", count++ == 0 ? "SELECT " : ",",
                          table_column_name(t, c));
    }
  }
  if (count == 0) {
    sqlite3_free(sqlite3_str_finish(text));
    return;
  }
  sqlite3_str_appendf(text, " FROM \"%w\".\"%w\"", t->schema, t->name);
  sqlite3_stmt *statement = prepare(b, text);
  for (int i = 0; statement != NULL && i < count; i++) {
    if (!HOST_HAS(column_decltype) || sqlite3_column_decltype(statement, i) == NULL) {
      binder_decline(b, "the authorizer may hide a column of '%s'", t->name);
    }
  }
  sqlite3_finalize(statement);
}

static void check_functions(binder *b) {
  sqlite3_str *text = sqlite3_str_new(b->db);
  sqlite3_str_appendall(text, "SELECT 1");
  for (size_t i = 0; i < b->call_count; i++) {
    sqlite3_str_appendf(text, " AND %s NOTNULL", b->calls[i]);
  }
  sqlite3_stmt *statement = prepare(b, text);
  if (statement != NULL &&
      (sqlite3_step(statement) != SQLITE_ROW || sqlite3_column_int(statement, 0) != 1)) {
    binder_decline(b, "the authorizer hides a function");
  }
  sqlite3_finalize(statement);
}

void authorizer_respect(binder *b) {
  for (const bound_source *s = b->tables; s != NULL && !binder_failed(b); s = s->next_table) {
    check_columns(b, s);
  }
  if (!binder_failed(b)) {
    check_functions(b);
  }
}

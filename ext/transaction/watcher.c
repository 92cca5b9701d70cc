#include "ext/transaction/watcher.h"

#include "ext/connection.h"

/* ---- Joining a transaction ---- */

/* Creates the table unless it exists. It may be gone, since PRAGMA temp_store drops every temporary
 * table. Creating a table aborts the other statements that are running. */
static int create_table(connection *c) {
  c->watcher.is_being_created = true;
  const int code = sqlite3_exec(
      c->db, "CREATE VIRTUAL TABLE IF NOT EXISTS temp.paimon_transaction USING paimon_transaction",
      NULL, NULL, NULL);
  c->watcher.is_being_created = false;
  return code;
}

static void stop_deferring(connection *c) {
  c->watcher.is_deferred = false;
  create_table(c);
}

/* Makes the watcher a participant. The result is SQLITE_ERROR if its table is missing. */
static int join(connection *c) {
  if (c->watcher.is_deferred && !host_schema_has_file(c->db, "main")) {
    return sqlite3_exec(c->db, "DELETE FROM main.paimon_transaction WHERE 0", NULL, NULL, NULL);
  }
  /* If this table is missing, SQLite would use the eponymous one in `main`, and lock that file. */
  TRY_SQLITE(sqlite3_table_column_metadata(c->db, "temp", "paimon_transaction", NULL, NULL, NULL,
                                           NULL, NULL, NULL));
  return sqlite3_exec(c->db, "DELETE FROM temp.paimon_transaction WHERE 0", NULL, NULL, NULL);
}

void watcher_begin_reading(connection *c) {
  /* A statement that writes counts as a transaction too. Its triggers close their cursors after
   * each firing, and must still see one snapshot. */
  if (c->watcher.joined == NULL &&
      (!sqlite3_get_autocommit(c->db) || sqlite3_txn_state(c->db, NULL) == SQLITE_TXN_WRITE)) {
    join(c);
  }
}

/* Whether the closing cursor is the last one of the only running statement, and that is a query.
 * The query is then ending, so creating a table cannot abort anything. */
static bool is_the_only_query_ending(connection *c) {
  sqlite3_stmt *running = host_next_running(c->db, NULL);
  return c->cursor_count == 1 && running != NULL && sqlite3_stmt_readonly(running) &&
         host_next_running(c->db, running) == NULL;
}

void watcher_end_reading(connection *c) {
  if (c->transaction.participants == 0 && !sqlite3_get_autocommit(c->db) &&
      join(c) == SQLITE_ERROR && is_the_only_query_ending(c)) {
    stop_deferring(c);
  }
}

paimon_status watcher_prepare_for_table(connection *c, bool creating, paimon_error *err) {
  if (creating && !sqlite3_get_autocommit(c->db)) {
    /* SQLite does not tell a new table about the savepoints around its CREATE. The watcher hears of
     * them, so that a ROLLBACK TO can undo the creation. */
    if (c->watcher.joined == NULL && join(c) != SQLITE_OK) {
      TRY(host_status(c->db, create_table(c), err));
      return host_status(c->db, join(c), err);
    }
  } else if (creating || (c->watcher.is_deferred && host_next_running(c->db, NULL) == NULL)) {
    stop_deferring(c);
  }
  return PAIMON_OK;
}

/* ---- The virtual table, which has no rows ---- */

/* This is both xCreate and xConnect, which is what makes a module eponymous. */
static int watcher_connect(sqlite3 *db, void *aux, int argc, const char *const *argv,
                           sqlite3_vtab **out, char **message) {
  (void)argc;
  (void)argv;
  (void)message;
  TRY_SQLITE(sqlite3_declare_vtab(db, "CREATE TABLE x(unused)"));
  participant *w = calloc(1, sizeof *w);
  if (w == NULL) {
    return SQLITE_NOMEM;
  }
  sqlite3_vtab_config(db, SQLITE_VTAB_DIRECTONLY);
  w->connection = connection_retain(aux);
  *out = &w->base;
  /* A table that is being created joins the transaction without a call to xBegin. */
  return w->connection->watcher.is_being_created ? transaction_begin(*out) : SQLITE_OK;
}

static int watcher_disconnect(sqlite3_vtab *vtab) {
  participant *w = (participant *)vtab;
  transaction_leave(w);
  connection_release(w->connection);
  free(vtab);
  return SQLITE_OK;
}

static int watcher_begin(sqlite3_vtab *vtab) {
  ((participant *)vtab)->connection->watcher.joined = (participant *)vtab;
  return transaction_begin(vtab);
}

/* Pending writes may need the watcher's hooks, so it cannot be dropped while there are any. */
static int watcher_destroy(sqlite3_vtab *vtab) {
  const participant *w = (participant *)vtab;
  return transaction_is_pending(&w->connection->transaction) ? SQLITE_LOCKED
                                                             : watcher_disconnect(vtab);
}

static int watcher_plan(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  (void)vtab;
  info->estimatedCost = 1;
  return SQLITE_OK;
}

static int watcher_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **out) {
  (void)vtab;
  *out = calloc(1, sizeof **out);
  return *out == NULL ? SQLITE_NOMEM : SQLITE_OK;
}

static int watcher_close(sqlite3_vtab_cursor *cursor) {
  free(cursor);
  return SQLITE_OK;
}

static int watcher_filter(sqlite3_vtab_cursor *cursor, int number, const char *text, int argc,
                          sqlite3_value **argv) {
  (void)cursor;
  (void)number;
  (void)text;
  (void)argc;
  (void)argv;
  return SQLITE_OK;
}

static int watcher_eof(sqlite3_vtab_cursor *cursor) {
  (void)cursor;
  return 1;
}

static int watcher_update(sqlite3_vtab *vtab, int argc, sqlite3_value **argv,
                          sqlite3_int64 *rowid) {
  (void)vtab;
  (void)argc;
  (void)argv;
  *rowid = 0;
  return SQLITE_READONLY;
}

int watcher_install(connection *c) {
  static const sqlite3_module module = {.iVersion = 2,
                                        .xCreate = watcher_connect,
                                        .xConnect = watcher_connect,
                                        .xBestIndex = watcher_plan,
                                        .xDisconnect = watcher_disconnect,
                                        .xDestroy = watcher_destroy,
                                        .xOpen = watcher_open,
                                        .xClose = watcher_close,
                                        .xFilter = watcher_filter,
                                        .xEof = watcher_eof,
                                        .xUpdate = watcher_update,
                                        .xBegin = watcher_begin,
                                        .xSync = transaction_sync,
                                        .xCommit = transaction_commit,
                                        .xRollback = transaction_rollback,
                                        .xSavepoint = transaction_savepoint,
                                        .xRelease = transaction_release,
                                        .xRollbackTo = transaction_rollback_to};
  TRY_SQLITE(sqlite3_create_module_v2(c->db, "paimon_transaction", &module, connection_retain(c),
                                      connection_release));
  /* Create the table now if we can, since doing it later would abort the running statements. But in
   * a new database (schema version 0) we wait, so that the user can still set PRAGMA encoding. */
  int64_t schema_version = 0;
  paimon_error ignored;
  host_integers(&schema_version, 1, c->db, &ignored, "PRAGMA main.schema_version");
  c->watcher.is_deferred = true;
  if (schema_version != 0) {
    stop_deferring(c);
  }
  return SQLITE_OK;
}

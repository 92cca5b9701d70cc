/* The extension's entry point.
 *
 *   .load paimon
 *   CREATE VIRTUAL TABLE orders USING paimon('warehouse/shop.db/orders');
 *
 * docs/sql.md is the manual. */
#include "ext/module.h"
#include "ext/functions/functions.h"
#include "ext/plan/plan.h"
#include "ext/query/rows/rows.h"
#include "ext/query/view/view.h"
#include "ext/values/numeric_text.h"
#include "ext/values/time_collation.h"
#include "paimonlite/sys/advice.h"

SQLITE_EXTENSION_INIT1

enum { OLDEST_HOST = 3040000 };

/* The SQL wording of the advice in the engine's error messages. */
static const paimon_advice sql_advice = {
    .compact = "run paimon_compact",
    .rewrite_table =
        "run paimon_overwrite and then INSERT OR ROLLBACK the table into itself, in one "
        "transaction",
    .roll_back_to_tag = "use paimon_rollback to return to a tag",
    .rollback_to_snapshot = "paimon_rollback(table, %s)",
    .open_catalog = "attach it with paimon_attach()",
    .settings = "paimon_config",
    .allow_folder = "paimon_config('allow_paths', '%s')",
    .time_travel_option = "the option snapshot= or tag=",
    .partition_and_history_options =
        "partitions with WHERE and history with the options snapshot, tag or branch",
    .key_check = "OR IGNORE, OR FAIL or OR ROLLBACK",
};

static const sqlite3_module module = {
    .iVersion = 2,
    .xCreate = table_create,
    .xConnect = table_connect,
    .xBestIndex = plan_best_index,
    .xDisconnect = table_disconnect,
    .xDestroy = table_destroy,
    .xOpen = cursor_open,
    .xClose = cursor_close,
    .xFilter = cursor_filter,
    .xNext = cursor_next,
    .xEof = cursor_eof,
    .xColumn = cursor_column,
    .xRowid = cursor_rowid,
    .xUpdate = update_row,
    .xBegin = table_begin,
    .xSync = transaction_sync,
    .xCommit = transaction_commit,
    .xRollback = transaction_rollback,
    .xSavepoint = transaction_savepoint,
    .xRelease = transaction_release,
    .xRollbackTo = transaction_rollback_to,
};

/* Whether the extension is loaded already. A second load must do nothing, since the existing tables
 * point to the `connection` struct that the first load made. */
static bool is_loaded(sqlite3 *db) {
  sqlite3_stmt *statement = NULL;
  const int code = sqlite3_prepare_v2(db, "SELECT paimon_version()", -1, &statement, NULL);
  sqlite3_finalize(statement);
  return code == SQLITE_OK;
}

static int install(connection *c) {
  TRY_SQLITE(
      sqlite3_create_module_v2(c->db, "paimon", &module, connection_retain(c), connection_release));
  TRY_SQLITE(functions_install(c));
  TRY_SQLITE(rows_install(c));
  TRY_SQLITE(view_install(c));
  TRY_SQLITE(
      sqlite3_create_collation(c->db, DECIMAL_COLLATION, SQLITE_UTF8, NULL, decimal_collate));
  TRY_SQLITE(time_collation_install(c->db));
  return watcher_install(c);
}

PAIMON_API int sqlite3_paimon_init(sqlite3 *db, char **message, const sqlite3_api_routines *api);

int sqlite3_paimon_init(sqlite3 *db, char **message, const sqlite3_api_routines *api) {
  SQLITE_EXTENSION_INIT2(api);
  if (sqlite3_libversion_number() < OLDEST_HOST) {
    *message =
        sqlite3_mprintf("paimon needs SQLite 3.40 or later, and this is %s", sqlite3_libversion());
    return SQLITE_ERROR;
  }
  if (is_loaded(db)) {
    return SQLITE_OK;
  }
  paimon_set_advice(&sql_advice);
  connection *c;
  paimon_error err;
  if (connection_new(&c, db, &err) != PAIMON_OK) {
    return SQLITE_NOMEM;
  }
  const int code = install(c);
  connection_release(c);
  return code;
}

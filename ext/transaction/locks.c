#include "ext/transaction/locks.h"

enum { LONGEST_PAUSE_MILLIS = 50, ANSWER_SIZE = 24 };

/* Runs a pragma and copies its result into `answer`, which has ANSWER_SIZE bytes. If there is no
 * result, `answer` stays as it is. */
static int read_pragma(char *answer, sqlite3 *db, const char *schema, const char *pragma) {
  char *sql = sqlite3_mprintf("PRAGMA \"%w\".%s", schema, pragma);
  sqlite3_stmt *statement = NULL;
  const int code = sql == NULL ? SQLITE_NOMEM : sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
  sqlite3_free(sql);
  if (code == SQLITE_OK && sqlite3_step(statement) == SQLITE_ROW) {
    sqlite3_snprintf(ANSWER_SIZE, answer, "%s", sqlite3_column_text(statement, 0));
  }
  return code != SQLITE_OK ? code : sqlite3_finalize(statement);
}

/* Calling xLock directly bypasses SQLite's busy handler, so we do the waiting ourselves. */
static int lock_patiently(sqlite3 *db, sqlite3_file *file) {
  int code = file->pMethods->xLock(file, SQLITE_LOCK_EXCLUSIVE);
  char timeout[ANSWER_SIZE] = "0";
  if (code != SQLITE_BUSY || read_pragma(timeout, db, "main", "busy_timeout") != SQLITE_OK) {
    return code;
  }
  long left = strtol(timeout, NULL, 10);
  for (int pause = 1; code == SQLITE_BUSY && left > 0; pause++) {
    left -= sqlite3_sleep((int)MIN(MIN(pause, LONGEST_PAUSE_MILLIS), left));
    code = file->pMethods->xLock(file, SQLITE_LOCK_EXCLUSIVE);
  }
  return code;
}

static int lock_schema(sqlite3 *db, const char *schema) {
  if (!host_schema_has_file(db, schema) || sqlite3_txn_state(db, schema) != SQLITE_TXN_WRITE) {
    return SQLITE_OK;
  }
  char mode[ANSWER_SIZE] = "";
  TRY_SQLITE(read_pragma(mode, db, schema, "journal_mode"));
  if (strcmp(mode, "wal") == 0) {
    return SQLITE_OK;
  }
  sqlite3_file *file = NULL;
  TRY_SQLITE(sqlite3_file_control(db, schema, SQLITE_FCNTL_FILE_POINTER, &file));
  return file == NULL || file->pMethods == NULL ? SQLITE_OK : lock_patiently(db, file);
}

int locks_take(sqlite3 *db, paimon_error *err) {
  int code = SQLITE_OK;
  for (int i = 0; code == SQLITE_OK && sqlite3_db_name(db, i) != NULL; i++) {
    code = lock_schema(db, sqlite3_db_name(db, i));
  }
  if (code != SQLITE_OK) {
    describe_failure(err, PAIMON_IO, "%s", sqlite3_errstr(code));
  }
  return code;
}

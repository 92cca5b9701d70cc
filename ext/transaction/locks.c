#include "ext/transaction/locks.h"

enum { LONGEST_PAUSE_MILLIS = 50, ANSWER_SIZE = 24 };

/* Leaves `answer`, which has ANSWER_SIZE bytes, alone if the pragma gives none. */
static int ask(char *answer, sqlite3 *db, const char *schema, const char *pragma) {
  char *sql = sqlite3_mprintf("PRAGMA \"%w\".%s", schema, pragma);
  sqlite3_stmt *statement = NULL;
  const int code = sql == NULL ? SQLITE_NOMEM : sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
  sqlite3_free(sql);
  if (code == SQLITE_OK && sqlite3_step(statement) == SQLITE_ROW) {
    sqlite3_snprintf(ANSWER_SIZE, answer, "%s", sqlite3_column_text(statement, 0));
  }
  return code != SQLITE_OK ? code : sqlite3_finalize(statement);
}

/* xLock goes past the busy handler. */
static int lock_patiently(sqlite3 *db, sqlite3_file *file) {
  int code = file->pMethods->xLock(file, SQLITE_LOCK_EXCLUSIVE);
  char timeout[ANSWER_SIZE] = "0";
  if (code != SQLITE_BUSY || ask(timeout, db, "main", "busy_timeout") != SQLITE_OK) {
    return code;
  }
  long left = strtol(timeout, NULL, 10);
  for (int pause = 1; code == SQLITE_BUSY && left > 0; pause += pause < LONGEST_PAUSE_MILLIS) {
    left -= sqlite3_sleep(pause < left ? pause : (int)left);
    code = file->pMethods->xLock(file, SQLITE_LOCK_EXCLUSIVE);
  }
  return code;
}

static int lock_schema(sqlite3 *db, const char *schema) {
  const char *name = sqlite3_db_filename(db, schema);
  if (name == NULL || name[0] == 0 || sqlite3_txn_state(db, schema) != SQLITE_TXN_WRITE) {
    return SQLITE_OK;
  }
  char mode[ANSWER_SIZE] = "";
  int code = ask(mode, db, schema, "journal_mode");
  if (code != SQLITE_OK || strcmp(mode, "wal") == 0) {
    return code;
  }
  sqlite3_file *file = NULL;
  code = sqlite3_file_control(db, schema, SQLITE_FCNTL_FILE_POINTER, &file);
  return code != SQLITE_OK || file == NULL || file->pMethods == NULL ? code
                                                                     : lock_patiently(db, file);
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

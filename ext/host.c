#include "ext/host.h"

#include <stdarg.h>
#include <stdio.h>

void describe_failure(paimon_error *err, paimon_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(err->message, sizeof err->message, format, arguments);
  va_end(arguments);
  err->status = status;
}

paimon_status host_status(sqlite3 *db, int code, paimon_error *err) {
  switch (code & 0xFF) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE:
      return PAIMON_OK;
    case SQLITE_NOMEM:
      return no_memory(err);
    case SQLITE_INTERRUPT:
      return fail(err, PAIMON_INTERRUPTED, "interrupted");
    default:
      return fail(err, PAIMON_INVALID, "%s", sqlite3_errmsg(db));
  }
}

paimon_status host_run(sqlite3 *db, paimon_error *err, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *sql = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  ALLOCATED(sql);
  const paimon_status status = host_status(db, sqlite3_exec(db, sql, NULL, NULL, NULL), err);
  sqlite3_free(sql);
  return status;
}

static paimon_status prepare(sqlite3_stmt **out, sqlite3 *db, paimon_error *err, const char *format,
                             va_list arguments) {
  char *sql = sqlite3_vmprintf(format, arguments);
  *out = NULL;
  ALLOCATED(sql);
  const paimon_status status = host_status(db, sqlite3_prepare_v2(db, sql, -1, out, NULL), err);
  sqlite3_free(sql);
  return status;
}

paimon_status host_prepare(sqlite3_stmt **out, sqlite3 *db, paimon_error *err, const char *format,
                           ...) {
  va_list arguments;
  va_start(arguments, format);
  const paimon_status status = prepare(out, db, err, format, arguments);
  va_end(arguments);
  return status;
}

paimon_status host_integers(int64_t *out, size_t count, sqlite3 *db, paimon_error *err,
                            const char *format, ...) {
  sqlite3_stmt *query;
  va_list arguments;
  va_start(arguments, format);
  const paimon_status status = prepare(&query, db, err, format, arguments);
  va_end(arguments);
  TRY(status);
  const bool has_row = sqlite3_step(query) == SQLITE_ROW;
  for (size_t i = 0; i < count; i++) {
    out[i] = has_row ? sqlite3_column_int64(query, (int)i) : 0;
  }
  return host_status(db, sqlite3_finalize(query), err);
}

/* A damaged or unreadable Paimon file is never SQLITE_CORRUPT or SQLITE_IOERR. Hosts take those
 * codes to be about their own database, and SQLite rolls back the open transaction on the
 * second. */
int result_code(paimon_status status) {
  switch (status) {
    case PAIMON_OK:
      return SQLITE_OK;
    case PAIMON_NO_MEMORY:
      return SQLITE_NOMEM;
    case PAIMON_INTERRUPTED:
      return SQLITE_INTERRUPT;
    case PAIMON_CONFLICT:
      return SQLITE_BUSY_SNAPSHOT;
    default:
      return SQLITE_ERROR;
  }
}

int report_to_table(sqlite3_vtab *vtab, paimon_status status, const paimon_error *err) {
  if (status != PAIMON_OK) {
    sqlite3_free(vtab->zErrMsg);
    vtab->zErrMsg = sqlite3_mprintf("%s", err->message);
  }
  return result_code(status);
}

void report_to_function(sqlite3_context *context, paimon_status status, const paimon_error *err) {
  if (status != PAIMON_OK) {
    sqlite3_result_error(context, err->message, -1);
    sqlite3_result_error_code(context, result_code(status));
  }
}

sqlite3_stmt *host_next_running(sqlite3 *db, sqlite3_stmt *statement) {
  do {
    statement = sqlite3_next_stmt(db, statement);
  } while (statement != NULL && !sqlite3_stmt_busy(statement));
  return statement;
}

sqlite3_stmt *host_next_writing(sqlite3 *db, sqlite3_stmt *statement) {
  do {
    statement = host_next_running(db, statement);
  } while (statement != NULL && sqlite3_stmt_readonly(statement));
  return statement;
}

bool host_schema_has_file(sqlite3 *db, const char *schema) {
  const char *file = sqlite3_db_filename(db, schema);
  return file != NULL && file[0] != 0;
}

/* Helpers for reading the EXPLAIN listing of a statement. */
#pragma once

#include "ext/statement/sql_text.h"

/* The columns of EXPLAIN. */
enum { ADDRESS, OPCODE, P1, P2, P3, P4, P5 };

/* Prepares a statement whose rows are the instructions of `statement`. The caller finalizes it. */
static inline paimon_status explain_prepare(sqlite3_stmt **out, sqlite3_stmt *statement,
                                            paimon_error *err) {
  const char *sql = sqlite3_sql(statement);
  ALLOCATED(sql);
  return host_prepare(out, sqlite3_db_handle(statement), err, "EXPLAIN %s", sql_skip_blanks(sql));
}

static inline bool explain_has(sqlite3_stmt *program, int column, const char *wanted) {
  const char *text = (const char *)sqlite3_column_text(program, column);
  return text != NULL && strcmp(text, wanted) == 0;
}

#include "ext/bytecode.h"

#include "ext/sql_text.h"

/* The columns of EXPLAIN. */
enum { ADDRESS, OPCODE, P1, P2, P3, P4 };

static paimon_status explain(sqlite3_stmt **out, sqlite3_stmt *statement, paimon_error *err) {
  const char *sql = sqlite3_sql(statement);
  ALLOCATED(sql);
  return host_prepare(out, sqlite3_db_handle(statement), err, "EXPLAIN %s", sql_skip_blanks(sql));
}

static bool has_text(sqlite3_stmt *program, int column, const char *wanted) {
  const char *text = (const char *)sqlite3_column_text(program, column);
  return text != NULL && strcmp(text, wanted) == 0;
}

paimon_status bytecode_writes_virtual_table(bool *out, sqlite3_stmt *statement, paimon_error *err) {
  sqlite3_stmt *program;
  TRY(explain(&program, statement, err));
  *out = false;
  while (!*out && sqlite3_step(program) == SQLITE_ROW) {
    *out = has_text(program, OPCODE, "VUpdate");
  }
  return host_status(sqlite3_db_handle(statement), sqlite3_finalize(program), err);
}

/* The arguments of a VFilter lie in the registers from P3 + 2 on, and the instruction before it
 * gives their count. Right after it, each one that comes from an IN loop is loaded again. */
paimon_status bytecode_find_in_loops(bool *found, uint32_t *arguments, sqlite3_stmt *statement,
                                     const char *plan_text, paimon_error *err) {
  sqlite3_stmt *program;
  TRY(explain(&program, statement, err));
  *found = false;
  *arguments = 0;
  int first = 0;
  int count = 0;
  for (int last_p1 = 0; sqlite3_step(program) == SQLITE_ROW;
       last_p1 = sqlite3_column_int(program, P1)) {
    if (has_text(program, OPCODE, "VFilter") || sqlite3_column_int(program, ADDRESS) == 0) {
      const bool is_ours = has_text(program, P4, plan_text);
      *found |= is_ours;
      first = sqlite3_column_int(program, P3) + 2;
      count = is_ours && last_p1 <= 32 ? last_p1 : 0;
    }
    const int target = has_text(program, OPCODE, "Column")  ? sqlite3_column_int(program, P3)
                       : has_text(program, OPCODE, "Rowid") ? sqlite3_column_int(program, P2)
                                                            : -1;
    if (target >= first && target < first + count) {
      *arguments |= (uint32_t)1 << (target - first);
    }
  }
  return host_status(sqlite3_db_handle(statement), sqlite3_finalize(program), err);
}

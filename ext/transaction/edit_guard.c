#include "ext/transaction/edit_guard.h"

#include "ext/transaction/writer.h"
#include "paimonlite/sys/rows.h"

static bool column_is(sqlite3_stmt *statement, int column, const char *text) {
  const char *value = (const char *)sqlite3_column_text(statement, column);
  return value != NULL && strcmp(value, text) == 0;
}

typedef enum verdict { EDITS, DOES_NOT_EDIT, UNREADABLE } verdict;

/* SQLite tells a cursor nothing of its statement, so this looks at the program, triggers included.
 * VUpdate has the table in P4, and in P1 whether it inserts. It frees `explain`. */
static verdict read_program(char *explain, const table *t) {
  enum { OPCODE = 1, P1 = 2, P4 = 5 };
  char target[32];
  sqlite3_snprintf(sizeof target, target, "vtab:%p", (const void *)&t->base);
  sqlite3_stmt *program = NULL;
  if (explain != NULL) {
    sqlite3_prepare_v2(t->connection->db, explain, -1, &program, NULL);
  }
  bool found = false;
  int code = SQLITE_ERROR;
  while (!found && program != NULL && (code = sqlite3_step(program)) == SQLITE_ROW) {
    found = column_is(program, OPCODE, "VUpdate") && sqlite3_column_int(program, P1) == 0 &&
            column_is(program, P4, target);
  }
  sqlite3_finalize(program);
  sqlite3_free(explain);
  return found ? EDITS : code == SQLITE_DONE ? DOES_NOT_EDIT : UNREADABLE;
}

/* Programs are no stable interface. So a statement is cleared only if a DELETE and an UPDATE of our
 * own are seen for what they are; where they are not, too much is refused and never too little. */
static bool may_edit(sqlite3_stmt *running, const table *t) {
  return read_program(sqlite3_mprintf("EXPLAIN %s", sqlite3_sql(running)), t) != DOES_NOT_EDIT ||
         read_program(sqlite3_mprintf("EXPLAIN DELETE FROM \"%w\".\"%w\"", t->schema, t->name),
                      t) != EDITS ||
         read_program(
             sqlite3_mprintf("EXPLAIN UPDATE \"%w\".\"%w\" SET _rowid_ = 0", t->schema, t->name),
             t) != EDITS;
}

paimon_status edit_guard_check(table *t, paimon_error *err) {
  sqlite3 *db = t->connection->db;
  sqlite3_stmt *running = t->joined ? host_next_writing(db, NULL) : NULL;
  writer *w;
  /* If there can be no writer, xUpdate says why. */
  if (running == NULL || writer_get(&w, t, err) != PAIMON_OK) {
    return PAIMON_OK;
  }
  const paimon_status status = paimon_write_check_editable(w->write, err);
  for (; status != PAIMON_OK && running != NULL; running = host_next_writing(db, running)) {
    if (may_edit(running, t)) {
      return status;
    }
  }
  return PAIMON_OK;
}

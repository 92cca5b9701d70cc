#include "ext/transaction/edit_guard.h"

#include "ext/statement/bytecode.h"
#include "ext/transaction/writer.h"
#include "paimonlite/sys/rows.h"

paimon_status edit_guard_check(table *t, paimon_error *err) {
  sqlite3 *db = t->connection->db;
  sqlite3_stmt *running = t->joined ? host_next_writing(db, NULL) : NULL;
  writer *w;
  /* If the table cannot be written to, xUpdate will report that. */
  if (running == NULL || writer_get(&w, t, err) != PAIMON_OK) {
    return PAIMON_OK;
  }
  const paimon_status status = paimon_write_check_editable(w->write, err);
  for (; status != PAIMON_OK && running != NULL; running = host_next_writing(db, running)) {
    if (bytecode_may_edit(running, &t->base, t->schema, t->name)) {
      return status;
    }
  }
  return PAIMON_OK;
}

#include "ext/connection.h"

#include "ext/table/attach.h"
#include "ext/transaction/pin.h"
#include "paimonlite/paimon_fs.h"
#include "paimonlite/sys/os.h"

/* The engine also calls this on its worker threads, which must not call SQLite. */
static bool interrupted_on_host(void *c) {
  return !paimon_os_on_worker_thread() && connection_interrupted(c);
}

paimon_status connection_new(connection **out, sqlite3 *db, paimon_error *err) {
  connection *c = calloc(1, sizeof *c);
  *out = NULL;
  ALLOCATED(c);
  c->db = db;
  c->owners = 1;
  c->progress = paimon_os_is_interactive("sqlite3");
  paimon_status status;
  STEP(paimon_context_new(&c->context, err));
  STEP(paimon_context_set_interrupt(c->context, interrupted_on_host, c, err));
  *out = c;

done:
  if (status != PAIMON_OK) {
    paimon_context_free(c->context);
    free(c);
  }
  return status;
}

connection *connection_retain(connection *c) {
  c->owners++;
  return c;
}

void connection_release(void *c) {
  connection *self = c;
  if (--self->owners > 0) {
    return;
  }
  paimon_error ignored;
  paimon_context_set_interrupt(self->context, NULL, NULL, &ignored);
  pins_free(self);
  mounts_free(self->mounts);
  for (text_list *item = self->created, *next; item != NULL; item = next) {
    next = item->next;
    free(item);
  }
  paimon_context_free(self->context);
  free(self);
}

bool connection_interrupted(void *c) {
  enum { POLL_MICROS = 2000 };
  connection *self = c;
#if SQLITE_VERSION_NUMBER >= 3041000
  if (sqlite3_libversion_number() >= 3041000) {
    return sqlite3_is_interrupted(self->db);
  }
#endif
  /* Before SQLite 3.41 we can only find out by running a statement. That costs too much to do for
   * every batch, so we do it at intervals. */
  const int64_t micros = paimon_os_steady_micros();
  if (micros - self->last_poll < POLL_MICROS) {
    return false;
  }
  const bool first = self->last_poll == 0;
  self->last_poll = micros;
  if (first || self->poll == NULL) {
    return !first && sqlite3_exec(self->db, "SELECT 1", NULL, NULL, NULL) == SQLITE_INTERRUPT;
  }
  const int code = sqlite3_step(self->poll);
  sqlite3_reset(self->poll);
  return code == SQLITE_INTERRUPT;
}

paimon_status connection_prepare_poll(connection *c, paimon_error *err) {
  if (SQLITE_VERSION_NUMBER >= 3041000 && sqlite3_libversion_number() >= 3041000) {
    return PAIMON_OK;
  }
  connection_finalize_poll(c);
  const int code = sqlite3_prepare_v2(c->db, "SELECT 1", -1, &c->poll, NULL);
  return code == SQLITE_NOMEM ? no_memory(err) : PAIMON_OK;
}

void connection_finalize_poll(connection *c) {
  sqlite3_finalize(c->poll);
  c->poll = NULL;
}

paimon_status connection_reconnect(connection *c, paimon_error *err) {
  int writable = 0;
  sqlite3_db_config(c->db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, -1, &writable);
  const paimon_status status = host_run(c->db, err, "PRAGMA writable_schema=RESET");
  sqlite3_db_config(c->db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, writable, NULL);
  return status;
}

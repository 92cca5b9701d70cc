#include "ext/transaction/transaction.h"

#include "ext/table/create.h"
#include "ext/transaction/locks.h"
#include "ext/transaction/read_sets.h"
#include "ext/transaction/writer.h"

static connection *connection_of(sqlite3_vtab *vtab) {
  return ((participant *)vtab)->connection;
}

int transaction_begin(sqlite3_vtab *vtab) {
  participant *p = (participant *)vtab;
  transaction *x = &p->connection->transaction;
  const bool is_first = x->participants == 0;
  if (!p->joined) {
    x->participants++;
    p->joined = true;
  }
  if (is_first) {
    paimon_error err;
    x->serial++;
    if (read_sets_add_open_cursors(p->connection, &err) != PAIMON_OK) {
      x->fatal_error = err;
    }
  }
  return SQLITE_OK;
}

static bool has_overwrite(const transaction *x) {
  const writer *w = x->writers;
  while (w != NULL && w->overwrite_depth == NOT_YET) {
    w = w->next;
  }
  return w != NULL;
}

int transaction_savepoint(sqlite3_vtab *vtab, int savepoint) {
  connection *c = connection_of(vtab);
  transaction *x = &c->transaction;
  x->depth = savepoint + 1;
  /* Note the savepoint that SQLite puts around a statement that writes; see `statement_depth`. */
  if (x->statement_depth == 0 && has_overwrite(x) && host_next_writing(c->db, NULL) != NULL) {
    x->statement_depth = x->depth;
  }
  return SQLITE_OK;
}

int transaction_release(sqlite3_vtab *vtab, int savepoint) {
  transaction *x = &connection_of(vtab)->transaction;
  x->depth = savepoint;
  if (savepoint < x->statement_depth) {
    x->statement_depth = 0;
  }
  for (writer *w = x->writers; w != NULL; w = w->next) {
    writer_release(w, savepoint);
  }
  for (creation *made = x->creations; made != NULL; made = made->next) {
    made->depth = MIN(made->depth, savepoint);
  }
  return SQLITE_OK;
}

/* Undoes everything since the savepoint. Savepoint -1 is the start of the transaction. */
static void undo(connection *c, int savepoint) {
  transaction *x = &c->transaction;
  x->depth = savepoint + 1;
  if (savepoint < x->statement_depth) {
    x->statement_depth = 0;
  }
  for (writer *w = x->writers, *next; w != NULL; w = next) {
    next = w->next;
    paimon_error err;
    if (savepoint < w->depth) {
      writer_free(w);
    } else if (writer_rollback(w, savepoint, &err) != PAIMON_OK) {
      x->fatal_error = err;
    }
  }
  while (x->creations != NULL && savepoint < x->creations->depth) {
    creation *made = x->creations;
    x->creations = made->next;
    creation_undo(made, c);
  }
  if (x->writers == NULL) {
    x->fatal_error.status = PAIMON_OK;
  }
}

int transaction_rollback_to(sqlite3_vtab *vtab, int savepoint) {
  /* An error from here would replace the failed statement's own, so COMMIT reports it instead. */
  undo(connection_of(vtab), savepoint);
  return SQLITE_OK;
}

/* Every transaction publishes its tables in the same order. Two that write to the same tables then
 * conflict at the first one, before the loser has published anything. */
static void sort_by_directory(transaction *x) {
  writer *unsorted = x->writers;
  x->writers = NULL;
  for (writer *w; (w = unsorted) != NULL;) {
    unsorted = w->next;
    writer **link = &x->writers;
    while (*link != NULL && strcmp((*link)->directory, w->directory) < 0) {
      link = &(*link)->next;
    }
    w->next = *link;
    *link = w;
  }
}

static paimon_status publish_all(transaction *x, paimon_error *err) {
  if (x->fatal_error.status != PAIMON_OK) {
    *err = x->fatal_error;
    return err->status;
  }
  sort_by_directory(x);
  for (writer *w = x->writers; w != NULL; w = w->next) {
    TRY(writer_stage(w, err));
  }
  paimon_status status = PAIMON_OK;
  paimon_error cause;
  writer *unpublished = x->writers;
  while (unpublished != NULL && writer_publish(&x->published, unpublished, &cause) == PAIMON_OK) {
    unpublished = unpublished->next;
  }
  if (unpublished != NULL) {
    /* Once a table is committed, do not report a conflict. That would invite the user to run the
     * whole transaction again. */
    status = x->published ? fail(err, PAIMON_IO,
                                 "the tables whose paths sort before '%s' are committed, but: %s",
                                 unpublished->directory, cause.message)
                          : fail(err, cause.status, "%s", cause.message);
  }
  /* Some tables show new rows only after a compaction, so run that now. Go on after a failure, so
   * that the other tables' rows become visible. */
  for (writer *w = x->writers; w != unpublished; w = w->next) {
    if (w->commit != NULL && paimon_commit_reveal_rows(w->commit, &cause) != PAIMON_OK &&
        status == PAIMON_OK) {
      status = fail(err, cause.status, "%s", cause.message);
    }
  }
  return status;
}

/* Moves the writers to the finished list. It marks the open snapshots of their tables as outdated,
 * or else an open cursor would keep the next statement from seeing the commit. */
static void finish_writers(connection *c) {
  transaction *x = &c->transaction;
  while (x->writers != NULL) {
    writer *w = x->writers;
    pins_retire(c, w->base);
    writer_detach(w);
    w->next = x->finished;
    x->finished = w;
  }
}

static void free_finished(connection *c, bool with_upkeep) {
  for (writer *w; (w = c->transaction.finished) != NULL;) {
    c->transaction.finished = w->next;
    if (with_upkeep) {
      writer_run_upkeep(w);
    }
    writer_free(w);
  }
  connection_finalize_poll(c);
}

int transaction_sync(sqlite3_vtab *vtab) {
  connection *c = connection_of(vtab);
  paimon_error err;
  if (c->transaction.writers == NULL) {
    return SQLITE_OK;
  }
  /* Lock before preparing commits: after SQLITE_BUSY the user may write more, and COMMIT again. */
  const int code = locks_take(c->db, &err);
  if (code != SQLITE_OK) {
    report_to_table(vtab, err.status, &err);
    return code;
  }
  paimon_status status = connection_prepare_poll(c, &err);
  if (status == PAIMON_OK) {
    status = publish_all(&c->transaction, &err);
  }
  finish_writers(c);
  if (status != PAIMON_OK) {
    free_finished(c, false);
  }
  return report_to_table(vtab, status, &err);
}

void transaction_leave(participant *p) {
  connection *c = p->connection;
  if (!p->joined) {
    return;
  }
  p->joined = false;
  if (c->watcher.joined == p) {
    c->watcher.joined = NULL;
  }
  if (--c->transaction.participants == 0) {
    undo(c, -1);
    free_finished(c, false);
    read_sets_free(&c->transaction);
    c->transaction.published = false;
    pins_drop_unused(c);
  }
}

int transaction_commit(sqlite3_vtab *vtab) {
  transaction *x = &connection_of(vtab)->transaction;
  while (x->creations != NULL) {
    creation *made = x->creations;
    x->creations = made->next;
    creation_keep(made);
  }
  free_finished(connection_of(vtab), true);
  transaction_leave((participant *)vtab);
  return SQLITE_OK;
}

int transaction_rollback(sqlite3_vtab *vtab) {
  transaction *x = &connection_of(vtab)->transaction;
  if (x->published) {
    sqlite3_log(SQLITE_WARNING, "paimon: SQLite rolled back after a snapshot was published");
    x->published = false;
  }
  transaction_leave((participant *)vtab);
  return SQLITE_OK;
}

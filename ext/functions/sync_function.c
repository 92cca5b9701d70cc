/* paimon_sync(table, local), which brings a local copy of a Paimon table up to date. This file runs
 * the transaction around the work, and ext/sync/replica.h does the work itself.
 *
 * A sync runs in a savepoint, so that a failure leaves the copy as it was. After an interrupt,
 * SQLite runs no new statement, not even ROLLBACK, until the statement that called us has ended. It
 * does roll back by itself when a statement that writes is interrupted. So we keep an INSERT, the
 * "guard", open throughout, and step it when there is no other way to roll back. The guard also
 * takes the write lock before we read which snapshot the copy holds. */
#include "ext/functions/functions.h"
#include "ext/sync/replica.h"
#include "ext/transaction/pin.h"

typedef struct sync_job {
  sql_call *call;
  replica replica;
  bool is_outermost; /* No transaction was open, so the savepoint is the whole transaction. */
  sqlite3_stmt *guard;
  paimon_table *reopened; /* The source, if catch_up has opened it again. */
  int64_t changed_rows;
} sync_job;

static paimon_status prepare_guard(sqlite3_stmt **out, const replica *r, paimon_error *err) {
  return host_prepare(out, r->db, err,
                      "INSERT INTO \"%w\".paimon_sync_state(name) VALUES (%Q) "
                      "ON CONFLICT (name) DO UPDATE SET version = version RETURNING 1",
                      r->schema, r->name);
}

/* Returns `status`, and records whether it is a failure to get SQLite's lock. */
static paimon_status note_lock(sync_job *job, paimon_status status) {
  if (status != PAIMON_OK && (sqlite3_errcode(job->replica.db) & 0xFF) == SQLITE_BUSY) {
    job->call->locked_out = true;
  }
  return status;
}

/* Finalizes `job->guard`. Then commits if `status` is a success, or else undoes everything. */
static paimon_status finish(sync_job *job, paimon_status status, paimon_error *err) {
  sqlite3 *db = job->replica.db;
  paimon_error ignored;
  /* SQLite cannot commit while the guard runs. Prepare a second one, to roll back with if an
   * interrupt comes after the first is closed. */
  sqlite3_stmt *spare;
  const paimon_status prepared =
      prepare_guard(&spare, &job->replica, status == PAIMON_OK ? err : &ignored);
  if (prepared != PAIMON_OK && sqlite3_stmt_busy(job->guard)) {
    sqlite3_step(job->guard);
  }
  const int closed = sqlite3_finalize(job->guard);
  job->guard = NULL;
  if (status != PAIMON_OK) {
    goto done;
  }
  STEP(prepared);
  STEP(host_status(db, closed, err));
  STEP(note_lock(job, host_run(db, err, "RELEASE paimon_sync")));

done:
  if (status != PAIMON_OK && !sqlite3_get_autocommit(db)) {
    const char *undo =
        job->is_outermost ? "ROLLBACK" : "ROLLBACK TO paimon_sync; RELEASE paimon_sync";
    if (host_run(db, &ignored, undo) == PAIMON_INTERRUPTED) {
      sqlite3_step(spare);
    }
  }
  sqlite3_finalize(spare);
  return status;
}

/* Opens the Paimon table again, because the copy holds a later snapshot than the one we opened.
 * Either another connection has just synced, and going back would undo its work, or the Paimon
 * table has been rolled back. The latest snapshot is the right one in both cases. */
static paimon_status catch_up(sync_job *job, paimon_error *err) {
  table *t;
  TRY(table_find(&t, job->call->connection, call_text(job->call, 0), err));
  TRY(table_open(&job->reopened, t, (opening){0}, err));
  replica latest;
  TRY(replica_init(&latest, t, job->reopened, call_text(job->call, 1), err));
  replica_release(&job->replica);
  job->replica = latest;
  return replica_inspect(&job->replica, err);
}

static paimon_status update_copy(sync_job *job, paimon_error *err) {
  replica *r = &job->replica;
  TRY(note_lock(job, host_status(r->db, sqlite3_step(job->guard), err)));
  TRY(replica_inspect(r, err));
  if (r->is_ours && (r->stored.snapshot_id > r->bookmark.snapshot_id ||
                     r->stored.schema_id > r->bookmark.schema_id)) {
    TRY(catch_up(job, err));
  }
  TRY(replica_prepare(r, job->guard, err));
  return replica_apply(&job->changed_rows, r, err);
}

paimon_status sync_function(sql_call *call, paimon_error *err) {
  connection *c = call->connection;
  const sqlite3_int64 last_rowid = sqlite3_last_insert_rowid(c->db);
  sync_job job = {.call = call};
  replica *r = &job.replica;
  paimon_read_builder *source_holder = NULL;
  table *t;
  pin *pinned;
  paimon_status status;
  pins_enter(c);
  STEP(table_find(&t, c, call_text(call, 0), err));
  STEP(pin_get_committed(&pinned, t, NULL, err));
  STEP(replica_init(r, t, pinned->opened, call_text(call, 1), err));
  STEP(note_lock(&job, replica_inspect(r, err)));
  if (!replica_is_current(r)) {
    /* A trigger on the copy may write to the Paimon table, which frees `pinned`. We make a read
     * builder only for its reference, which keeps `r->source` open until we are done. */
    STEP(paimon_read_builder_new(&source_holder, r->source, err));
    job.is_outermost = sqlite3_get_autocommit(c->db);
    STEP(note_lock(&job, replica_create_state(r, err)));
    STEP(prepare_guard(&job.guard, r, err));
    STEP(host_run(c->db, err, "SAVEPOINT paimon_sync"));
    STEP(finish(&job, update_copy(&job, err), err));
  }
  sqlite3_result_int64(call->context, job.changed_rows);

done:
  sqlite3_finalize(job.guard);
  paimon_read_builder_free(source_holder);
  replica_release(r);
  paimon_table_free(job.reopened);
  pins_leave(c);
  sqlite3_set_last_insert_rowid(c->db, last_rowid);
  return status;
}

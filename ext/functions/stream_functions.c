#include "ext/functions/stream_functions.h"

#include "ext/sync/replica.h"
#include "ext/transaction/pin.h"

/* A sync runs in a savepoint. After an interrupt SQLite runs no statement, ROLLBACK included, until
 * the one that called us has ended; but it rolls back when a statement that writes is interrupted.
 * So such a statement, the guard, stays open throughout, and is stepped if nothing else will do. It
 * also takes the write lock before the state is read. */
typedef struct sync_transaction {
  const replica *replica;
  bool outermost;
  sqlite3_stmt *guard;
  bool locked_out;
  paimon_table *newer; /* The source, if it had to be opened again. */
} sync_transaction;

static paimon_status prepare_guard(sqlite3_stmt **out, const replica *r, paimon_error *err) {
  return host_prepare(out, r->db, err,
                      "INSERT INTO \"%w\".paimon_sync_state(name) VALUES (%Q) "
                      "ON CONFLICT (name) DO UPDATE SET version = version RETURNING 1",
                      r->schema, r->name);
}

static paimon_status note_lock(sync_transaction *x, paimon_status status) {
  x->locked_out |= status != PAIMON_OK && (sqlite3_errcode(x->replica->db) & 0xFF) == SQLITE_BUSY;
  return status;
}

/* Commits if `status` is a success and that works, and otherwise undoes everything. */
static paimon_status finish(sync_transaction *x, paimon_status status, paimon_error *err) {
  sqlite3 *db = x->replica->db;
  paimon_error later;
  sqlite3_stmt *spare;
  const paimon_status prepared =
      prepare_guard(&spare, x->replica, status == PAIMON_OK ? err : &later);
  status = status != PAIMON_OK ? status : prepared;
  if (prepared != PAIMON_OK && sqlite3_stmt_busy(x->guard)) {
    sqlite3_step(x->guard);
  }
  const int ended = sqlite3_finalize(x->guard);
  status = status != PAIMON_OK ? status : host_status(db, ended, err);
  status = status != PAIMON_OK ? status : note_lock(x, host_run(db, err, "RELEASE paimon_sync"));
  if (status != PAIMON_OK && !sqlite3_get_autocommit(db) &&
      host_run(db, &later,
               x->outermost ? "ROLLBACK" : "ROLLBACK TO paimon_sync; RELEASE paimon_sync") ==
          PAIMON_INTERRUPTED) {
    sqlite3_step(spare);
  }
  sqlite3_finalize(spare);
  return status;
}

/* Another connection may have synced a later version since we opened ours, or while we waited for
 * the lock. To go back would undo its changes, only for the next sync to repeat them. The latest
 * version is right after that, and after a rollback too. */
static paimon_status catch_up(sync_transaction *x, replica *r, sqlite3_value **argv,
                              paimon_error *err) {
  connection *c = r->connection;
  table *t;
  TRY(table_find(&t, c, (const char *)sqlite3_value_text(argv[0]), err));
  TRY(paimon_table_open(&x->newer, c->context, t->args.location, t->args.options,
                        t->args.option_count, err));
  replica later = {0};
  const paimon_status status =
      replica_init(&later, t, x->newer, (const char *)sqlite3_value_text(argv[1]), err);
  replica_release(status == PAIMON_OK ? r : &later);
  TRY(status);
  *r = later;
  return replica_inspect(r, err);
}

static paimon_status change(int64_t *changed, sync_transaction *x, replica *r, sqlite3_value **argv,
                            paimon_error *err) {
  TRY(note_lock(x, host_status(r->db, sqlite3_step(x->guard), err)));
  TRY(replica_inspect(r, err));
  if (r->is_ours && (r->stored.snapshot_id > r->bookmark.snapshot_id ||
                     r->stored.schema_id > r->bookmark.schema_id)) {
    TRY(catch_up(x, r, argv, err));
  }
  TRY(replica_prepare(r, x->guard, err));
  return replica_apply(changed, r, err);
}

static paimon_status sync_named(int64_t *changed, sync_transaction *x, replica *r, connection *c,
                                sqlite3_value **argv, paimon_error *err) {
  table *t;
  pin *pinned;
  TRY(table_find(&t, c, (const char *)sqlite3_value_text(argv[0]), err));
  TRY(pin_get_committed(&pinned, t, NULL, err));
  TRY(replica_init(r, t, pinned->opened, (const char *)sqlite3_value_text(argv[1]), err));
  TRY(note_lock(x, replica_inspect(r, err)));
  if (replica_is_current(r)) {
    return PAIMON_OK;
  }
  /* A trigger on the replica may write to the source, and so retire the pin. */
  paimon_read_builder *holder;
  TRY(paimon_read_builder_new(&holder, r->source, err));
  x->outermost = sqlite3_get_autocommit(c->db);
  paimon_status status = note_lock(x, replica_create_state(r, err));
  status = status != PAIMON_OK ? status : prepare_guard(&x->guard, r, err);
  status = status != PAIMON_OK ? status : host_run(c->db, err, "SAVEPOINT paimon_sync");
  if (status == PAIMON_OK) {
    status = finish(x, change(changed, x, r, argv, err), err);
  } else {
    sqlite3_finalize(x->guard);
  }
  paimon_read_builder_free(holder);
  return status;
}

void sync_function(sqlite3_context *context, int argc, sqlite3_value **argv) {
  if (refuse_nul(context, argc, argv)) {
    return;
  }
  connection *c = sqlite3_user_data(context);
  const sqlite3_int64 last_rowid = sqlite3_last_insert_rowid(c->db);
  paimon_error err;
  replica r = {0};
  sync_transaction x = {.replica = &r};
  int64_t changed = 0;
  pins_enter(c);
  const paimon_status status = sync_named(&changed, &x, &r, c, argv, &err);
  replica_release(&r);
  paimon_table_free(x.newer);
  pins_leave(c);
  sqlite3_set_last_insert_rowid(c->db, last_rowid);
  sqlite3_result_int64(context, changed);
  report_to_function(context, status, &err);
  if (x.locked_out) {
    sqlite3_result_error_code(context, SQLITE_BUSY);
  }
}

static paimon_status consume(connection *c, sqlite3_value **argv, paimon_error *err) {
  const char *consumer = (const char *)sqlite3_value_text(argv[1]);
  if (consumer == NULL || sqlite3_value_numeric_type(argv[2]) != SQLITE_INTEGER) {
    return fail(err, PAIMON_INVALID,
                "paimon_consume takes a table, a consumer's name, and a snapshot id");
  }
  table *t;
  TRY(table_find(&t, c, (const char *)sqlite3_value_text(argv[0]), err));
  if (t->args.readonly) {
    return fail(err, PAIMON_INVALID,
                "cannot record a consumer of '%s': it was opened with readonly=true", t->name);
  }
  return paimon_table_consume(t->declared, consumer, sqlite3_value_int64(argv[2]), err);
}

void consume_function(sqlite3_context *context, int argc, sqlite3_value **argv) {
  if (refuse_nul(context, argc, argv)) {
    return;
  }
  paimon_error err;
  const paimon_status status = consume(sqlite3_user_data(context), argv, &err);
  sqlite3_result_int64(context, sqlite3_value_int64(argv[2]));
  report_to_function(context, status, &err);
}

/* paimon_ship, which moves the rows of an ordinary table to a Paimon table exactly once.
 *
 * SQLite and Paimon cannot commit together, so a batch takes two transactions, called steps here.
 *
 * 1. The first records the batch as pending: a digest of each row, and a random commit identifier.
 * 2. The second inserts those rows under that identifier, deletes them, and clears the record.
 *    Paimon commits before SQLite does, so a crash in between leaves the batch pending.
 *
 * Each step holds SQLite's write lock and starts from the stored state, so any process can take the
 * next one. If the batch's commit exists, the second step only deletes. Three rules make that safe:
 *
 * - An identifier is committed with all of its batch's rows or not at all.
 * - Identifiers are random, so copies of a database share one only if they share its batch.
 * - Only a commit with exactly that identifier counts, never a later one.
 *
 * A commit is known by its identifier and a writer's name, the commit user. When we expire
 * snapshots, we keep a record of each user's highest identifier. To keep those records few, a table
 * keeps its user from batch to batch, with identifiers that rise by random amounts, until it finds
 * that a copy of the database has committed as that user. */
#include "ext/functions/functions.h"
#include "ext/sync/ship_state.h"
#include "ext/sync/ship_upgrade.h"
#include "ext/transaction/writer.h"
#include "paimonlite/paimon_stream.h"
#include "paimonlite/sys/bookmark.h"
#include "paimonlite/sys/os.h"

enum {
  MOST_BATCH_ROWS = 1 << 20,
  MOST_RETRIES = 20,
  STEP_BITS = 40, /* Identifiers rise by a random number of this many bits. */
};

typedef struct shipment {
  connection *connection;
  sqlite3_value *target_name;
  outbox outbox;
  sqlite3_stmt *lock; /* A write that changes nothing, run to take the write lock. */
  int64_t wanted;     /* The rows that the table had at the start; -1 until they are counted. */
  int64_t shipped;
  /* The commit user and identifier of the last batch that this call has chosen. */
  char chosen_user[SHIP_USER_SIZE];
  int64_t chosen_identifier;
  bool locked_out; /* The failure was SQLITE_BUSY. */
} shipment;

/* The state of one step, which is one transaction. */
typedef struct step {
  ship_state state;
  writer *writer;
  int64_t deleted;
  bool is_last;
  paimon_error refusal; /* Why the batch was given up; its status is PAIMON_OK if it was not. */
} step;

/* ---- Choosing a batch ---- */

/* Whether a copy of this database has committed under our user name since our last batch. */
static paimon_status is_user_taken(bool *out, const step *x, paimon_error *err) {
  const paimon_status status = paimon_table_was_committed(out, x->writer->base, x->state.user,
                                                          x->state.last_identifier + 1, err);
  *out = status == PAIMON_OK && *out;
  return status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
}

static paimon_status choose_identity(step *x, const outbox *o, paimon_error *err) {
  /* Not sqlite3_randomness, which repeats itself in the children of a fork. */
  unsigned long long random[3];
  TRY(paimon_os_random_bytes(random, sizeof random, err));
  ship_state *state = &x->state;
  /* An in-memory database cannot outlive a crash, so it needs no record of its commits. Each batch
   * gets a new user and PAIMON_BATCH_IDENTIFIER, an identifier that expiry keeps no record of. */
  const bool lasts = outbox_is_in_file(o);
  bool needs_user = !lasts || state->user[0] == 0 ||
                    state->last_identifier >= PAIMON_BATCH_IDENTIFIER - (2LL << STEP_BITS);
  if (!needs_user) {
    TRY(is_user_taken(&needs_user, x, err));
  }
  if (needs_user) {
    sqlite3_snprintf(sizeof state->user, state->user, "ship-%016llx%016llx", random[0], random[1]);
    state->last_identifier = 0;
  }
  state->identifier = lasts ? state->last_identifier + 1 + (int64_t)(random[2] >> (64 - STEP_BITS))
                            : PAIMON_BATCH_IDENTIFIER;
  return PAIMON_OK;
}

static paimon_status choose_batch(shipment *s, step *x, paimon_error *err) {
  const outbox *o = &s->outbox;
  ship_state *state = &x->state;
  /* Limit the batch so that its digests fit into its one row of paimon_ship_state. */
  int64_t most = sqlite3_limit(o->db, SQLITE_LIMIT_LENGTH, -1) / 2 / (int)sizeof(row_digest) + 1;
  most = MIN(most, MIN(MOST_BATCH_ROWS, s->wanted - s->shipped));
  TRY(ship_batch_choose(&state->batch, o, (size_t)most, err));
  x->is_last = state->batch.count == 0;
  if (x->is_last) {
    return PAIMON_OK;
  }
  TRY(outbox_check_references(o, err));
  TRY(choose_identity(x, o, err));
  paimon_bookmark now;
  TRY(paimon_table_bookmark(&now, x->writer->base, err));
  state->origin = now.origin;
  state->snapshot_id = now.snapshot_id;
  ALLOCATED(state->directory = sqlite3_mprintf("%s", x->writer->directory));
  memcpy(s->chosen_user, state->user, sizeof s->chosen_user);
  s->chosen_identifier = state->identifier;
  return ship_state_save(state, o, err);
}

/* ---- Finishing a pending batch ---- */

static paimon_status refuse_pending(const outbox *o, const step *x, const char *reason,
                                    paimon_error *err) {
  char *forget =
      sqlite3_mprintf("DELETE FROM \"%w\".paimon_ship_state WHERE name = %Q", o->schema, o->name);
  ALLOCATED(forget);
  describe_failure(
      err, PAIMON_INVALID,
      "cannot tell whether an interrupted call has shipped the first %zu rows of '%s' "
      "to '%s': %s; delete from '%s' the rows that have arrived, run %s, and ship again",
      x->state.batch.count, o->name, x->state.directory, reason, o->name, forget);
  sqlite3_free(forget);
  return PAIMON_INVALID;
}

/* Finds out whether the pending batch has been committed. If another process commits it after this
 * check, our own commit fails with a conflict. */
static paimon_status is_committed(bool *out, const shipment *s, const step *x, paimon_error *err) {
  const ship_state *state = &x->state;
  if (strcmp(state->directory, x->writer->directory) != 0) {
    paimon_bookmark now;
    TRY(paimon_table_bookmark(&now, x->writer->base, err));
    if (now.origin != state->origin) {
      return refuse_pending(&s->outbox, x, "this call names another table", err);
    }
  }
  const paimon_status status = paimon_table_has_commit(out, x->writer->base, state->user,
                                                       state->identifier, state->snapshot_id, err);
  if (status != PAIMON_NOT_FOUND) {
    return status;
  }
  /* The snapshots that would show the commit have expired; busy writers can cause that even between
   * our two steps. If this call chose the batch, we take it as not yet committed. */
  *out = false;
  const bool is_ours =
      strcmp(s->chosen_user, state->user) == 0 && s->chosen_identifier == state->identifier;
  return is_ours ? PAIMON_OK
                 : refuse_pending(&s->outbox, x, "the snapshots of that time have expired", err);
}

static paimon_status delete_batch(step *x, const outbox *o, paimon_error *err) {
  size_t deleted;
  int64_t before;
  int64_t after;
  TRY(outbox_check_references(o, err));
  TRY(outbox_count(&before, o, err));
  TRY(ship_batch_apply(&deleted, &x->state.batch, o, outbox_delete_row, err));
  TRY(outbox_count(&after, o, err));
  if (after < before - (int64_t)deleted) {
    return fail(err, PAIMON_EXISTS,
                "a trigger deletes other rows of '%s' when one is deleted, so they could be lost",
                o->name);
  }
  /* Check deferred foreign keys now. If COMMIT found a violation, the batch would stay pending. */
  int violated = 0;
  sqlite3_db_status(o->db, SQLITE_DBSTATUS_DEFERRED_FKS, &violated, &(int){0}, 0);
  if (violated != 0) {
    return fail(err, PAIMON_EXISTS, "cannot ship the rows of '%s': FOREIGN KEY constraint failed",
                o->name);
  }
  x->deleted = (int64_t)deleted;
  return PAIMON_OK;
}

/* Fails with PAIMON_CONFLICT if the batch can no longer be committed as it was recorded. */
static paimon_status move_batch(step *x, const outbox *o, paimon_error *err) {
  const ship_state *state = &x->state;
  bool is_taken = false;
  if (state->identifier != PAIMON_BATCH_IDENTIFIER) {
    TRY(is_user_taken(&is_taken, x, err));
  }
  /* Recovery looks for the commit only after `state->snapshot_id`. If the Paimon table has been
   * rolled back to before that, our commit could get an id that recovery would not search. */
  if (is_taken || paimon_table_snapshot_id(x->writer->base) < state->snapshot_id) {
    return fail(err, PAIMON_CONFLICT, "%s was changed while rows were shipped to it", o->target);
  }
  size_t inserted;
  TRY(ship_batch_apply(&inserted, &state->batch, o, outbox_insert_row, err));
  if (inserted < state->batch.count) {
    return fail(err, PAIMON_CONFLICT, "rows of '%s' were changed while they were shipped", o->name);
  }
  TRY(delete_batch(x, o, err));
  if ((size_t)x->deleted < inserted) {
    return fail(err, PAIMON_EXISTS,
                "a trigger changes other rows of '%s' when one is deleted, so they would be "
                "shipped again",
                o->name);
  }
  char *user = sqlite3_mprintf("%s", state->user);
  ALLOCATED(user);
  x->writer->identity = (identity){.user = user, .identifier = state->identifier};
  return PAIMON_OK;
}

static paimon_status finish_batch(const shipment *s, step *x, paimon_error *err) {
  const outbox *o = &s->outbox;
  bool committed;
  TRY(is_committed(&committed, s, x, err));
  if (committed) {
    TRY(delete_batch(x, o, err));
  } else {
    TRY(host_run(o->db, err, "SAVEPOINT batch"));
    const paimon_status status = move_batch(x, o, err);
    /* Give up a batch that cannot succeed now, while we know that it is not committed. If it stayed
     * pending, the snapshots that prove this might expire before the user mends the row. */
    if ((status == PAIMON_CONFLICT || status == PAIMON_EXISTS) && !sqlite3_get_autocommit(o->db)) {
      x->refusal = *err;
      TRY(host_run(o->db, err, "ROLLBACK TO batch"));
    } else {
      TRY(status);
    }
  }
  if (x->refusal.status == PAIMON_OK) {
    x->state.last_identifier = x->state.identifier;
  }
  ship_state_drop_batch(&x->state);
  return ship_state_save(&x->state, o, err);
}

/* ---- Taking steps ---- */

static paimon_status work(shipment *s, step *x, paimon_error *err) {
  outbox *o = &s->outbox;
  sqlite3_step(s->lock);
  TRY(host_status(o->db, sqlite3_reset(s->lock), err));
  if (s->wanted < 0) {
    TRY(outbox_count(&s->wanted, o, err));
  }
  int64_t script_id;
  TRY(ship_state_load(&x->state, o, err));
  TRY(ship_upgrade_find(&script_id, o, err));
  if (x->state.batch.count == 0 && script_id < 0 && s->shipped >= s->wanted) {
    x->is_last = true;
    return PAIMON_OK;
  }
  bool keeps_first;
  paimon_error cause;
  TRY(writer_named(&x->writer, s->connection, "paimon_ship", s->target_name, err));
  const paimon_status status =
      paimon_write_check_keeps_rows(&keeps_first, x->writer->write, &cause);
  if (status != PAIMON_OK) {
    return fail(err, status, "cannot ship to %s: %s", o->target, cause.message);
  }
  TRY(outbox_prepare(o, keeps_first, err));
  if (x->state.batch.count > 0) {
    TRY(finish_batch(s, x, err));
    x->is_last = script_id < 0 && s->shipped + x->deleted >= s->wanted;
    return PAIMON_OK;
  }
  return script_id >= 0 ? ship_upgrade_finish(&x->deleted, o, x->writer->base, script_id, err)
                        : choose_batch(s, x, err);
}

/* Whether the latest statement has failed for want of a lock. */
static bool is_locked_out(sqlite3 *db) {
  return (sqlite3_errcode(db) & 0xFF) == SQLITE_BUSY;
}

static paimon_status take_step(shipment *s, step *x, paimon_error *err) {
  sqlite3 *db = s->connection->db;
  paimon_status status;
  STEP(host_run(db, err, "BEGIN"));
  STEP(work(s, x, err));
  STEP(host_run(db, err, "COMMIT"));

done:
  if (status != PAIMON_OK && sqlite3_extended_errcode(db) == SQLITE_BUSY_SNAPSHOT) {
    status = err->status = PAIMON_CONFLICT;
  }
  s->locked_out = status == PAIMON_INVALID && is_locked_out(db);
  ship_state_drop_batch(&x->state);
  /* After an interrupt SQLite runs no statement, ROLLBACK included, until the one that called us
   * has ended. But it rolls back when a write is interrupted, so we step `lock` to cause that. */
  if (!sqlite3_get_autocommit(db) && sqlite3_exec(db, "ROLLBACK", NULL, NULL, NULL) != SQLITE_OK) {
    sqlite3_step(s->lock);
    sqlite3_reset(s->lock);
  }
  return status;
}

static paimon_status set_up(shipment *s, const char *local, paimon_error *err) {
  sqlite3 *db = s->connection->db;
  if (!sqlite3_get_autocommit(db) || sqlite3_txn_state(db, NULL) == SQLITE_TXN_WRITE) {
    return fail(err, PAIMON_INVALID,
                "paimon_ship commits by itself, so it does not work in a transaction or in a "
                "statement that writes");
  }
  outbox *o = &s->outbox;
  TRY(outbox_open(o, s->connection, local, (const char *)sqlite3_value_text(s->target_name), err));
  TRY(ship_state_create_table(o, err));
  return host_prepare(&s->lock, db, err, "DELETE FROM \"%w\".paimon_ship_state WHERE 0", o->schema);
}

static paimon_status take_steps(shipment *s, paimon_error *err) {
  for (int retries = 0;;) {
    step x = {0};
    paimon_status status = take_step(s, &x, err);
    if (status == PAIMON_OK && x.refusal.status != PAIMON_OK) {
      *err = x.refusal;
      status = err->status;
    }
    if (status == PAIMON_CONFLICT && retries++ < MOST_RETRIES) {
      continue;
    }
    TRY(status);
    s->shipped += x.deleted;
    if (x.is_last) {
      return PAIMON_OK;
    }
  }
}

paimon_status ship_function(sql_call *call, paimon_error *err) {
  shipment s = {.connection = call->connection, .target_name = call->arguments[1], .wanted = -1};
  const sqlite3_int64 last_rowid = sqlite3_last_insert_rowid(s.connection->db);
  paimon_status status = set_up(&s, call_text(call, 0), err);
  s.locked_out = status != PAIMON_OK && is_locked_out(s.connection->db);
  if (status == PAIMON_OK) {
    status = take_steps(&s, err);
  }
  sqlite3_finalize(s.lock);
  outbox_release(&s.outbox);
  sqlite3_set_last_insert_rowid(s.connection->db, last_rowid);
  sqlite3_result_int64(call->context, s.shipped);
  call->locked_out = s.locked_out;
  return status;
}

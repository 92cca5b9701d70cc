#include "ext/sync/ship_state.h"

enum { STATE_VERSION = 1 };

enum { VERSION, USER, LAST_IDENTIFIER, IDENTIFIER, DIRECTORY, ORIGIN, SNAPSHOT_ID, DIGESTS };

paimon_status ship_state_create_table(const outbox *o, paimon_error *err) {
  return host_run(o->db, err,
                  "CREATE TABLE IF NOT EXISTS \"%w\".paimon_ship_state(name TEXT COLLATE NOCASE "
                  "PRIMARY KEY, version INTEGER, commit_user TEXT, last_identifier INTEGER, "
                  "identifier INTEGER, directory TEXT, origin INTEGER, snapshot_id INTEGER, "
                  "digests BLOB)",
                  o->schema);
}

static paimon_status read_row(ship_state *out, const outbox *o, sqlite3_stmt *row,
                              paimon_error *err) {
  const int64_t version = sqlite3_column_int64(row, VERSION);
  if (version > STATE_VERSION) {
    return fail(err, PAIMON_UNSUPPORTED,
                "the state of '%s' has version %lld; this paimon_ship knows version %d", o->name,
                (long long)version, STATE_VERSION);
  }
  out->last_identifier = sqlite3_column_int64(row, LAST_IDENTIFIER);
  out->identifier = sqlite3_column_int64(row, IDENTIFIER);
  out->origin = sqlite3_column_int64(row, ORIGIN);
  out->snapshot_id = sqlite3_column_int64(row, SNAPSHOT_ID);
  const size_t size = (size_t)sqlite3_column_bytes(row, DIGESTS);
  if (sqlite3_column_type(row, USER) != SQLITE_TEXT || size % sizeof(row_digest) != 0 ||
      out->last_identifier < 0 ||
      (size > 0 && (sqlite3_column_type(row, DIRECTORY) != SQLITE_TEXT ||
                    out->identifier <= out->last_identifier))) {
    return fail(err, PAIMON_CORRUPT, "the row of '%s' in paimon_ship_state is damaged", o->name);
  }
  const unsigned char *user = sqlite3_column_text(row, USER);
  ALLOCATED(user);
  sqlite3_snprintf(sizeof out->user, out->user, "%s", user);
  if (size == 0) {
    return PAIMON_OK;
  }
  const unsigned char *directory = sqlite3_column_text(row, DIRECTORY);
  const void *digests = sqlite3_column_blob(row, DIGESTS);
  ALLOCATED(directory);
  ALLOCATED(digests);
  ALLOCATED(out->directory = sqlite3_mprintf("%s", directory));
  ALLOCATED(out->batch.digests = malloc(size));
  memcpy(out->batch.digests, digests, size);
  out->batch.count = size / sizeof(row_digest);
  return PAIMON_OK;
}

paimon_status ship_state_load(ship_state *out, const outbox *o, paimon_error *err) {
  *out = (ship_state){0};
  sqlite3_stmt *row;
  TRY(host_prepare(&row, o->db, err,
                   "SELECT version, commit_user, last_identifier, identifier, directory, origin, "
                   "snapshot_id, digests FROM \"%w\".paimon_ship_state WHERE name = %Q",
                   o->schema, o->name));
  const int code = sqlite3_step(row);
  const paimon_status status =
      code == SQLITE_ROW ? read_row(out, o, row, err) : host_status(o->db, code, err);
  sqlite3_finalize(row);
  if (status != PAIMON_OK) {
    ship_state_drop_batch(out);
  }
  return status;
}

paimon_status ship_state_save(const ship_state *state, const outbox *o, paimon_error *err) {
  if (state->batch.count == 0) {
    return host_run(o->db, err,
                    "REPLACE INTO \"%w\".paimon_ship_state(name, version, commit_user, "
                    "last_identifier) VALUES (%Q, %d, %Q, %lld)",
                    o->schema, o->name, STATE_VERSION, state->user,
                    (long long)state->last_identifier);
  }
  sqlite3_stmt *replace;
  TRY(host_prepare(
      &replace, o->db, err,
      "REPLACE INTO \"%w\".paimon_ship_state VALUES (%Q, %d, %Q, %lld, %lld, %Q, %lld, %lld, ?)",
      o->schema, o->name, STATE_VERSION, state->user, (long long)state->last_identifier,
      (long long)state->identifier, state->directory, (long long)state->origin,
      (long long)state->snapshot_id));
  int code = sqlite3_bind_blob64(replace, 1, state->batch.digests,
                                 state->batch.count * sizeof(row_digest), SQLITE_STATIC);
  if (code == SQLITE_OK) {
    code = sqlite3_step(replace);
  }
  const paimon_status status = host_status(o->db, code, err);
  sqlite3_finalize(replace);
  return status;
}

void ship_state_drop_batch(ship_state *state) {
  free(state->batch.digests);
  sqlite3_free(state->directory);
  state->batch = (ship_batch){0};
  state->directory = NULL;
}

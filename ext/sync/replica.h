/* An ordinary table that paimon_sync keeps equal to a Paimon table: its columns, and its state.
 *
 * Beside it, paimon_sync_state has its bookmark and paimon_sync_columns the field id of each
 * column. An empty partial index marks it as ours, since a table made anew under its name has lost
 * that. */
#pragma once

#include "ext/table/table.h"
#include "paimonlite/paimon_stream.h"
#include "paimonlite/sys/bookmark.h"

typedef struct replica_column {
  size_t position; /* In the source. */
  int32_t id;
  char *name; /* Owned in `declared`, and borrowed from there in `columns`. */
  form shown;
  char type[32]; /* As it is declared, with any collation. */
} replica_column;

/* Zero-initialised is empty. */
typedef struct replica {
  connection *connection;
  sqlite3 *db;
  char *schema;
  char *name;
  const paimon_table *source;
  paimon_bookmark bookmark; /* Of `source`. */
  int32_t shard;
  int32_t shard_count;
  replica_column *declared; /* In the order of the virtual table. */
  replica_column *columns;  /* The same, with the key first. */
  size_t count;
  size_t key_count; /* 0 if rows are told apart by all their values. */
  char *shape;      /* Changes with the columns and the key. */

  /* What replica_inspect found. */
  bool exists;
  bool is_empty;
  bool is_ours;
  bool same_shape;
  bool must_compare; /* Its rows may be other than those of `stored`. */
  paimon_bookmark stored;
} replica;

/* Works out what the table `local` must be, to hold `source`, a version of `t`. It runs no SQL, and
 * keeps nothing of `t`. The caller releases `r` even on failure. */
paimon_status replica_init(replica *r, const table *t, const paimon_table *source,
                           const char *local, paimon_error *err);
void replica_release(replica *r);

/* Only reads. Refuses a table that is not ours to change. */
paimon_status replica_inspect(replica *r, paimon_error *err);
bool replica_is_current(const replica *r);

paimon_status replica_create_state(const replica *r, paimon_error *err);
/* Creates or alters the table, and records the source's bookmark; the rows are left to change.
 * `guard` is a statement that the caller keeps open at its first row. It is closed for as long as
 * the table is being made anew, which SQLite allows only while no other statement runs. */
paimon_status replica_prepare(replica *r, sqlite3_stmt *guard, paimon_error *err);

/* Brings the rows up to date, and counts those that it inserts, updates or deletes. */
paimon_status replica_apply(int64_t *changed, const replica *r, paimon_error *err);

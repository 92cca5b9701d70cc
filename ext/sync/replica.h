/* A replica, or copy, is an ordinary SQLite table that paimon_sync keeps equal to a Paimon table,
 * its source. In the copy's schema, paimon_sync_state records which version of the source was last
 * copied (a paimon_bookmark), and paimon_sync_columns each column's Paimon field id.
 *
 * An empty partial index, the marker, shows that a table is ours. If the user drops the table and
 * creates another with its name, that one lacks the marker. */
#pragma once

#include "ext/table/table.h"
#include "paimonlite/paimon_stream.h"
#include "paimonlite/sys/bookmark.h"

typedef struct replica_column {
  size_t position; /* The column's position in the source. */
  int32_t id;
  char *name; /* Owned in `declared`, and borrowed from there in `columns`. */
  form shown;
  char type[32]; /* The declared type, with any collation. */
} replica_column;

/* Zero-initialised is empty. */
typedef struct replica {
  connection *connection;
  sqlite3 *db;
  char *schema;
  char *name;
  const paimon_table *source;
  paimon_bookmark bookmark; /* The version of `source` that is being copied. */
  int32_t shard;
  int32_t shard_count;
  replica_column *declared; /* In the order of the virtual table. */
  replica_column *columns;  /* The same, with the key first. */
  size_t count;
  size_t key_count; /* 0 if rows are told apart by all their values. */
  char *shape;      /* A description of the columns and the key, to detect changes. */

  /* What replica_inspect found. */
  bool exists;
  bool is_empty;
  bool is_ours;
  bool same_shape;
  bool must_compare; /* Its rows may not match the bookmark `stored`, so compare them all. */
  paimon_bookmark stored;
} replica;

/* Works out the columns and the key that the table `local` needs to hold `source`, which is a
 * version of `t`. It runs no SQL, and keeps no pointer into `t`. */
paimon_status replica_init(replica *r, const table *t, const paimon_table *source,
                           const char *local, paimon_error *err);
void replica_release(replica *r);

/* Looks at the existing table without changing it. Fails if it has rows that we did not write. */
paimon_status replica_inspect(replica *r, paimon_error *err);
bool replica_is_current(const replica *r);

paimon_status replica_create_state(const replica *r, paimon_error *err);
/* Creates or alters the table and records the source's bookmark, but does not change rows. `guard`
 * is the open statement that ext/functions/sync_function.c describes. It is reset while the table
 * is rebuilt, since SQLite drops a table only if no other statement is running. */
paimon_status replica_prepare(replica *r, sqlite3_stmt *guard, paimon_error *err);

/* Brings the rows up to date, and counts those that it inserts, updates or deletes. */
paimon_status replica_apply(int64_t *changed, const replica *r, paimon_error *err);

/* SQLite's transaction hooks. SQLite calls them on every virtual table that takes part, but a table
 * that joins late hears only of the innermost savepoint. So we keep one state for the whole
 * connection, and each hook has no further effect when SQLite repeats it for the next table. */
#pragma once

#include "ext/host.h"

struct connection;

/* The first members of each of our virtual tables. */
typedef struct participant {
  sqlite3_vtab base;
  struct connection *connection;
  bool joined; /* It takes part in the open transaction, so SQLite calls its hooks. */
} participant;

typedef struct transaction {
  int participants;
  uint64_t serial; /* Rises with each transaction. */
  int depth;       /* The number of open savepoints, including those around statements. */
  /* While a statement writes after paimon_overwrite, `depth` including its own savepoint; else 0.
   * writer_shows_old_rows uses it. */
  int statement_depth;
  struct writer *writers;
  struct writer *finished; /* Writers that have published, and have yet to compact and expire. */
  struct reading *read_sets;
  uint64_t read_count;        /* Rises with each read that is recorded. */
  struct creation *creations; /* The tables that it has created, the latest first. */
  uint64_t epoch;             /* Rises when a writer is removed, which voids pointers to writers. */
  bool published;
  /* Set if a failure has lost written rows or the record of a read. It makes COMMIT fail. */
  paimon_error fatal_error;
} transaction;

int transaction_begin(sqlite3_vtab *vtab);
int transaction_savepoint(sqlite3_vtab *vtab, int savepoint);
int transaction_release(sqlite3_vtab *vtab, int savepoint);
int transaction_rollback_to(sqlite3_vtab *vtab, int savepoint);
/* Publishes the snapshots. That cannot wait for xCommit, whose errors SQLite ignores. */
int transaction_sync(sqlite3_vtab *vtab);
/* Compacts and expires, now that SQLite has released its locks. */
int transaction_commit(sqlite3_vtab *vtab);
int transaction_rollback(sqlite3_vtab *vtab);

/* Call it for a table that is dropped or disconnected, since SQLite calls no more hooks on it. */
void transaction_leave(participant *p);

static inline bool transaction_is_pending(const transaction *x) {
  return x->writers != NULL || x->creations != NULL;
}

/* SQLite's transaction hooks. They reach every virtual table that takes part, and one that joins
 * late hears of the innermost savepoint alone, so all act on the connection's one state, and a
 * repeated call does nothing. */
#pragma once

#include "ext/host.h"

struct connection;

/* How each of our virtual tables starts. */
typedef struct participant {
  sqlite3_vtab base;
  struct connection *connection;
  bool joined; /* It will hear of savepoints, and of the end. */
} participant;

typedef struct transaction {
  int participants;
  uint64_t serial;     /* Rises with each transaction. */
  int depth;           /* Open savepoints, those of statements included. */
  int statement_depth; /* In an overwrite, `depth` within the running statement; otherwise 0. */
  struct writer *writers;
  struct writer *finished; /* Those that have published, and still owe their upkeep. */
  struct reading *read_sets;
  uint64_t read_count;        /* Rises with each read that is recorded. */
  struct creation *creations; /* The latest first. */
  uint64_t epoch;             /* Rises whenever a writer goes. */
  bool published;
  paimon_error
      fatal_error; /* Why rows or reads were lost track of, after which nothing is published. */
} transaction;

int transaction_begin(sqlite3_vtab *vtab);
int transaction_savepoint(sqlite3_vtab *vtab, int savepoint);
int transaction_release(sqlite3_vtab *vtab, int savepoint);
int transaction_rollback_to(sqlite3_vtab *vtab, int savepoint);
/* Publishes, since SQLite drops the error of xCommit. */
int transaction_sync(sqlite3_vtab *vtab);
/* Compacts and expires, now that SQLite has released its locks. */
int transaction_commit(sqlite3_vtab *vtab);
int transaction_rollback(sqlite3_vtab *vtab);

/* For a table that is dropped or disconnected, and so will hear no more. */
void transaction_leave(participant *p);

static inline bool transaction_is_pending(const transaction *x) {
  return x->writers != NULL || x->creations != NULL;
}

/* What one transaction has written to one table's directory. It belongs to the connection, since
 * several virtual tables may show one directory, and SQLite may reconnect them at any time. */
#pragma once

#include "ext/transaction/pin.h"
#include "paimonlite/paimon_write.h"

/* What paimon_commit_as has said. */
typedef struct identity {
  char *user; /* NULL for a commit of no particular user. */
  int64_t identifier;
  bool was_committed;
  int depth;
} identity;

enum { NOT_YET = -1 };

/* A `depth` counts the savepoints under which something came about: a rollback to any of them
 * undoes it. */
typedef struct writer {
  struct writer *next;
  connection *connection;
  char *directory;          /* As pin_directory gives it. */
  char *options;            /* Those of the virtual table that began it, as in a pin's key. */
  const paimon_table *base; /* Kept alive by `builder`. */
  paimon_write_builder *builder;
  paimon_write *write;
  int depth;
  int marks; /* Mark i stands for savepoint `depth` + i. */
  identity identity;
  int overwrite_depth; /* Of paimon_overwrite, or NOT_YET. */
  int first_row_depth; /* Of the first change to a row, or NOT_YET. */
  uint64_t read_count; /* The transaction's, at the latest change. */

  pin *view; /* The pin of the latest view, or NULL. */
  bool changed_since_view;

  /* Rows on their way to the engine, by position in `base`: `batched` inserts, or else one row. */
  bool may_batch; /* The engine will refuse none of them. */
  size_t batched;
  size_t batched_bytes;
  size_t width;
  paimon_builder **builders;
  const paimon_vector **columns;
  form *forms;
  cell_room room;

  paimon_commit_message *message;
  paimon_commit *commit;
} writer;

/* Finds or begins the writer of `t`'s directory. */
paimon_status writer_get(writer **out, table *t, paimon_error *err);
/* The writer whose changes a read of `pinned` must show, or NULL. */
paimon_status writer_find(writer **out, connection *c, pin *pinned, paimon_error *err);
/* Whether the running statement is the first of an overwrite to write rows. To its end, it reads
 * the old ones, through whichever virtual table. */
bool writer_shows_old_rows(const writer *w);
/* Takes it off the transaction's writers, if it is among them. */
void writer_detach(writer *w);
/* Detaches it, and removes the files that it has not published. */
void writer_free(writer *w);

/* Hands the batched inserts to the engine. A failure dooms the transaction. */
paimon_status writer_flush(writer *w, paimon_error *err);
/* Keeps the first `count` of them. */
void writer_truncate(writer *w, size_t count);

/* Comes before each change. Savepoints cost nothing until then. */
paimon_status writer_touch(writer *w, paimon_error *err);
/* For savepoints from `w->depth` up. */
paimon_status writer_rollback(writer *w, int savepoint, paimon_error *err);
void writer_release(writer *w, int savepoint);

/* Does all that a commit needs but the last step. */
paimon_status writer_stage(writer *w, paimon_error *err);
/* Sets `*published` if it made a snapshot. */
paimon_status writer_publish(bool *published, writer *w, paimon_error *err);
/* After publishing: makes sure that readers see the rows. */
paimon_status writer_reveal_rows(writer *w, paimon_error *err);
/* After that: compacts and expires. A failure goes to SQLite's error log. */
void writer_run_upkeep(writer *w);

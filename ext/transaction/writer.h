/* A writer holds what one transaction has written to one table's directory. It belongs to the
 * connection and not to a virtual table, because several of those may show one directory, and
 * SQLite may reconnect them at any time. */
#pragma once

#include "ext/transaction/pin.h"
#include "paimonlite/paimon_write.h"

/* What paimon_commit_as has set: a commit user and identifier, by which a retry is recognised. */
typedef struct identity {
  char *user; /* NULL if it has not been called. */
  int64_t identifier;
  bool was_committed;
  int depth;
} identity;

enum { NOT_YET = -1 };

/* Each `depth` here is the number of savepoints that were open when something happened. A rollback
 * to any of those savepoints undoes it. */
typedef struct writer {
  struct writer *next;
  connection *connection;
  char *directory;          /* A copy of the result of pin_directory. */
  char *options;            /* The options of the virtual table that started it; see pin_options. */
  const paimon_table *base; /* The table before these writes. `builder` keeps it alive. */
  paimon_write_builder *builder;
  paimon_write *write;
  int depth;
  int marks; /* The engine's savepoints in `write`. Number i is SQLite's savepoint `depth` + i. */
  identity identity;
  int overwrite_depth; /* The depth when paimon_overwrite was called, or NOT_YET. */
  int first_row_depth; /* The depth when the first row was changed, or NOT_YET. */
  uint64_t read_count; /* The transaction's `read_count` at the latest change. */

  pin *view; /* The pin that last showed the table with these writes, or NULL. */
  bool changed_since_view;

  /* Rows on their way to the engine, with a builder for each column of `base`. The builders hold
   * either a batch of inserts, whose count is `batched`, or the one row that is being changed. */
  bool may_batch; /* The engine accepts every insert, so they can wait in a batch. */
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

/* Finds or starts the writer for the directory of `t`. */
paimon_status writer_get(writer **out, table *t, paimon_error *err);
/* Finds the writer whose changes a read of `pinned` must show, or gives NULL. */
paimon_status writer_find(writer **out, connection *c, pin *pinned, paimon_error *err);
/* Call it before a scan of `t`. It fails an UPDATE or DELETE if the table has committed rows that
 * readers see only after a compaction, since the statement would miss them. The engine checks this
 * when a row is changed, but a statement that finds no row would never reach that check. */
paimon_status writer_refuse_hidden_rows(table *t, paimon_error *err);
/* Whether the running statement is the first one to write rows since paimon_overwrite. That
 * statement reads the table's old rows until it ends, so that it can copy them. */
bool writer_shows_old_rows(const writer *w);
/* Removes the writer from the transaction's list, if it is there. */
void writer_detach(writer *w);
/* Detaches and frees the writer, and deletes the files that it has not published. */
void writer_free(writer *w);

/* Hands the batched inserts to the engine. After a failure the transaction cannot commit. */
paimon_status writer_flush(writer *w, paimon_error *err);
void writer_truncate(writer *w, size_t count);

/* Call it before each change. It sets an engine savepoint for each of SQLite's that was opened
 * since the last change. Setting them this late makes savepoints free until a row is written. */
paimon_status writer_touch(writer *w, paimon_error *err);
/* Undoes the writes since the savepoint, which must be `w->depth` or higher. */
paimon_status writer_rollback(writer *w, int savepoint, paimon_error *err);
void writer_release(writer *w, int savepoint);

/* The steps of a commit follow, in order. This one writes everything except the snapshot. */
paimon_status writer_stage(writer *w, paimon_error *err);
/* Publishes the snapshot, if there is anything to commit, and then sets `*published`. */
paimon_status writer_publish(bool *published, writer *w, paimon_error *err);
/* Compacts and expires as the table's options ask. A failure goes to SQLite's error log. */
void writer_run_upkeep(writer *w);

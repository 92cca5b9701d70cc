/* The state of paimon_sync as it updates a local table (the copy) from Paimon (the source). */
#pragma once

#include "ext/cursor/scan.h"
#include "ext/functions/progress.h"
#include "ext/sync/diff_table.h"
#include "ext/sync/replica.h"
#include "ext/sync/row_sums.h"

/* The statements that are run on the copy. */
enum { INSERT, SCAN, SCAN_KEYS, DELETE_BY_ROWID, FIND, UPDATE, DELETE_BY_KEY, STATEMENTS };

typedef struct apply_job {
  const replica *replica;
  sqlite3_stmt *statements[STATEMENTS];
  diff_table *diff_table;
  row_sums *sums; /* Rules out rows before they reach the diff table. May be NULL. */
  int64_t changed;
  /* Whether the copy may have rows that the source lacks. */
  bool has_surplus;

  /* The row of the source that is being visited: where it is in its batch, and its values. */
  column_values *values;
  size_t row;
  record source_row;
  size_t key_size; /* The key is this many bytes at the start of `source_row`. */
  int sign;        /* -1 for a record that was removed from the source, otherwise 1. */
  cell_room room;
  bool stops; /* A visitor sets this to end the read of the source early. */

  record copy_row;       /* The row of the copy that is being visited. */
  paimon_builder **keys; /* For each key column, the values that are yet to be looked up. */

  progress_bar bar;
  const char *stage;
  size_t done;
  size_t total; /* Only an estimate if rows are merged or deleted. */
  paimon_error *err;
} apply_job;

typedef paimon_status (*row_visitor)(apply_job *j);

static inline void begin_stage(apply_job *j, const char *stage, int64_t rows) {
  j->stage = stage;
  j->done = 0;
  j->total = rows > 0 ? (size_t)rows : 0;
}

static inline void count_progress(apply_job *j) {
  enum { ROWS_PER_REPORT = 64 };
  if (j->done++ % ROWS_PER_REPORT == 0 && j->replica->connection->progress) {
    progress_show(&j->bar, j->stage, j->done, j->total);
  }
}

/* One read of the source. The caller sets the first four members, and zeroes the rest. */
typedef struct source_read {
  const paimon_table *table; /* The source, or a paimon_table_difference of it. */
  size_t count;              /* How many of the replica's leading columns to read. */
  const paimon_predicate *filter;
  const char *stage; /* For the progress bar; NULL if the read is part of another stage. */
  scan scan;         /* The caller closes it. */
} source_read;

paimon_status source_plan(source_read *read, const apply_job *j);
/* Calls `visit` with each row in `j->source_row`. */
paimon_status source_visit_planned(apply_job *j, source_read *read, row_visitor visit);

/* Plans, visits and closes a read of the source itself. */
paimon_status source_visit(apply_job *j, const char *stage, size_t count,
                           const paimon_predicate *filter, row_visitor visit);

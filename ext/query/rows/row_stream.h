/* The rows of one call of paimon_rows, from the engine or else from SQLite. The stream keeps the
 * rows that it has given while they fit in memory, so that it can start again without a second
 * run. */
#pragma once

#include "ext/cursor/poll.h"
#include "ext/query/bind/bind.h"
#include "paimonlite/sys/budget.h"

typedef struct row_stream {
  connection *connection;
  layout shape;
  bool is_at_end;
  int64_t row_number;

  /* If the engine gives the rows. The current one is `row` of the batch that `columns` point at. */
  bound_select bound;
  paimon_result *result;
  host_poll poll;
  column_values *columns; /* One for each of the engine's outputs. */
  paimon_vector **batches;
  size_t batch_count;
  size_t next_batch;
  size_t row;
  size_t end;
  cell_room room;

  /* If SQLite gives the rows. `cells` point into the statement, or into `kept_rows`. */
  sqlite3_stmt *statement;
  record parameters;
  cell *cells;
  size_t cell_count;
  record kept_rows;
  size_t next_kept; /* The offset of the next row in `kept_rows`. */
  int failure_code; /* SQLite's code if the statement has failed, and otherwise 0. */

  bool has_given_all; /* The engine or the statement has no more rows. */
  bool keeps_rows;    /* Every row so far is in `batches` or `kept_rows`. */
  bool is_repeated;
  size_t kept_bytes;
  size_t most_kept_bytes;
  paimon_reservation reservation;
} row_stream;

/* Runs the SELECT and moves to its first row. `values` are the arguments of paimon_rows.
 * `is_repeated` says that the same rows were wanted before, which makes them worth more memory. The
 * caller closes the stream, even after a failure. */
paimon_status row_stream_open(row_stream *out, connection *c, sqlite3_value *const *values,
                              size_t count, bool is_repeated, paimon_error *err);
/* The same for a statement that is ready to run. The stream takes it, even on failure. */
paimon_status row_stream_of_statement(row_stream *out, connection *c, sqlite3_stmt *statement,
                                      bool is_repeated, paimon_error *err);
/* Moves to the first row again. The stream must have `keeps_rows`. */
paimon_status row_stream_rewind(row_stream *s, paimon_error *err);
paimon_status row_stream_fetch(row_stream *s, paimon_error *err);
/* Gives SQLite one result of the current row. */
void row_stream_give(row_stream *s, sqlite3_context *context, size_t result);
/* For a faster way to do that: the column of the current batch that has the result, if it is one of
 * the engine's integers or reals, and otherwise NULL. The pointer lasts as long as the stream. */
const column_values *row_stream_numbers(const row_stream *s, size_t result);
/* Does what report_to_table does, but keeps the code with which the stream's statement failed, so
 * that an application can still retry after SQLITE_BUSY. `s` may be NULL. */
int row_stream_report(const row_stream *s, sqlite3_vtab *vtab, paimon_status status,
                      const paimon_error *err);
/* Accepts a zeroed stream, and leaves one. */
void row_stream_close(row_stream *s);

/* Moves to the next row if that takes no work. Otherwise call row_stream_fetch. */
static inline bool row_stream_advance(row_stream *s) {
  s->row_number++;
  return ++s->row < s->end;
}

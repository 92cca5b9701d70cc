/* The rows of a join index that does not fit in memory: in a private, temporary SQLite database,
 * which lies where SQLite keeps its own temporary files and vanishes when it is closed. */
#pragma once

#include "ext/cursor/projection.h"

typedef struct join_spill join_spill;

/* Rows will have the columns that `p`, which must outlive it, has now. Free it even on failure. */
paimon_status join_spill_new(join_spill **out, const projection *p, paimon_error *err);
void join_spill_free(join_spill *spill);

/* Adds `count` rows from `start` on, with a hash for each. */
paimon_status join_spill_add(join_spill *spill, const column_values *values, const uint64_t *hashes,
                             size_t start, size_t count, paimon_error *err);
paimon_status join_spill_finish(join_spill *spill, connection *c, paimon_error *err);

/* Zero-initialised is closed. It serves one spill. */
typedef struct spill_cursor {
  sqlite3_stmt *select;
  size_t row;  /* The current row's number among all that were added. */
  cell *cells; /* Its values, in the order of the projection. */
} spill_cursor;

/* Moves to before the rows with this hash, or all rows if it is NULL. */
paimon_status spill_cursor_seek(spill_cursor *cursor, join_spill *spill, const uint64_t *hash,
                                paimon_error *err);
paimon_status spill_cursor_next(bool *found, spill_cursor *cursor, const join_spill *spill,
                                paimon_error *err);
void spill_cursor_close(spill_cursor *cursor);

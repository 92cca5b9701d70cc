/* Stores the rows of a join index that does not fit in memory, in a temporary database. */
#pragma once

#include "ext/cursor/projection.h"

typedef struct join_spill join_spill;

/* The rows will have the columns that `p` has now; `p` must outlive the result. With
 * `finds_every_loss`, each decimal records whether a double would round it (see cell_room). */
paimon_status join_spill_new(join_spill **out, const projection *p, bool finds_every_loss,
                             paimon_error *err);
void join_spill_free(join_spill *spill);

/* Adds one row of a batch. `values` has an item for each declared column. */
paimon_status join_spill_add(join_spill *spill, const column_values *values, size_t row,
                             uint64_t hash, paimon_error *err);
/* Indexes the rows by their hashes. Call it once, after the last row. */
paimon_status join_spill_finish(join_spill *spill, connection *c, paimon_error *err);

/* Reads rows back, always from the same join_spill. Zero-initialised is closed. */
typedef struct spill_cursor {
  sqlite3_stmt *select;
  size_t row;  /* The current row's number among all that were added. */
  cell *cells; /* Its values, in the order of the projection. */
} spill_cursor;

/* Prepares to read the rows that have this hash, or all rows if `hash` is NULL. */
paimon_status spill_cursor_seek(spill_cursor *cursor, join_spill *spill, const uint64_t *hash,
                                paimon_error *err);
paimon_status spill_cursor_next(bool *found, spill_cursor *cursor, const join_spill *spill,
                                paimon_error *err);
void spill_cursor_close(spill_cursor *cursor);

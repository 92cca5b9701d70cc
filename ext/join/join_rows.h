/* Stores the rows of a join index that fits in memory. Each column is one array, so a cursor points
 * at the arrays once and then moves by row number. Integers take as few bytes as they need. */
#pragma once

#include "ext/cursor/projection.h"

typedef struct join_rows join_rows;

/* The rows will have the columns that `p` has now. `p` must outlive the result. */
paimon_status join_rows_new(join_rows **out, const projection *p, paimon_error *err);
void join_rows_free(join_rows *rows);

/* Copies a batch; `values` has an item for each declared column. Clears `*fits` if the rows would
 * then take more than `most` bytes. Earlier rows can then still be read, but none added. */
paimon_status join_rows_add(bool *fits, join_rows *rows, const column_values *values, size_t count,
                            int64_t most, paimon_error *err);
size_t join_rows_count(const join_rows *rows);
int64_t join_rows_size(const join_rows *rows);

/* Points `values` at the rows; this is valid until more are added. Nested values are JSON text. */
void join_rows_bind(column_values *values, const join_rows *rows);
void join_rows_prefetch(const join_rows *rows, size_t row);

/* Widens `count` values from `start` on to 64 bits. The view's layout must be INT8 to INT64. */
void view_integers(int64_t *out, const paimon_view *view, size_t start, size_t count);

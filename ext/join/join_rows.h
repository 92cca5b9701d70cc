/* The rows of a join index that fits in memory. Each column is one array, so a row is a number and
 * a cursor binds the columns once. Integers take as few bytes as their values need. */
#pragma once

#include "ext/cursor/projection.h"

typedef struct join_rows join_rows;

/* Rows will have the columns that `p`, which must outlive them, has now. */
paimon_status join_rows_new(join_rows **out, const projection *p, paimon_error *err);
void join_rows_free(join_rows *rows);

/* Copies a batch, which `values` has by declared column. If the rows would then take more than
 * `most` bytes, `*fits` is false; the earlier rows can still be read, but no more be added. */
paimon_status join_rows_add(bool *fits, join_rows *rows, const column_values *values, size_t count,
                            int64_t most, paimon_error *err);
size_t join_rows_count(const join_rows *rows);
int64_t join_rows_size(const join_rows *rows);

/* Points `values` at the rows, until more are added. Nested columns have become their text. */
void join_rows_bind(column_values *values, const join_rows *rows);
/* Has the processor fetch a row that will soon be read. */
void join_rows_prefetch(const join_rows *rows, size_t row);

/* Widens `count` values from `start` on, of a layout up to INT64. */
void view_integers(int64_t *out, const paimon_view *view, size_t start, size_t count);

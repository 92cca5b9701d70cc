/* A hash index on the rows that a paimon_query table has kept. As the inner table of a join, the
 * table then gives each outer row only the rows that may match it. SQLite tests those again. */
#pragma once

#include "ext/query/rows/row_stream.h"
#include "ext/query/view/filters.h"

typedef struct row_index row_index;

/* Reads the stream to its end, and indexes its rows by the columns of `keys`. The stream must come
 * from a statement, and have `keeps_rows`. `*out` is NULL if the rows or the index do not fit in
 * memory. */
paimon_status row_index_new(row_index **out, row_stream *stream, const equalities *keys,
                            paimon_error *err);
/* Accepts NULL. */
void row_index_free(row_index *index);

/* Moves the stream to the first row that may have the values in xFilter's arguments. */
paimon_status row_index_find(row_index *index, row_stream *stream, sqlite3_value **values,
                             paimon_error *err);
/* Moves the stream to the next such row, or to its end. */
paimon_status row_index_next(row_index *index, row_stream *stream, paimon_error *err);

/* Fast paths for xColumn. They hand the most common values to SQLite without making a `cell`, and
 * without copying repeated text. The results are the same as from cell_read and cell_result. */
#pragma once

#include "ext/cursor/projection.h"

/* One cursor's state for the fast paths. Start with zeros, and set `pool`. */
typedef struct fast_values {
  text_pool *pool;
  const char **entries; /* The memory behind each column's `entries`. */
  size_t column_count;
  bool avoids_decimals; /* Decimals take the slow path, where they are checked for rounding. */
} fast_values;

/* Chooses each column's fast path. `values` has an item for each declared column; call this
 * whenever the items point at a new batch. Paths that take work to prepare are chosen only if
 * `scanning` is set, since a scan reads every row and a join probe only a few. */
void fast_values_choose(fast_values *s, column_values *values, const projection *p, bool scanning);
void fast_values_release(fast_values *s);

/* The part of fast_value_result that is for FAST_STRING. */
bool fast_string_result(sqlite3_context *context, const paimon_view *view, size_t row);

/* Gives SQLite the value, or returns false if it has to take the slow path. */
static inline bool fast_value_result(sqlite3_context *context, const fast_values *s,
                                     const column_values *column, size_t row) {
  const paimon_view *view = &column->view;
  if (column->path == FAST_NONE || view_is_null(view, row)) {
    return false;
  }
  if (column->path == FAST_INT64) {
    /* Prefetch by hand: the CPU's own prefetching cannot follow hundreds of columns at once. */
    __builtin_prefetch((const int64_t *)view->values + row + 8);
    sqlite3_result_int64(context, ((const int64_t *)view->values)[row]);
  } else if (column->path == FAST_INT32) {
    sqlite3_result_int64(context, ((const int32_t *)view->values)[row]);
  } else if (column->path == FAST_DECIMAL) {
    __builtin_prefetch((const int64_t *)view->values + row + 16);
    const int64_t stored = ((const int64_t *)view->values)[row];
    if (stored >= DISTINCT_AS_DOUBLES || stored <= -DISTINCT_AS_DOUBLES) {
      return false;
    }
    sqlite3_result_double(context, (double)stored / column->unit);
  } else if (column->path == FAST_STRING) {
    return fast_string_result(context, view, row);
  } else {
    const char *text =
        column->path == FAST_DATE
            ? text_pool_date(s->pool, column->type, ((const int32_t *)view->values)[row])
            : column->entries[view->indexes[row]];
    if (text == NULL) {
      return false;
    }
    sqlite3_result_text(context, text, -1, SQLITE_STATIC);
  }
  return true;
}

/* Handing the commonest values to SQLite with no cell in between, and without copying text that
 * recurs. The results are those of cell_read and cell_result. */
#pragma once

#include "ext/cursor/projection.h"
#include "paimonlite/sys/rows.h"

/* What one cursor needs for its shortcuts. Zero-initialised is ready, once `pool` is set. */
typedef struct fast_values {
  text_pool *pool;
  const char **entries; /* Room for each column's `entries`. */
  size_t column_count;
  bool avoids_decimals; /* Each one then goes by way of a cell. */
} fast_values;

/* Call it whenever `values`, which are by declared column, have been pointed at other rows. Those
 * that cost some work to prepare are chosen only if `scanning`, which reads every row. */
void fast_values_choose(fast_values *s, column_values *values, const projection *p, bool scanning);
void fast_values_release(fast_values *s);

/* False if the value has to go by way of a cell. */
static inline bool fast_value_result(sqlite3_context *context, const fast_values *s,
                                     const column_values *column, size_t row) {
  const paimon_view *view = &column->view;
  if (column->path == FAST_NONE || view_is_null(view, row)) {
    return false;
  }
  if (column->path == FAST_INT64) {
    /* The processor's own prefetching cannot follow hundreds of columns. */
    __builtin_prefetch((const int64_t *)view->values + row + 8);
    sqlite3_result_int64(context, ((const int64_t *)view->values)[row]);
  } else if (column->path == FAST_INT32) {
    sqlite3_result_int64(context, ((const int32_t *)view->values)[row]);
  } else if (column->path == FAST_DECIMAL) {
    const int64_t stored = ((const int64_t *)view->values)[row];
    if (stored >= DISTINCT_AS_DOUBLES || stored <= -DISTINCT_AS_DOUBLES) {
      return false;
    }
    sqlite3_result_double(context, paimon_decimal_to_double(stored, column->scale));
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

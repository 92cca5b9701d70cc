#include "ext/cursor/fast_values.h"

enum {
  FEWEST_POOLED_ROWS = 256, /* A smaller batch does not repay copying text to the text_pool. */
  MOST_ENTRIES = 256,
  ROWS_PER_ENTRY = 16,
  FAST_STRING_ROOM = 256,
};

/* Returns room for pointers to the dictionary strings of the batch's column `place`, or NULL. */
static const char **room_for_entries(fast_values *s, const projection *p, size_t place) {
  /* Within one fast_values_choose, only the first call can reallocate. So the pointers that other
   * columns of this batch were given stay valid. */
  if (s->column_count < p->count) {
    free(s->entries);
    s->entries = malloc(p->count * MOST_ENTRIES * sizeof *s->entries);
    s->column_count = s->entries != NULL ? p->count : 0;
  }
  return s->entries != NULL ? s->entries + place * MOST_ENTRIES : NULL;
}

static uint32_t largest_index(const paimon_view *view) {
  uint32_t largest = 0;
  for (size_t row = 0; row < view->length; row++) {
    largest = MAX(largest, view->indexes[row]);
  }
  return largest;
}

static fast_path pool_entries(fast_values *s, column_values *column, const projection *p,
                              size_t place) {
  const paimon_view *view = &column->view;
  const size_t count = (size_t)largest_index(view) + 1;
  if (count > MOST_ENTRIES || count > view->length / ROWS_PER_ENTRY ||
      (column->entries = room_for_entries(s, p, place)) == NULL) {
    return FAST_NONE;
  }
  const int32_t *offsets = view->values;
  for (size_t i = 0; i < count; i++) {
    column->entries[i] =
        text_pool_add(s->pool, view->bytes + offsets[i], (size_t)(offsets[i + 1] - offsets[i]));
  }
  return FAST_ENTRY;
}

/* Whether strings that have no dictionary are short on average, and have no NUL. One search of them
 * all is then quicker than a search of each. */
static bool is_short_text(const paimon_view *view) {
  const int32_t *offsets = view->values;
  const size_t size = (size_t)(offsets[view->length] - offsets[0]);
  return size > 0 && size / view->length < FAST_STRING_ROOM / 2 &&
         memchr(view->bytes + offsets[0], 0, size) == NULL;
}

static fast_path choose(fast_values *s, column_values *column, const projection *p, size_t place,
                        bool scanning) {
  const paimon_view *view = &column->view;
  if (column->shown == FORM_INTEGER) {
    return view->layout == PAIMON_LAYOUT_INT64   ? FAST_INT64
           : view->layout == PAIMON_LAYOUT_INT32 ? FAST_INT32
                                                 : FAST_NONE;
  }
  if (column->shown == FORM_DECIMAL && view->layout == PAIMON_LAYOUT_INT64 && !s->avoids_decimals) {
    /* The scale is at most 18, so this is exact, and so a division by it is rounded correctly. */
    column->unit = 1;
    for (int32_t digits = paimon_type_scale(column->type); digits > 0; digits--) {
      column->unit *= 10;
    }
    return FAST_DECIMAL;
  }
  if (!scanning || view->length < FEWEST_POOLED_ROWS) {
    return FAST_NONE;
  }
  if (paimon_type_kind(column->type) == PAIMON_DATE && view->layout == PAIMON_LAYOUT_INT32) {
    return text_pool_open_dates(s->pool) ? FAST_DATE : FAST_NONE;
  }
  if (column->shown != FORM_STRING) {
    return FAST_NONE;
  }
  return view->indexes != NULL ? pool_entries(s, column, p, place)
         : is_short_text(view) ? FAST_STRING
                               : FAST_NONE;
}

void fast_values_choose(fast_values *s, column_values *values, const projection *p, bool scanning) {
  for (size_t place = 0; place < p->count; place++) {
    column_values *column = &values[p->columns[place]];
    /* Our number for the rowid, `width`, is also SQLite's number for the first hidden column. A
     * fast path for it would make xColumn give the rowid as that column's value. */
    const bool is_there = p->columns[place] < p->width && column->view.length > 0;
    column->path = is_there ? choose(s, column, p, place, scanning) : FAST_NONE;
  }
}

bool fast_string_result(sqlite3_context *context, const paimon_view *view, size_t row) {
  const int32_t *offsets = (const int32_t *)view->values + row;
  const size_t size = (size_t)(offsets[1] - offsets[0]);
  char terminated[FAST_STRING_ROOM];
  if (size >= sizeof terminated) {
    return false;
  }
  memcpy(terminated, view->bytes + offsets[0], size);
  terminated[size] = 0;
  sqlite3_result_text(context, terminated, -1, SQLITE_TRANSIENT);
  return true;
}

void fast_values_release(fast_values *s) {
  free(s->entries);
}

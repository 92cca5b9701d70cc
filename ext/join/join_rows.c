#include "ext/join/join_rows.h"

enum {
  STRIDE = 512, /* The number of integers that are converted at a time. */
  /* The size of add_bytes's cache of strings that it has copied. */
  RECENT_ENTRIES = 256,
};

/* A growing array of bytes. Zero-initialised is empty. */
typedef struct block {
  uint8_t *data;
  size_t size;
  size_t capacity;
} block;

typedef struct held_column {
  column_values bound;
  size_t width;   /* The size of an item of `values`. */
  block values;   /* For BYTES, each row's position in `offsets`. */
  block validity; /* Empty until a row is NULL. */
  block offsets;
  block bytes;
} held_column;

struct join_rows {
  const projection *projection;
  size_t count;
  cell_room room;
  size_t column_count;
  held_column columns[];
};

paimon_status join_rows_new(join_rows **out, const projection *p, paimon_error *err) {
  ALLOCATED(*out = calloc(1, sizeof **out + p->count * sizeof(held_column)));
  (*out)->projection = p;
  (*out)->column_count = p->count;
  return PAIMON_OK;
}

void join_rows_free(join_rows *rows) {
  if (rows == NULL) {
    return;
  }
  for (held_column *c = rows->columns; c < rows->columns + rows->column_count; c++) {
    free(c->values.data);
    free(c->validity.data);
    free(c->offsets.data);
    free(c->bytes.data);
  }
  paimon_text_free(&rows->room.json);
  free(rows);
}

size_t join_rows_count(const join_rows *rows) {
  return rows->count;
}

int64_t join_rows_size(const join_rows *rows) {
  size_t size = 0;
  for (const held_column *c = rows->columns; c < rows->columns + rows->column_count; c++) {
    size += c->values.size + c->validity.size + c->offsets.size + c->bytes.size;
  }
  return (int64_t)size;
}

/* Afterwards `data` is not NULL, even for a size of 0. */
static paimon_status resize(block *b, size_t size, paimon_error *err) {
  if (size >= b->capacity) {
    uint8_t *grown = realloc(b->data, 2 * size + 1);
    ALLOCATED(grown);
    b->data = grown;
    b->capacity = 2 * size + 1;
  }
  b->size = size;
  return PAIMON_OK;
}

static paimon_status append(block *b, const void *bytes, size_t size, paimon_error *err) {
  TRY(resize(b, b->size + size, err));
  if (size > 0) {
    memcpy(b->data + b->size - size, bytes, size);
  }
  return PAIMON_OK;
}

#define CONVERT(to_type, to, from_type, from, count)                \
  for (size_t i = 0; i < (count); i++) {                            \
    ((to_type *)(to))[i] = (to_type)((const from_type *)(from))[i]; \
  }

void view_integers(int64_t *restrict out, const paimon_view *view, size_t start, size_t count) {
  const void *from = (const uint8_t *)view->values + (start << view->layout);
  if (view->layout == PAIMON_LAYOUT_INT8) {
    CONVERT(int64_t, out, int8_t, from, count)
  } else if (view->layout == PAIMON_LAYOUT_INT16) {
    CONVERT(int64_t, out, int16_t, from, count)
  } else if (view->layout == PAIMON_LAYOUT_INT32) {
    CONVERT(int64_t, out, int32_t, from, count)
  } else {
    memcpy(out, from, count * sizeof *out);
  }
}

static void store_integers(held_column *c, size_t start, const int64_t *restrict from,
                           size_t count) {
  void *to = c->values.data + start * c->width;
  if (c->width == sizeof(int8_t)) {
    CONVERT(int8_t, to, int64_t, from, count)
  } else if (c->width == sizeof(int16_t)) {
    CONVERT(int16_t, to, int64_t, from, count)
  } else if (c->width == sizeof(int32_t)) {
    CONVERT(int32_t, to, int64_t, from, count)
  } else {
    memcpy(to, from, count * sizeof *from);
  }
}

static paimon_layout narrowest_layout(const int64_t *values, size_t count) {
  uint64_t bits = 0;
  for (size_t i = 0; i < count; i++) {
    /* XOR with a shift clears the leading copies of the sign bit, leaving the bits needed. */
    bits |= (uint64_t)values[i] ^ (uint64_t)values[i] << 1;
  }
  return bits <= UINT8_MAX    ? PAIMON_LAYOUT_INT8
         : bits <= UINT16_MAX ? PAIMON_LAYOUT_INT16
         : bits <= UINT32_MAX ? PAIMON_LAYOUT_INT32
                              : PAIMON_LAYOUT_INT64;
}

/* Converts the first `count` values to a wider layout. It works in place, from the last value. */
static paimon_status widen(held_column *c, size_t count, paimon_layout layout, paimon_error *err) {
  TRY(resize(&c->values, count << layout, err));
  const paimon_view narrow = {.layout = c->bound.view.layout, .values = c->values.data};
  c->bound.view.layout = layout;
  c->width = (size_t)1 << layout;
  for (size_t end = count, step; end > 0; end -= step) {
    int64_t wide[STRIDE];
    step = MIN(end, (size_t)STRIDE);
    view_integers(wide, &narrow, end - step, step);
    store_integers(c, end - step, wide, step);
  }
  return PAIMON_OK;
}

static paimon_status add_integers(held_column *c, size_t held, const paimon_view *view,
                                  size_t count, paimon_error *err) {
  for (size_t start = 0, step; start < count; start += step) {
    int64_t wide[STRIDE];
    step = MIN(count - start, (size_t)STRIDE);
    view_integers(wide, view, start, step);
    const paimon_layout needed = narrowest_layout(wide, step);
    if (c->width == 0 || needed > c->bound.view.layout) {
      TRY(widen(c, held + start, needed, err));
    }
    TRY(resize(&c->values, (held + start + step) * c->width, err));
    store_integers(c, held + start, wide, step);
  }
  return PAIMON_OK;
}

static paimon_status add_as_they_are(held_column *c, const paimon_view *view, size_t count,
                                     paimon_error *err) {
  c->bound.view.layout = view->layout;
  c->width = view->layout == PAIMON_LAYOUT_FLOAT    ? sizeof(float)
             : view->layout == PAIMON_LAYOUT_DOUBLE ? sizeof(double)
                                                    : sizeof(paimon_int128);
  return append(&c->values, view->values, count * c->width, err);
}

static paimon_status end_entry(uint32_t *number, held_column *c, paimon_error *err) {
  const int32_t end = (int32_t)c->bytes.size;
  *number = (uint32_t)(c->offsets.size / sizeof end - 1);
  return append(&c->offsets, &end, sizeof end, err);
}

/* Adds strings or blobs. Clears `*fits` if they exceed `room` bytes, or overflow the offsets. */
static paimon_status add_bytes(bool *fits, join_rows *rows, held_column *c,
                               const column_values *from, size_t count, int64_t room,
                               paimon_error *err) {
  struct {
    uint32_t index; /* A position in the batch's dictionary, plus one. */
    uint32_t entry;
  } recent[RECENT_ENTRIES] = {0};
  const int64_t reach = INT32_MAX - (int64_t)c->bytes.size;
  room = MIN(room, reach);
  c->bound.view.layout = PAIMON_LAYOUT_BYTES;
  c->bound.shown = from->shown == FORM_JSON ? FORM_STRING : from->shown;
  c->width = sizeof(uint32_t);
  if (c->offsets.size == 0) {
    TRY(append(&c->offsets, &(int32_t){0}, sizeof(int32_t), err));
  }
  TRY(resize(&c->values, (rows->count + count) * c->width, err));
  uint32_t *entries = (uint32_t *)(void *)c->values.data + rows->count;
  for (size_t row = 0; row < count; row++) {
    const bool coded = from->view.indexes != NULL && !view_is_null(&from->view, row);
    const uint32_t index = coded ? from->view.indexes[row] + 1 : 0;
    if (coded && recent[index % RECENT_ENTRIES].index == index) {
      entries[row] = recent[index % RECENT_ENTRIES].entry;
      continue;
    }
    cell value;
    TRY(cell_read(&value, from, row, &rows->room, err));
    const size_t size = value.type == SQLITE_NULL ? 0 : value.size;
    if ((room -= (int64_t)size) < 0) {
      *fits = false;
      return PAIMON_OK;
    }
    TRY(append(&c->bytes, value.bytes, size, err));
    TRY(end_entry(&entries[row], c, err));
    recent[index % RECENT_ENTRIES].index = index;
    recent[index % RECENT_ENTRIES].entry = entries[row];
  }
  return PAIMON_OK;
}

static paimon_status add_validity(held_column *c, size_t held, const paimon_view *view,
                                  size_t count, paimon_error *err) {
  const size_t before = c->validity.size;
  if (view->validity == NULL && before == 0) {
    return PAIMON_OK;
  }
  TRY(resize(&c->validity, (held + count + 7) / 8, err));
  memset(c->validity.data + before, 0xFF, c->validity.size - before);
  for (size_t row = 0; view->validity != NULL && row < count; row++) {
    c->validity.data[(held + row) / 8] ^= (uint8_t)(view_is_null(view, row) << (held + row) % 8);
  }
  return PAIMON_OK;
}

paimon_status join_rows_add(bool *fits, join_rows *rows, const column_values *values, size_t count,
                            int64_t most, paimon_error *err) {
  int64_t room = most - join_rows_size(rows);
  *fits = rows->count + count <= INT32_MAX;
  for (size_t i = 0; *fits && i < rows->column_count; i++) {
    held_column *c = &rows->columns[i];
    const column_values *from = &values[rows->projection->columns[i]];
    const size_t bytes_before = c->bytes.size;
    c->bound.type = from->type;
    c->bound.shown = from->shown;
    TRY(add_validity(c, rows->count, &from->view, count, err));
    if (from->view.layout <= PAIMON_LAYOUT_INT64) {
      TRY(add_integers(c, rows->count, &from->view, count, err));
    } else if (from->view.layout < PAIMON_LAYOUT_BYTES) {
      TRY(add_as_they_are(c, &from->view, count, err));
    } else {
      TRY(add_bytes(fits, rows, c, from, count, room, err));
    }
    room -= (int64_t)(c->bytes.size - bytes_before);
  }
  *fits = *fits && join_rows_size(rows) <= most;
  rows->count += *fits ? count : 0;
  for (held_column *c = rows->columns; c < rows->columns + rows->column_count; c++) {
    const bool has_entries = c->bound.view.layout == PAIMON_LAYOUT_BYTES;
    c->bound.view = (paimon_view){.layout = c->bound.view.layout,
                                  .length = rows->count,
                                  .validity = c->validity.data,
                                  .values = has_entries ? c->offsets.data : c->values.data,
                                  .bytes = c->bytes.data,
                                  .indexes = has_entries ? (void *)c->values.data : NULL};
  }
  return PAIMON_OK;
}

void join_rows_bind(column_values *values, const join_rows *rows) {
  for (size_t i = 0; i < rows->column_count; i++) {
    values[rows->projection->columns[i]] = rows->columns[i].bound;
  }
}

void join_rows_prefetch(const join_rows *rows, size_t row) {
  for (size_t i = 0; i < rows->column_count; i++) {
    __builtin_prefetch(rows->columns[i].values.data + row * rows->columns[i].width);
  }
}

/* Defines ORC's pm_format. A group (format.h) is a stripe, and a page is the rows that one row
 * index entry covers. The cache keeps one decoded vector for each column and range of rows read. */
#include <xxhash.h>

#include "engine/base/limits.h"
#include "engine/format/orc/column.h"
#include "engine/format/orc/reader.h"
#include "engine/format/orc/schema.h"

/* Unwanted rows are decoded this many at a time, or fewer if they would take more bytes. */
enum { SKIP_ROWS = 2048, SKIP_BYTES = 8 << 20 };

typedef struct cursor {
  bool found;
  size_t id;
  uint64_t signature;    /* A hash of the column and its wanted type, for cache keys. */
  pm_orc_column *column; /* NULL until some rows are not found in the cache. */
  int64_t row;           /* The next row of `column`, counted within the stripe. */
  unsigned skip_shift;   /* SKIP_ROWS is shifted right by this, once large values have been met. */
} cursor;

typedef struct stripe_reader {
  const pm_source *source;
  pm_orc_reading reading;
  int64_t first_row;
  int64_t pages_counted; /* The pages before this one have been counted in PAIMON_PAGES_READ. */
  cursor cursors[];
} stripe_reader;

static paimon_status open_group(pm_group_reader **out, const pm_source *source, size_t group,
                                paimon_error *err) {
  stripe_reader *reader = calloc(1, sizeof *reader + source->columns->field_count * sizeof(cursor));
  PM_ALLOCATED(*out = (pm_group_reader *)reader);
  const pm_orc_footer *footer = pm_orc_footer_of(source);
  reader->source = source;
  reader->first_row = footer->base.group_starts[group];
  reader->reading = (pm_orc_reading){
      .footer = footer,
      .stripe = group,
      .input = pm_orc_input_of(source),
      .zone_like_java = source->options != NULL || footer->writer == PM_ORC_JAVA_WRITER};
  return PAIMON_OK;
}

static void close_group(pm_group_reader *handle) {
  stripe_reader *reader = (stripe_reader *)handle;
  if (reader == NULL) {
    return;
  }
  for (size_t i = 0; i < reader->source->columns->field_count; i++) {
    pm_orc_column_close(reader->cursors[i].column);
  }
  pm_orc_reading_release(&reader->reading);
  free(reader);
}

static paimon_status read_next(paimon_vector **out, cursor *at, size_t count, pm_size_limit *limit,
                               paimon_error *err) {
  at->column->reading->limit = limit;
  at->column->reading->items_left = PM_MAX_VALUES;
  at->row += (int64_t)count;
  return pm_orc_column_read(out, at->column, count, err);
}

static paimon_status move_to(cursor *at, int64_t row, pm_size_limit *limit, paimon_error *err) {
  const int64_t stride = at->column->reading->footer->stride;
  if (stride > 0 && row / stride > at->row / stride) {
    bool moved;
    PM_TRY(pm_orc_column_seek(&moved, at->column, (size_t)(row / stride), err));
    at->row = moved ? row / stride * stride : at->row;
  }
  while (at->row < row) {
    paimon_vector *unwanted;
    const size_t count = PM_MIN((size_t)(row - at->row), (size_t)SKIP_ROWS >> at->skip_shift);
    PM_TRY(read_next(&unwanted, at, count, count > 1 ? limit : NULL, err));
    pm_release(unwanted);
  }
  return PAIMON_OK;
}

/* Brings a column to a row of the stripe. If the rows before it are too large to skip in the usual
 * steps, it starts again with shorter ones. */
static paimon_status open_at(stripe_reader *reader, size_t column, int64_t row, paimon_error *err) {
  cursor *at = &reader->cursors[column];
  for (;;) {
    if (at->column == NULL) {
      PM_TRY(pm_orc_column_open(&at->column, &reader->reading, at->id,
                                reader->source->columns->fields[column].type, err));
    }
    pm_size_limit limit = {.bytes = SKIP_BYTES};
    const paimon_status status = move_to(at, row, &limit, err);
    reader->reading.limit = NULL;
    if (!limit.was_exceeded) {
      return status;
    }
    pm_orc_column_close(at->column);
    at->column = NULL;
    at->row = 0;
    at->skip_shift = PM_MIN(at->skip_shift + 4, (unsigned)__builtin_ctz(SKIP_ROWS));
  }
}

static paimon_status decode(paimon_vector **out, stripe_reader *reader, size_t column,
                            const pm_window *window, size_t count, paimon_error *err) {
  pm_orc_reading *reading = &reader->reading;
  if (reading->layout == NULL) {
    PM_TRY(pm_orc_layout_load(&reading->layout, &reading->input, reading->footer, reading->stripe,
                              err));
  }
  PM_TRY(open_at(reader, column, window->start - reader->first_row, err));
  return read_next(out, &reader->cursors[column], count, window->limit, err);
}

static uint64_t type_signature(const paimon_type *type, uint64_t seed) {
  const int64_t traits[] = {type->kind, type->layout, type->precision, type->scale,
                            (int64_t)type->field_count};
  seed = XXH3_64bits_withSeed(traits, sizeof traits, seed);
  for (size_t i = 0; i < type->field_count; i++) {
    const pm_field *field = &type->fields[i];
    seed =
        type_signature(field->type, XXH3_64bits_withSeed(field->name, strlen(field->name), seed));
  }
  return seed;
}

static void count_pages(stripe_reader *reader, const pm_window *window) {
  const int64_t stride = reader->reading.footer->stride;
  const int64_t start = window->start - reader->first_row;
  const int64_t first = stride == 0 ? 0 : start / stride;
  const int64_t end = stride == 0 ? 1 : (start + (int64_t)window->count - 1) / stride + 1;
  if (end > reader->pages_counted) {
    pm_count(reader->source->counters, PAIMON_PAGES_READ,
             end - PM_MAX(first, reader->pages_counted));
    reader->pages_counted = end;
  }
}

/* Decodes the window's rows from its start, at least as far as the last row that is wanted. */
static paimon_status read_window(paimon_vector **out, stripe_reader *reader, size_t column,
                                 const pm_window *window, paimon_error *err) {
  const pm_source *source = reader->source;
  const paimon_type *type = source->columns->fields[column].type;
  cursor *at = &reader->cursors[column];
  if (!at->found) {
    PM_TRY(pm_orc_find_column(&at->id, source, column, err));
    at->signature = type_signature(type, 2 * at->id + reader->reading.zone_like_java);
    at->found = true;
  }
  if (at->id == PM_ABSENT) {
    return pm_vector_repeat(out, type, PM_NULL_VALUE, window->count, err);
  }
  count_pages(reader, window);
  /* The low bit keeps this key apart from those of the chunks that stream.c caches. */
  const pm_cache_key key = pm_cache_key_of(source->file, PM_CACHED_PAGE, (uint64_t)window->start,
                                           (at->signature + 2 * window->count) | 1);
  *out = pm_cache_get(source->cache, key);
  if (*out != NULL) {
    return PAIMON_OK;
  }
  const bool keep = source->keep_pages && source->cache != NULL;
  const size_t count =
      keep || window->picks == NULL ? window->count : window->picks[window->pick_count - 1] + 1;
  PM_TRY(decode(out, reader, column, window, count, err));
  if (keep) {
    pm_cache_put(source->cache, key, *out, pm_vector_size(*out));
  }
  return PAIMON_OK;
}

static paimon_status read_column(paimon_vector **out, pm_group_reader *handle, size_t column,
                                 const pm_window *window, paimon_error *err) {
  stripe_reader *reader = (stripe_reader *)handle;
  paimon_vector *rows = NULL;
  *out = NULL;
  paimon_status status = read_window(&rows, reader, column, window, err);
  if (status == PAIMON_OK) {
    status = pm_window_take(out, rows, window, err);
  }
  pm_release(rows);
  return pm_within(status, err, "stripe %zu, column '%s'", reader->reading.stripe,
                   reader->source->columns->fields[column].name);
}

static pm_slice other_name(const pm_footer *base, const pm_field *field) {
  const pm_orc_footer *footer = (const pm_orc_footer *)base;
  const pm_orc_type *root = footer->types;
  if (pm_orc_find_field(footer, root, field->name, (uint32_t)field->id) != PM_ABSENT) {
    return (pm_slice){0};
  }
  for (size_t i = 0; i < root->child_count; i++) {
    if (footer->types[root->children[i]].id == field->id) {
      return pm_slice_of(footer->types[root->children[i]].name);
    }
  }
  return (pm_slice){0};
}

const pm_format pm_orc_format = {
    .name = "orc",
    .title = "ORC",
    .holds = PM_HOLDS_ROWS | PM_HOLDS_SHREDDED_MAPS,
    .seeks = true,
    .changes = &pm_orc_changes,
    .writer = &pm_orc_writer,
    .head = PM_ORC_MAGIC,
    .read_footer = pm_orc_read_footer,
    .describe = pm_orc_describe,
    .other_name = other_name,
    .prune = pm_orc_prune,
    .open_group = open_group,
    .read_column = read_column,
    .close_group = close_group,
    .locate_indexes = pm_orc_locate_indexes,
    .locate = pm_orc_locate,
};

/* Defines Mosaic's pm_format. A bucket here is a set of columns stored together; see bucket.h. */
#include "engine/format/mosaic/cursor.h"
#include "engine/format/mosaic/values.h"

typedef struct group_reader {
  const pm_source *source;
  const pm_mosaic_footer *footer;
  size_t group;
  pm_arena arena;
  pm_mosaic_bucket **buckets; /* Indexed by bucket. NULL if none of its columns is wanted. */
  /* One for each wanted column. It has no bucket if the file lacks the column. */
  pm_mosaic_cursor *cursors;
  pm_mosaic_scratch scratch;
} group_reader;

static paimon_status describe(const paimon_type **out, pm_arena *arena, const pm_footer *footer,
                              paimon_error *err) {
  const pm_mosaic_schema *schema = &((const pm_mosaic_footer *)footer)->schema;
  pm_field *fields = PM_NEW(arena, pm_field, schema->column_count);
  PM_ALLOCATED(fields);
  for (size_t i = 0; i < schema->column_count; i++) {
    const size_t column = schema->original[i];
    fields[i].id = (int32_t)i;
    PM_ALLOCATED(fields[i].name = pm_arena_text(arena, pm_mosaic_name(schema, column)));
    PM_ALLOCATED(fields[i].type = pm_type_copy(arena, schema->columns[column].type->type));
  }
  PM_ALLOCATED(*out = pm_type_row(arena, fields, schema->column_count));
  return PAIMON_OK;
}

/* ---- Pruning ---- */

typedef struct pruner {
  const pm_source *source;
  const pm_mosaic_schema *schema;
  const pm_mosaic_group *group;
} pruner;

/* Decodes a stored bound. Gives a NULL value if the bytes are not a value of the type. */
static pm_value decode_bound(const paimon_type *type, pm_slice bytes) {
  pm_value bound = {0};
  if (type->layout == PAIMON_LAYOUT_BYTES) {
    bound.bytes = bytes;
    return bound;
  }
  pm_int128 slot;
  paimon_vector one = {.layout = type->layout, .capacity = 1, .values = &slot};
  paimon_error ignored;
  return pm_mosaic_width(type) > 0 &&
                 pm_mosaic_decode_plain(&one, type, &bytes, 1, &ignored) == PAIMON_OK
             ? pm_vector_get(&one, 0)
             : PM_NULL_VALUE;
}

static int compare_column(const void *column, const void *statistics) {
  return PM_ORDER(*(const size_t *)column, ((const pm_mosaic_statistics *)statistics)->column);
}

static bool leaf_may_match(const pm_leaf *leaf, void *context) {
  const pruner *p = context;
  const pm_field *field = &p->source->columns->fields[leaf->column];
  const size_t column = pm_mosaic_find(p->schema, field->name);
  if (column == PM_ABSENT) {
    return leaf->null;
  }
  const pm_mosaic_statistics *found = bsearch(
      &column, p->group->statistics, p->group->statistics_count, sizeof *found, compare_column);
  const paimon_type *stored = p->schema->columns[column].type->type;
  if (found == NULL || (found->null_count > 0 && !stored->nullable)) {
    return true;
  }
  pm_bounds bounds = PM_UNKNOWN_BOUNDS;
  bounds.may_have_null = found->null_count > 0;
  bounds.may_have_value = found->null_count < p->group->rows;
  if (bounds.may_have_value && pm_mosaic_same_values(stored, field->type)) {
    bounds.min = decode_bound(stored, found->min);
    bounds.max = decode_bound(stored, found->max);
  }
  return pm_leaf_may_match(leaf, &bounds);
}

static paimon_status prune(pm_ranges *rows, const pm_source *source, size_t group,
                           const pm_predicate *predicate, paimon_error *err) {
  const pm_mosaic_footer *footer = (const pm_mosaic_footer *)source->footer;
  pruner p = {source, &footer->schema, &footer->groups[group]};
  const pm_ranges none = {0};
  return pm_predicate_may_match(predicate, leaf_may_match, &p)
             ? PAIMON_OK
             : pm_ranges_intersect(rows, &none, err);
}

/* ---- Reading ---- */

static void close_group(pm_group_reader *handle) {
  group_reader *reader = (group_reader *)handle;
  if (reader == NULL) {
    return;
  }
  for (size_t i = 0; reader->cursors != NULL && i < reader->source->columns->field_count; i++) {
    pm_mosaic_cursor_release(&reader->cursors[i]);
  }
  for (size_t i = 0; reader->buckets != NULL && i < reader->footer->schema.bucket_count; i++) {
    pm_mosaic_bucket_free(reader->buckets[i]);
  }
  pm_mosaic_scratch_release(&reader->scratch);
  pm_arena_release(&reader->arena);
  free(reader);
}

/* Makes all cursors up front: a bucket is fetched only once, so it must know all wanted pages. */
static paimon_status make_cursors(group_reader *reader, paimon_error *err) {
  const pm_mosaic_schema *schema = &reader->footer->schema;
  const paimon_type *columns = reader->source->columns;
  PM_ALLOCATED(reader->buckets = PM_NEW(&reader->arena, pm_mosaic_bucket *, schema->bucket_count));
  PM_ALLOCATED(reader->cursors = PM_NEW(&reader->arena, pm_mosaic_cursor, columns->field_count));
  for (size_t i = 0; i < columns->field_count; i++) {
    const pm_field *field = &columns->fields[i];
    const size_t column = pm_mosaic_find(schema, field->name);
    if (column == PM_ABSENT) {
      continue;
    }
    const size_t bucket = pm_mosaic_bucket_of(schema, column);
    if (reader->buckets[bucket] == NULL) {
      PM_TRY(pm_mosaic_bucket_new(&reader->buckets[bucket], reader->footer, reader->group, bucket,
                                  err));
    }
    PM_TRY(pm_within(pm_mosaic_cursor_init(&reader->cursors[i], &reader->arena,
                                           reader->buckets[bucket], column, field->type, err),
                     err, "column '%s'", field->name));
  }
  return PAIMON_OK;
}

static paimon_status open_group(pm_group_reader **out, const pm_source *source, size_t group,
                                paimon_error *err) {
  *out = NULL;
  group_reader *reader = calloc(1, sizeof *reader);
  PM_ALLOCATED(reader);
  reader->source = source;
  reader->footer = (const pm_mosaic_footer *)source->footer;
  reader->group = group;
  const paimon_status status = make_cursors(reader, err);
  if (status == PAIMON_OK) {
    *out = (pm_group_reader *)reader;
  } else {
    close_group((pm_group_reader *)reader);
  }
  return status;
}

static paimon_status read_window(paimon_vector **out, group_reader *reader,
                                 pm_mosaic_cursor *cursor, const pm_window *window,
                                 paimon_error *err) {
  const pm_source *source = reader->source;
  const size_t start = (size_t)(window->start - source->footer->group_starts[reader->group]);
  PM_TRY(pm_mosaic_bucket_fetch(cursor->bucket, source->file, source->counters, err));
  if (window->picks == NULL) {
    return pm_mosaic_cursor_read(out, cursor, start, window->count, &reader->scratch, err);
  }
  paimon_vector *all;
  PM_TRY(pm_mosaic_cursor_read(&all, cursor, start, window->picks[window->pick_count - 1] + 1,
                               &reader->scratch, err));
  const paimon_status status = pm_vector_take(out, all, window->picks, window->pick_count, err);
  pm_release(all);
  return status;
}

static paimon_status read_column(paimon_vector **out, pm_group_reader *handle, size_t column,
                                 const pm_window *window, paimon_error *err) {
  group_reader *reader = (group_reader *)handle;
  const pm_field *field = &reader->source->columns->fields[column];
  pm_mosaic_cursor *cursor = &reader->cursors[column];
  *out = NULL;
  if (cursor->bucket == NULL) {
    return pm_vector_repeat(out, field->type, PM_NULL_VALUE, pm_window_wanted(window), err);
  }
  return pm_within(read_window(out, reader, cursor, window, err), err, "column '%s'", field->name);
}

static void locate(pm_buffer *spans, const pm_source *source, size_t group, size_t column,
                   const pm_ranges *rows) {
  (void)rows;
  const pm_mosaic_footer *footer = (const pm_mosaic_footer *)source->footer;
  const size_t found = pm_mosaic_find(&footer->schema, source->columns->fields[column].name);
  const pm_mosaic_extent *extent =
      found == PM_ABSENT ? NULL
                         : pm_mosaic_extent_of(&footer->groups[group],
                                               pm_mosaic_bucket_of(&footer->schema, found));
  if (extent != NULL) {
    pm_spans_add(spans, extent->offset, extent->size);
  }
}

const pm_format pm_mosaic_format = {
    .name = "mosaic",
    .title = "Mosaic",
    .holds = PM_HOLDS_ROWS,
    .writer = &pm_mosaic_writer,
    .tails = {PM_MOSAIC_MAGIC},
    .read_footer = pm_mosaic_read_footer,
    .describe = describe,
    .prune = prune,
    .open_group = open_group,
    .read_column = read_column,
    .close_group = close_group,
    .locate = locate,
};

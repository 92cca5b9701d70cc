#include "engine/read/lookup/probe.h"

#include "engine/format/registry.h"
#include "engine/meta/binary_row.h"
#include "engine/read/file/file_stream.h"

/* If the source files of pm_probe_files have up to this many records, the filter lists their keys.
 * Otherwise it has only the range of keys that the manifest gives for each file. */
enum { MOST_LISTED_KEYS = 1 << 15 };

paimon_status pm_read_keys(pm_read *out, pm_arena *arena, const pm_store *store,
                           paimon_error *err) {
  PM_TRY(pm_read_init(out, arena, store, NULL, err));
  for (size_t i = 0; i < store->schema->key.count; i++) {
    pm_read_add(out, store->schema->key.items[i]);
  }
  out->output_count = out->slot_count;
  return PAIMON_OK;
}

static paimon_status narrow_filter(const pm_predicate **filter, pm_arena *arena,
                                   const pm_predicate *more, paimon_error *err) {
  const pm_predicate *parts[] = {*filter, more};
  return pm_predicate_join(filter, arena, PM_AND, parts, 2, err);
}

paimon_status pm_read_keep_locators(pm_read *read, pm_arena *arena, pm_range range,
                                    paimon_error *err) {
  const pm_interval interval = {{.integer = range.start}, {.integer = range.end - 1}, false};
  const pm_leaf leaf = {.column = pm_read_add(read, PAIMON_ROW_LOCATOR),
                        .layout = PAIMON_LAYOUT_INT64,
                        .intervals = &interval,
                        .interval_count = 1};
  return pm_read_narrow(read, arena, &leaf, err);
}

/* Narrows the probe's filter on `column` to the values in `rows` of a vector: to exactly those if
 * `listed`, and otherwise to the range from the smallest to the largest. */
static paimon_status allow_values(pm_probe *probe, pm_arena *arena, size_t column,
                                  const paimon_vector *values, pm_range rows, bool listed,
                                  paimon_error *err) {
  pm_interval *intervals = PM_NEW(arena, pm_interval, listed ? (size_t)(rows.end - rows.start) : 1);
  PM_ALLOCATED(intervals);
  pm_leaf leaf = {.column = column, .layout = values->layout, .intervals = intervals};
  for (int64_t row = rows.start; row < rows.end; row++) {
    const pm_value value = pm_vector_get(values, (size_t)row);
    if (value.null) {
      leaf.null = true;
    } else if (pm_layout_is_real(leaf.layout) && isnan(value.real)) {
      leaf.nan = true;
    } else if (listed || leaf.interval_count == 0) {
      intervals[leaf.interval_count++] = (pm_interval){value, value, false};
    } else if (pm_value_compare(leaf.layout, &value, &intervals->low) < 0) {
      intervals->low = value;
    } else if (pm_value_compare(leaf.layout, &value, &intervals->high) > 0) {
      intervals->high = value;
    }
  }
  const pm_predicate *filter;
  PM_TRY(pm_predicate_leaf(&filter, arena, &leaf, err));
  return narrow_filter(&probe->filter, arena, filter, err);
}

paimon_status pm_probe_rows(pm_probe *out, pm_arena *arena, const pm_store *store, pm_run bucket,
                            const paimon_vector *const *columns, size_t start, size_t count,
                            paimon_error *err) {
  const pm_range rows = {(int64_t)start, (int64_t)(start + count)};
  *out = (pm_probe){.bucket = bucket, .files = bucket};
  for (size_t i = 0; i < store->schema->key.count; i++) {
    const size_t column = store->schema->key.items[i];
    PM_TRY(allow_values(out, arena, column, columns[column], rows, false, err));
  }
  return pm_keep_matching_files(&out->files, arena, store, out->filter, NULL, err);
}

static paimon_status list_keys(pm_probe *probe, pm_arena *arena, const pm_store *store,
                               pm_run sources, paimon_error *err) {
  pm_read read;
  pm_stream *stream;
  paimon_vector *keys = NULL;
  paimon_status status;
  PM_TRY(pm_read_keys(&read, arena, store, err));
  PM_TRY(pm_run_stream_new(&stream, &read, sources, err));
  PM_STEP(pm_stream_visit(stream, pm_collect_batch, &keys, err));
  if (keys == NULL) {
    probe->files.count = 0;
    goto done;
  }
  for (size_t i = 0; i < keys->child_count; i++) {
    PM_STEP(allow_values(probe, arena, read.slots[i], keys->children[i],
                         (pm_range){0, (int64_t)keys->length}, true, err));
  }

done:
  pm_release(keys);
  return status;
}

/* Sets the filter to each file's range in the key's first column, unless some range is unknown. */
static paimon_status list_ranges(pm_probe *probe, pm_arena *arena, const pm_schema *schema,
                                 pm_run sources, paimon_error *err) {
  const paimon_type *type = schema->key_row->fields[0].type;
  pm_interval *ranges = PM_NEW(arena, pm_interval, sources.count);
  PM_ALLOCATED(ranges);
  for (size_t i = 0; i < sources.count; i++) {
    const pm_data_file *file = &sources.files[i].entry->file;
    pm_interval *range = &ranges[i];
    /* A range of floats may end in NaN, which an interval cannot. */
    if (pm_layout_is_real(type->layout) || !pm_row_get(&range->low, file->min_key, 0, type) ||
        !pm_row_get(&range->high, file->max_key, 0, type) || range->low.null || range->high.null) {
      return PAIMON_OK;
    }
  }
  const pm_leaf leaf = {
      schema->key.items[0], type->layout, ranges, sources.count, false, false, NULL};
  return pm_predicate_leaf(&probe->filter, arena, &leaf, err);
}

paimon_status pm_probe_files(pm_probe *out, pm_arena *arena, const pm_store *store, pm_run bucket,
                             pm_run sources, paimon_error *err) {
  *out = (pm_probe){.bucket = bucket, .files = bucket};
  PM_TRY(pm_run_rows(sources) <= MOST_LISTED_KEYS
             ? list_keys(out, arena, store, sources, err)
             : list_ranges(out, arena, store->schema, sources, err));
  return pm_keep_matching_files(&out->files, arena, store, out->filter, NULL, err);
}

static paimon_status slot_of_column(const pm_predicate **out, pm_arena *arena,
                                    const pm_predicate *leaf, void *read, paimon_error *err) {
  pm_predicate *moved = pm_arena_copy(arena, leaf, sizeof *leaf);
  PM_ALLOCATED(*out = moved);
  moved->leaf.column = pm_read_position(read, leaf->leaf.column);
  return PAIMON_OK;
}

paimon_status pm_probe_visit(const pm_probe *probe, const pm_read *read, pm_batch_visitor visit,
                             void *context, paimon_error *err) {
  pm_arena arena = {0};
  pm_read narrowed = *read;
  const pm_predicate *filter;
  paimon_status status;
  PM_STEP(pm_predicate_rewrite(&filter, &arena, probe->filter, slot_of_column, &narrowed, err));
  PM_STEP(narrow_filter(&narrowed.filter, &arena, filter, err));
  PM_STEP(pm_chosen_files_visit(&narrowed, probe->files, probe->bucket, visit, context, err));

done:
  pm_arena_release(&arena);
  return status;
}

const pm_value *pm_fixed_value(const pm_predicate *filter, size_t column) {
  const pm_leaf *leaf = pm_predicate_required(filter, column);
  return leaf != NULL && !leaf->null && leaf->interval_count == 1 && pm_leaf_is_points(leaf)
             ? &leaf->intervals[0].low
             : NULL;
}

bool pm_has_plain_key(const pm_store *store) {
  const paimon_type *key = store->schema->key_row;
  bool plain =
      pm_store_has_key(store) && !store->settings.unsorted_files && !store->settings.data_evolution;
  for (size_t i = 0; plain && i < key->field_count; i++) {
    const paimon_layout layout = key->fields[i].type->layout;
    plain = pm_layout_is_integer(layout) || layout == PAIMON_LAYOUT_BYTES;
  }
  return plain;
}

bool pm_file_keeps_keys(const pm_store *store, const pm_data_file *file) {
  const paimon_type *key = store->schema->key_row;
  const pm_format *format = pm_format_of_file(file->name);
  for (size_t i = 0; i < key->field_count; i++) {
    if (pm_format_may_change(format, key->fields[i].type)) {
      return false;
    }
  }
  return true;
}

bool pm_newest_wins(const pm_merging *merging) {
  return pm_engine_keeps_last(merging->engine) && merging->rule.fields.count == 0 &&
         !merging->read->store->settings.snapshot_ordering;
}

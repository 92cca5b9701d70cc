#include "engine/write/commit/manifest_writer.h"

#include "engine/base/unique.h"
#include "engine/format/registry.h"
#include "engine/meta/binary_row.h"
#include "engine/meta/manifest/unknown_fields.h"
#include "engine/meta/paths/paths.h"
#include "engine/write/files/column_stats.h"
#include "engine/write/files/encoded_file.h"

enum { BATCH_RECORDS = 512 };

/* Fills the fields of one record, in the order of pm_manifest_columns. The first failure stays in
 * `err`, and turns later calls into no-ops. */
typedef struct filler {
  paimon_vector *record;
  size_t field;
  paimon_error *err;
} filler;

static bool has_not_failed(const filler *f) {
  return f->err->status == PAIMON_OK;
}

static paimon_vector *next_field(filler *f) {
  return f->record->children[f->field++];
}

static void add_value(const filler *f, paimon_vector *vector, pm_value value) {
  if (has_not_failed(f)) {
    pm_vector_append(vector, value, f->err);
  }
}

static void end_row(const filler *f, paimon_vector *vector) {
  if (has_not_failed(f)) {
    pm_vector_end_row(vector, f->err);
  }
}

static void put_optional(filler *f, int64_t number, bool known) {
  add_value(f, next_field(f), (pm_value){.integer = number, .null = !known});
}

static void put_integer(filler *f, int64_t number) {
  put_optional(f, number, true);
}

static void put_count(filler *f, int64_t number) {
  put_optional(f, number, number != -1);
}

static void put_bytes(filler *f, pm_slice bytes) {
  add_value(f, next_field(f), (pm_value){.bytes = bytes, .null = bytes.data == NULL});
}

static void put_text(filler *f, const char *text) {
  put_bytes(f, text == NULL ? (pm_slice){0} : pm_slice_of(text));
}

static void end_list(const filler *f, paimon_vector *list, bool present) {
  if (present) {
    end_row(f, list);
  } else {
    add_value(f, list, PM_NULL_VALUE);
  }
}

static void put_names(filler *f, pm_names names, bool required) {
  paimon_vector *list = next_field(f);
  for (size_t i = 0; i < names.count; i++) {
    add_value(f, list->children[0], (pm_value){.bytes = pm_slice_of(names.items[i])});
  }
  end_list(f, list, required || names.items != NULL);
}

static void put_counts(filler *f, const int64_t *counts, size_t count, bool required) {
  paimon_vector *list = next_field(f);
  for (size_t i = 0; i < count; i++) {
    add_value(f, list->children[0], (pm_value){.integer = counts[i], .null = counts[i] < 0});
  }
  end_list(f, list, required || counts != NULL);
}

static void put_stats(filler *outer, const pm_stats *stats) {
  filler f = {next_field(outer), 0, outer->err};
  put_bytes(&f, stats->min);
  put_bytes(&f, stats->max);
  put_counts(&f, stats->null_counts, stats->null_count_count, true);
  end_row(&f, f.record);
}

static void put_meta(filler *f, const void *record) {
  const pm_manifest_meta *meta = record;
  put_text(f, meta->file.name);
  put_integer(f, meta->file.size);
  put_integer(f, meta->added);
  put_integer(f, meta->deleted);
  put_stats(f, &meta->partition_stats);
  put_integer(f, meta->schema_id);
  put_optional(f, meta->min_bucket, meta->has_buckets);
  put_optional(f, meta->max_bucket, meta->has_buckets);
  put_count(f, meta->min_level);
  put_count(f, meta->max_level);
  put_count(f, meta->min_row_id);
  put_count(f, meta->max_row_id);
  put_optional(f, meta->total_buckets, meta->total_buckets > 0);
  put_names(f, meta->extra_files, false);
}

static void put_data_file(filler *f, const pm_data_file *file) {
  put_text(f, file->name);
  put_integer(f, file->size);
  put_integer(f, file->rows);
  put_bytes(f, file->min_key);
  put_bytes(f, file->max_key);
  put_stats(f, &file->key_stats);
  put_stats(f, &file->value_stats);
  put_integer(f, file->min_sequence);
  put_integer(f, file->max_sequence);
  put_integer(f, file->schema_id);
  put_integer(f, file->level);
  put_names(f, file->extra_files, true);
  put_count(f, file->creation_time);
  put_count(f, file->delete_rows);
  put_bytes(f, file->embedded_index);
  put_count(f, file->source);
  put_names(f, file->stats_columns, false);
  put_text(f, file->external_path);
  put_count(f, file->first_row_id);
  put_names(f, file->write_columns, false);
  put_counts(f, file->column_sequences, file->column_sequence_count, false);
  end_row(f, f->record);
}

static void put_entry(filler *f, const void *record) {
  const pm_entry *entry = record;
  put_integer(f, entry->deletes);
  put_bytes(f, entry->partition);
  put_integer(f, entry->bucket);
  put_integer(f, entry->total_buckets);
  put_data_file(&(filler){next_field(f), 0, f->err}, &entry->file);
}

static void put_index_entry(filler *f, const void *record) {
  const pm_index_entry *entry = record;
  put_integer(f, entry->deletes);
  put_bytes(f, entry->partition);
  put_integer(f, entry->bucket);
  put_text(f, entry->type);
  put_text(f, entry->name);
  put_integer(f, entry->size);
  put_integer(f, entry->rows);
  paimon_vector *list = next_field(f);
  for (size_t i = 0; i < entry->range_count; i++) {
    filler item = {list->children[0], 0, f->err};
    put_text(&item, entry->ranges[i].data_file);
    put_integer(&item, entry->ranges[i].offset);
    put_integer(&item, entry->ranges[i].length);
    put_count(&item, entry->ranges[i].cardinality);
    end_row(f, item.record);
  }
  end_list(f, list, entry->ranges != NULL);
  put_text(f, entry->external_path);
  if (entry->global == NULL) {
    add_value(f, next_field(f), PM_NULL_VALUE);
  } else if (has_not_failed(f)) {
    pm_vector_append_range(next_field(f), entry->global, entry->global_row, 1, f->err);
  }
}

static const struct {
  const char *prefix;
  size_t size;
  int64_t version;
  void (*put)(filler *f, const void *record);
} kinds[] = {
    [PM_MANIFEST_LIST] = {"manifest-list", sizeof(pm_manifest_meta), 2, put_meta},
    [PM_MANIFEST_ENTRIES] = {"manifest", sizeof(pm_entry), 2, put_entry},
    [PM_MANIFEST_INDEX] = {"index-manifest", sizeof(pm_index_entry), 1, put_index_entry},
};

static paimon_status write_batch(pm_encoded_file *file, pm_manifest_kind kind,
                                 const uint8_t *records, size_t count, paimon_error *err) {
  paimon_vector *batch;
  PM_TRY(pm_vector_of_type(&batch, file->target.columns, count, err));
  err->status = PAIMON_OK;
  for (size_t i = 0; i < count; i++) {
    filler f = {batch, 0, err};
    put_integer(&f, kinds[kind].version);
    kinds[kind].put(&f, records + i * kinds[kind].size);
    end_row(&f, batch);
  }
  const paimon_status status =
      err->status != PAIMON_OK ? err->status : file->format->write(file->writer, batch, err);
  pm_release(batch);
  return status;
}

static paimon_status open_file(pm_encoded_file *file, const char **name, pm_changes *changes,
                               const pm_store *store, pm_manifest_kind kind, paimon_error *err) {
  const char *format_name = pm_opt_text(&store->options, PM_OPT_MANIFEST_FORMAT);
  const char *compression = pm_opt_text(&store->options, PM_OPT_MANIFEST_COMPRESSION);
  const pm_format *format;
  PM_TRY(pm_format_for_writing(&format, format_name, err));
  const pm_target target = {.columns = pm_manifest_columns(&changes->arena, kind),
                            .compression = compression};
  const char *path = pm_arena_format(&changes->arena, "%s/manifest/%s-%s-0", store->path,
                                     kinds[kind].prefix, pm_uuid_new().text);
  PM_ALLOCATED(target.columns);
  PM_ALLOCATED(path);
  *name = strrchr(path, '/') + 1;
  return pm_encoded_file_open(file, changes, store, path, format->writer, target, err);
}

/* Writes records until the file has `limit` bytes, and sets `*count` to the number written. */
static paimon_status write_file(pm_manifest_name *out, pm_changes *changes, const pm_store *store,
                                pm_manifest_kind kind, const uint8_t *records, size_t *count,
                                uint64_t limit, paimon_error *err) {
  pm_encoded_file file;
  size_t written = 0;
  paimon_status status;
  PM_TRY(open_file(&file, &out->name, changes, store, kind, err));
  while (written < *count && (written == 0 || file.format->size(file.writer) < limit)) {
    const size_t step = PM_MIN(*count - written, (size_t)BATCH_RECORDS);
    PM_STEP(write_batch(&file, kind, records + written * kinds[kind].size, step, err));
    written += step;
  }
  PM_STEP(pm_encoded_file_finish(&file, err));
  out->size = file.size;
  *count = written;

done:
  pm_encoded_file_close(&file);
  return status;
}

paimon_status pm_manifest_write(pm_manifest_name *out, pm_changes *changes, const pm_store *store,
                                pm_manifest_kind kind, const void *entries, size_t count,
                                paimon_error *err) {
  return write_file(out, changes, store, kind, entries, &count, UINT64_MAX, err);
}

static paimon_status describe_partitions(pm_stats *out, pm_arena *arena, const paimon_type *row,
                                         const pm_entry *entries, size_t count, paimon_error *err) {
  pm_column_stats *stats = PM_NEW(arena, pm_column_stats, row->field_count);
  pm_value *values = PM_NEW(arena, pm_value, row->field_count);
  PM_ALLOCATED(stats);
  int32_t *modes = PM_NEW(arena, int32_t, row->field_count);
  PM_ALLOCATED(values);
  PM_ALLOCATED(modes);
  for (size_t i = 0; i < count; i++) {
    /* Old releases of pypaimon wrote some partition values in a form that we may decode wrongly.
     * Bounds computed from those could make a scan skip these files, so write none. */
    if (pm_row_has_short_form(entries[i].partition, row)) {
      for (size_t c = 0; c < row->field_count; c++) {
        modes[c] = PM_STATS_NONE;
      }
      return pm_stats_encode(out, arena, row, stats, NULL, modes, err);
    }
    PM_TRY(pm_row_decode(values, entries[i].partition, row, err));
    for (size_t c = 0; c < row->field_count; c++) {
      const paimon_layout layout = row->fields[c].type->layout;
      pm_column_stats *s = &stats[c];
      if (values[c].null) {
        s->nulls++;
        continue;
      }
      if (!s->has_bounds || pm_value_compare(layout, &values[c], &s->bounds[0]) < 0) {
        s->bounds[0] = values[c];
      }
      if (!s->has_bounds || pm_value_compare(layout, &values[c], &s->bounds[1]) > 0) {
        s->bounds[1] = values[c];
      }
      s->has_bounds = true;
    }
  }
  return pm_stats_encode(out, arena, row, stats, NULL, NULL, err);
}

static void describe_entries(pm_manifest_meta *meta, const pm_entry *entries, size_t count) {
  bool has_row_ids = true;
  meta->has_buckets = true;
  meta->min_bucket = meta->min_level = INT32_MAX;
  meta->max_bucket = meta->max_level = INT32_MIN;
  meta->min_row_id = INT64_MAX;
  meta->total_buckets = entries->total_buckets;
  for (const pm_entry *e = entries; e < entries + count; e++) {
    meta->deleted += e->deletes;
    meta->added += !e->deletes;
    meta->schema_id = PM_MAX(meta->schema_id, e->file.schema_id);
    meta->min_bucket = PM_MIN(meta->min_bucket, e->bucket);
    meta->max_bucket = PM_MAX(meta->max_bucket, e->bucket);
    meta->min_level = PM_MIN(meta->min_level, e->file.level);
    meta->max_level = PM_MAX(meta->max_level, e->file.level);
    meta->min_row_id = PM_MIN(meta->min_row_id, e->file.first_row_id);
    meta->max_row_id = PM_MAX(meta->max_row_id, e->file.first_row_id + e->file.rows - 1);
    has_row_ids &= e->file.first_row_id >= 0;
    if (e->total_buckets != meta->total_buckets) {
      meta->total_buckets = -1;
    }
  }
  if (!has_row_ids) {
    meta->min_row_id = meta->max_row_id = -1;
  }
}

paimon_status pm_manifests_write(pm_buffer *metas, pm_changes *changes, const pm_store *store,
                                 const pm_entry *entries, size_t count, paimon_error *err) {
  int64_t limit;
  PM_TRY(pm_opt_number(&limit, &store->options, PM_OPT_MANIFEST_TARGET_FILE_SIZE, err));
  for (size_t start = 0, step; start < count; start += step) {
    pm_manifest_meta meta = {0};
    step = count - start;
    PM_TRY(write_file(&meta.file, changes, store, PM_MANIFEST_ENTRIES,
                      (const uint8_t *)(entries + start), &step, (uint64_t)limit, err));
    describe_entries(&meta, entries + start, step);
    PM_TRY(describe_partitions(&meta.partition_stats, &changes->arena, store->schema->partition_row,
                               entries + start, step, err));
    pm_buffer_append(metas, &meta, sizeof meta);
  }
  return pm_buffer_check(metas, err);
}

paimon_status pm_manifest_has_unknown_fields(bool *out, const pm_store *store,
                                             pm_manifest_kind kind, pm_manifest_name name,
                                             paimon_error *err) {
  pm_arena arena = {0};
  pm_file *file = NULL;
  pm_footer *footer = NULL;
  const paimon_type *found;
  const paimon_type *known = pm_manifest_columns(&arena, kind);
  const char *path = pm_arena_format(&arena, "%s/manifest/%s", store->path, name.name);
  paimon_status status;
  PM_STEP(known == NULL || path == NULL
              ? pm_no_memory(err)
              : pm_open_unique(&file, store, store->branch.fs, path, name.size, err));
  PM_STEP(pm_within(pm_footer_read(&footer, file, NULL, store->context->cache, err), err,
                    "manifest '%s'", path));
  PM_STEP(
      pm_within(footer->format->describe(&found, &arena, footer, err), err, "manifest '%s'", path));
  *out = pm_has_unknown_fields(found, known);

done:
  pm_release(footer);
  pm_release(file);
  pm_arena_release(&arena);
  return status;
}

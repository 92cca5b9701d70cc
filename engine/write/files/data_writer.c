#include "engine/write/files/data_writer.h"

#include <inttypes.h>

#include "engine/base/os/system.h"
#include "engine/base/unique.h"
#include "engine/meta/binary_row.h"
#include "engine/meta/paths/paths.h"
#include "engine/write/files/column_stats.h"
#include "engine/write/files/encoded_file.h"
#include "engine/write/files/file_layout.h"
#include "engine/write/index/file_index.h"

/* A file's size is checked after this many rows. */
enum { STEP_ROWS = 4096 };

struct pm_data_writer {
  pm_arena arena;
  pm_changes *changes;
  pm_data_target target;
  pm_file_layout layout;
  pm_options options;
  const pm_schema *schema;
  pm_uuid uuid;
  size_t files_started;
  int64_t next_sequence;
  pm_value *key;

  /* The current file. */
  pm_encoded_file file;
  pm_arena file_arena;
  const char *name;
  int64_t rows;
  int64_t retractions;
  pm_column_stats *stats; /* For each column of the schema, then the sequence numbers. */
  pm_buffer first_key;
  pm_buffer last_key;
  pm_file_indexer indexer;
};

/* Applies the target's `block_bytes`, unless the table sets a block size of its own. */
static paimon_status limit_blocks(pm_data_writer *w, paimon_error *err) {
  enum { LEAST = 64 << 10 };
  w->options = w->target.store->options;
  if (w->target.block_bytes <= 0 || pm_options_set_block_size(&w->options)) {
    return PAIMON_OK;
  }
  const paimon_option size = {
      pm_opt_key(PM_OPT_FILE_BLOCK_SIZE),
      pm_arena_format(&w->arena, "%" PRId64, PM_MAX(w->target.block_bytes, (int64_t)LEAST))};
  PM_ALLOCATED(size.value);
  return pm_options_merge(&w->options, &w->arena, &w->target.store->options,
                          &(pm_options){&size, 1}, err);
}

static paimon_status init(pm_data_writer *w, paimon_error *err) {
  PM_TRY(limit_blocks(w, err));
  PM_TRY(pm_file_layout_init(&w->layout, &w->arena, &w->target, err));
  PM_ALLOCATED(w->key = PM_NEW(&w->arena, pm_value, w->schema->key.count));
  PM_ALLOCATED(w->stats = PM_NEW(&w->arena, pm_column_stats, w->schema->row->field_count + 1));
  return w->target.changelog
             ? PAIMON_OK
             : pm_file_indexer_init(&w->indexer, &w->arena, w->schema->row, &w->options,
                                    w->target.store->context->budget, err);
}

paimon_status pm_data_writer_new(pm_data_writer **out, pm_changes *changes,
                                 const pm_data_target *target, paimon_error *err) {
  pm_data_writer *w = *out = calloc(1, sizeof *w);
  PM_ALLOCATED(w);
  w->changes = changes;
  w->target = *target;
  w->schema = target->store->schema;
  w->uuid = pm_uuid_new();
  w->next_sequence = target->first_sequence;
  const paimon_status status = init(w, err);
  if (status != PAIMON_OK) {
    pm_data_writer_free(w);
    *out = NULL;
  }
  return status;
}

static void reset_file(pm_data_writer *w) {
  pm_encoded_file_close(&w->file);
  for (size_t i = 0; w->stats != NULL && i <= w->schema->row->field_count; i++) {
    pm_column_stats_release(&w->stats[i]);
  }
  pm_file_indexer_clear(&w->indexer);
  pm_arena_release(&w->file_arena);
  w->rows = w->retractions = 0;
}

void pm_data_writer_free(pm_data_writer *writer) {
  if (writer != NULL) {
    reset_file(writer);
    pm_file_indexer_release(&writer->indexer);
    pm_buffer_release(&writer->first_key);
    pm_buffer_release(&writer->last_key);
    pm_arena_release(&writer->arena);
    free(writer);
  }
}

/* Receives the string bounds that the format's writer computes anyway, to save computing them. */
static paimon_status receive_bounds(void *context, size_t column, const pm_slice bounds[2],
                                    paimon_error *err) {
  pm_data_writer *w = context;
  const pm_value values[] = {{.bytes = bounds[0]}, {.bytes = bounds[1]}};
  return pm_column_stats_widen(&w->stats[w->layout.sources[column]], PAIMON_LAYOUT_BYTES, values,
                               err);
}

static paimon_status open_file(pm_data_writer *w, const char *path, paimon_error *err) {
  const pm_format_writer *format = w->layout.format->writer;
  const pm_target target = {NULL, w->layout.columns, w->layout.compression, &w->options};
  PM_TRY(pm_encoded_file_open(&w->file, w->changes, w->target.store, path, format, target, err));
  if (format->use_pool != NULL) {
    format->use_pool(w->file.writer, w->target.pool);
  }
  if (format->report_string_bounds != NULL) {
    format->report_string_bounds(w->file.writer, (pm_bounds_listener){receive_bounds, w});
  }
  return PAIMON_OK;
}

static paimon_status start_file(pm_data_writer *w, paimon_error *err) {
  PM_ALLOCATED(w->name = pm_arena_format(&w->file_arena, "%s%s-%zu%s", w->layout.prefix,
                                         w->uuid.text, w->files_started++, w->layout.suffix));
  pm_buffer path = {0};
  paimon_status status;
  PM_STEP(pm_path_of_bucket(&path, w->target.store, w->target.partition, w->target.bucket, err));
  pm_buffer_text(&path, w->name);
  const char *text = pm_buffer_string(&path);
  PM_STEP(text == NULL ? pm_no_memory(err) : open_file(w, text, err));

done:
  pm_buffer_release(&path);
  return status;
}

static paimon_status note_key(pm_buffer *out, pm_data_writer *w, const paimon_vector *batch,
                              size_t row, paimon_error *err) {
  for (size_t i = 0; i < w->schema->key.count; i++) {
    w->key[i] = pm_vector_get(batch->children[w->schema->key.items[i]], row);
  }
  out->size = 0;
  pm_row_encode(out, w->schema->key_row, w->key);
  return pm_buffer_check(out, err);
}

static paimon_status collect_stats(pm_data_writer *w, const paimon_vector *batch,
                                   paimon_error *err) {
  const size_t width = w->schema->row->field_count;
  for (size_t c = 0; c < width; c++) {
    const bool reported = batch->children[c]->layout == PAIMON_LAYOUT_BYTES &&
                          w->layout.format->writer->report_string_bounds != NULL;
    PM_TRY(pm_column_stats_add(&w->stats[c], batch->children[c],
                               w->layout.wants_bounds[c] && !reported, err));
  }
  if (w->schema->key.count > 0 || w->target.keeps_row_ids) {
    PM_TRY(pm_column_stats_add(&w->stats[width], batch->children[width + PM_EXTRA_SEQUENCE], true,
                               err));
  }
  if (w->schema->key.count > 0) {
    const int8_t *kinds = batch->children[width + PM_EXTRA_KIND]->values;
    for (size_t i = 0; i < batch->length; i++) {
      w->retractions += pm_kind_retracts(kinds[i]);
    }
  }
  PM_TRY(pm_file_indexer_add(&w->indexer, batch, err));
  if (w->rows == 0) {
    PM_TRY(note_key(&w->first_key, w, batch, 0, err));
  }
  w->rows += (int64_t)batch->length;
  return note_key(&w->last_key, w, batch, batch->length - 1, err);
}

static paimon_status write_step(pm_data_writer *w, const paimon_vector *batch, size_t start,
                                size_t count, paimon_error *err) {
  paimon_vector *part;
  paimon_vector *stored = NULL;
  paimon_status status;
  PM_TRY(pm_vector_slice(&part, batch, start, count, err));
  PM_STEP(pm_batch_new(&stored, w->layout.columns->field_count, count, err));
  for (size_t i = 0; i < stored->child_count; i++) {
    stored->children[i] = pm_retain(part->children[w->layout.sources[i]]);
  }
  PM_STEP(collect_stats(w, part, err));
  PM_STEP(w->layout.format->writer->write(w->file.writer, stored, err));

done:
  pm_release(stored);
  pm_release(part);
  return status;
}

paimon_status pm_data_writer_write(pm_data_writer *writer, const paimon_vector *batch,
                                   paimon_error *err) {
  const pm_file_layout *layout = &writer->layout;
  for (size_t start = 0, count; start < batch->length; start += count) {
    count = PM_MIN(batch->length - start, (size_t)STEP_ROWS);
    count = PM_MIN(count, (size_t)(layout->target_rows - writer->rows));
    if (writer->file.writer == NULL) {
      PM_TRY(start_file(writer, err));
    }
    PM_TRY(write_step(writer, batch, start, count, err));
    if (writer->rows == layout->target_rows ||
        layout->format->writer->size(writer->file.writer) >= (uint64_t)layout->target_bytes) {
      PM_TRY(pm_data_writer_finish(writer, err));
    }
  }
  return PAIMON_OK;
}

paimon_status pm_data_writer_write_renumbered(pm_data_writer *writer, const paimon_vector *batch,
                                              paimon_vector *sequences, paimon_error *err) {
  const size_t at = writer->schema->row->field_count + PM_EXTRA_SEQUENCE;
  paimon_vector *copy;
  paimon_status status = pm_batch_new(&copy, batch->child_count, batch->length, err);
  if (status == PAIMON_OK) {
    for (size_t c = 0; c < batch->child_count; c++) {
      copy->children[c] = pm_retain(c == at ? sequences : batch->children[c]);
    }
    status = pm_data_writer_write(writer, copy, err);
    pm_release(copy);
  }
  pm_release(sequences);
  return status;
}

bool pm_data_writer_continues(const pm_data_writer *writer, const paimon_vector *batch) {
  const pm_schema *schema = writer->schema;
  int order = 0;
  for (size_t i = 0; writer->rows > 0 && order == 0 && i < schema->key.count; i++) {
    const paimon_type *type = schema->key_row->fields[i].type;
    const pm_value first = pm_vector_get(batch->children[schema->key.items[i]], 0);
    pm_value last;
    order = pm_row_get(&last, pm_buffer_slice(&writer->last_key), i, type)
                ? pm_value_compare(type->layout, &last, &first)
                : 1;
  }
  return order < 0 || writer->rows == 0 || schema->key.count == 0;
}

/* Sets the file's range of sequence numbers. With row tracking, a row's number is the id of the
 * snapshot that last changed it. Ours is not known yet, so we store 0 for the commit to replace. */
static void describe_sequence(pm_data_file *file, pm_data_writer *w) {
  const pm_column_stats *numbers = &w->stats[w->schema->row->field_count];
  if (numbers->has_bounds) {
    file->min_sequence = (int64_t)numbers->bounds[0].integer;
    file->max_sequence = numbers->nulls > 0 ? 0 : (int64_t)numbers->bounds[1].integer;
  } else if (!w->target.store->settings.row_tracking) {
    file->min_sequence = w->next_sequence;
    w->next_sequence += w->rows;
    file->max_sequence = w->next_sequence - 1;
  }
}

/* A small file index goes into the manifest entry, and a larger one into a file beside the data. */
static paimon_status attach_index(pm_entry *entry, pm_buffer *index, pm_buffer *path,
                                  pm_data_writer *w, paimon_error *err) {
  const pm_store *store = w->target.store;
  int64_t threshold;
  PM_TRY(pm_file_indexer_write(index, &w->indexer, err));
  if (index->size == 0) {
    return PAIMON_OK;
  }
  PM_TRY(pm_opt_number(&threshold, &store->options, PM_OPT_FILE_INDEX_IN_MANIFEST_THRESHOLD, err));
  if (index->size <= (uint64_t)threshold) {
    entry->file.embedded_index = pm_buffer_slice(index);
    return PAIMON_OK;
  }
  const char **name = PM_NEW(&w->file_arena, const char *, 1);
  PM_ALLOCATED(name);
  PM_ALLOCATED(*name = pm_arena_format(&w->file_arena, "%s" PM_FILE_INDEX_SUFFIX, w->name));
  entry->file.extra_files = (pm_names){name, 1};
  PM_TRY(pm_path_of_data(path, store, entry, *name, err));
  const char *text = pm_buffer_string(path);
  PM_ALLOCATED(text);
  PM_TRY(pm_changes_track(w->changes, text, err));
  return pm_fs_write_all(store->branch.fs, text, pm_buffer_slice(index), err);
}

static paimon_status add_entry(pm_data_writer *w, pm_entry *entry, paimon_error *err) {
  pm_buffer index = {0};
  pm_buffer path = {0};
  paimon_status status;
  PM_STEP(attach_index(entry, &index, &path, w, err));
  PM_STEP(
      (w->target.changelog ? pm_changes_add_changelog : pm_changes_add)(w->changes, entry, err));

done:
  pm_buffer_release(&index);
  pm_buffer_release(&path);
  return status;
}

static paimon_status complete(pm_data_writer *w, paimon_error *err) {
  const pm_file_layout *layout = &w->layout;
  PM_TRY(pm_encoded_file_finish(&w->file, err));
  pm_entry entry = {.partition = w->target.partition,
                    .bucket = w->target.bucket,
                    .total_buckets = w->target.total_buckets,
                    .file = {.name = w->name,
                             .size = w->file.size,
                             .rows = w->rows,
                             .min_key = pm_buffer_slice(&w->first_key),
                             .max_key = pm_buffer_slice(&w->last_key),
                             .schema_id = w->schema->id,
                             .level = w->target.level,
                             .creation_time = pm_wall_clock_millis(),
                             .delete_rows = w->retractions,
                             .source = w->target.source,
                             .stats_columns = layout->stats_columns,
                             .first_row_id = -1,
                             .write_columns = layout->write_columns}};
  describe_sequence(&entry.file, w);
  PM_TRY(pm_stats_encode(&entry.file.key_stats, &w->file_arena, w->schema->key_row, w->stats,
                         w->schema->key.items, layout->key_modes, err));
  PM_TRY(pm_stats_encode(&entry.file.value_stats, &w->file_arena, layout->described_row, w->stats,
                         layout->described.items, layout->described_modes, err));
  return add_entry(w, &entry, err);
}

paimon_status pm_data_writer_finish(pm_data_writer *writer, paimon_error *err) {
  const paimon_status status = writer->file.writer == NULL ? PAIMON_OK : complete(writer, err);
  reset_file(writer);
  return status;
}

paimon_status pm_data_writer_check(const pm_store *store, paimon_error *err) {
  pm_data_writer *writer;
  PM_TRY(pm_data_writer_new(&writer, NULL, &(pm_data_target){.store = store}, err));
  const paimon_status status = open_file(writer, NULL, err);
  pm_data_writer_free(writer);
  return status;
}

paimon_status pm_read_records(pm_read *out, pm_arena *arena, const pm_store *store,
                              paimon_error *err) {
  PM_TRY(pm_read_init(out, arena, store, NULL, err));
  for (size_t c = 0; c < store->schema->row->field_count; c++) {
    pm_read_add(out, c);
  }
  if (pm_store_has_key(store) || store->settings.row_tracking) {
    pm_read_add(out, PM_SLOT_SEQUENCE);
    pm_read_add(out, pm_store_has_key(store) ? PM_SLOT_KIND : PM_SLOT_ROW_ID);
  }
  out->output_count = out->slot_count;
  return PAIMON_OK;
}

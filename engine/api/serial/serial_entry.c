/* Serializes the entries of manifests. The order of the fields must never change, so that stored
 * bytes stay readable. It is therefore independent of the manifests' columns, which follow Java. */
#include "engine/api/serial/serial.h"

#define MOST_ROWS (((int64_t)1 << PM_POSITION_BITS) - 1)

/* A manifest distinguishes a NULL list from an empty one, so each list starts with a flag that says
 * whether it is present. */

static void put_names(pm_buffer *out, const pm_names *names) {
  pm_serial_put_int(out, names->items != NULL);
  pm_serial_put_int(out, (int64_t)names->count);
  for (size_t i = 0; i < names->count; i++) {
    pm_serial_put_text(out, names->items[i]);
  }
}

static void *get_list(pm_serial *s, size_t *count, size_t item_size) {
  const bool present = pm_serial_flag(s);
  void *items = pm_serial_array(s, count, item_size);
  pm_serial_require(s, present || *count == 0);
  return present || *count > 0 ? items : NULL;
}

static pm_names get_names(pm_serial *s) {
  pm_names names;
  names.items = get_list(s, &names.count, sizeof *names.items);
  for (size_t i = 0; i < names.count; i++) {
    names.items[i] = pm_serial_name(s);
  }
  return names;
}

static void put_stats(pm_buffer *out, const pm_stats *stats) {
  pm_serial_put_bytes(out, stats->min);
  pm_serial_put_bytes(out, stats->max);
  pm_serial_put_int(out, stats->null_counts != NULL);
  pm_serial_put_int(out, (int64_t)stats->null_count_count);
  for (size_t i = 0; stats->null_counts != NULL && i < stats->null_count_count; i++) {
    pm_serial_put_int(out, stats->null_counts[i]);
  }
}

static pm_stats get_stats(pm_serial *s) {
  pm_stats stats;
  stats.min = pm_serial_bytes(s);
  stats.max = pm_serial_bytes(s);
  int64_t *counts = get_list(s, &stats.null_count_count, sizeof *counts);
  for (size_t i = 0; i < stats.null_count_count; i++) {
    counts[i] = pm_serial_int(s);
  }
  stats.null_counts = counts;
  return stats;
}

void pm_serial_put_entry(pm_buffer *out, const pm_entry *entry) {
  const pm_data_file *file = &entry->file;
  const int64_t numbers[] = {entry->deletes,      entry->bucket,     entry->total_buckets,
                             file->size,          file->rows,        file->min_sequence,
                             file->max_sequence,  file->schema_id,   file->level,
                             file->creation_time, file->delete_rows, file->source,
                             file->first_row_id};
  for (size_t i = 0; i < PM_COUNT(numbers); i++) {
    pm_serial_put_int(out, numbers[i]);
  }
  pm_serial_put_bytes(out, entry->partition);
  pm_serial_put_text(out, file->name);
  pm_serial_put_text(out, file->external_path);
  pm_serial_put_bytes(out, file->min_key);
  pm_serial_put_bytes(out, file->max_key);
  put_stats(out, &file->key_stats);
  put_stats(out, &file->value_stats);
  pm_serial_put_bytes(out, file->embedded_index);
  put_names(out, &file->extra_files);
  put_names(out, &file->stats_columns);
  put_names(out, &file->write_columns);
}

void pm_serial_entry(pm_entry *out, pm_serial *s) {
  pm_data_file *file = &out->file;
  out->deletes = pm_serial_flag(s);
  out->bucket = pm_serial_int32(s);
  out->total_buckets = pm_serial_int32(s);
  file->size = pm_serial_within(s, 0, INT64_MAX / 4);
  file->rows = pm_serial_within(s, 0, MOST_ROWS);
  file->min_sequence = pm_serial_int(s);
  file->max_sequence = pm_serial_int(s);
  file->schema_id = pm_serial_int(s);
  file->level = pm_serial_int32(s);
  file->creation_time = pm_serial_int(s);
  file->delete_rows = pm_serial_int(s);
  file->source = pm_serial_int32(s);
  file->first_row_id = pm_serial_within(s, INT64_MIN, INT64_MAX / 2);
  out->partition = pm_serial_bytes(s);
  file->name = pm_serial_name(s);
  file->external_path = pm_serial_text(s);
  file->min_key = pm_serial_bytes(s);
  file->max_key = pm_serial_bytes(s);
  file->key_stats = get_stats(s);
  file->value_stats = get_stats(s);
  const pm_slice index = pm_serial_bytes(s);
  file->embedded_index = index.size > 0 ? index : (pm_slice){0};
  file->extra_files = get_names(s);
  file->stats_columns = get_names(s);
  file->write_columns = get_names(s);
  /* `column_sequences` is not serialized: reads do not need it, and we never write to a table with
   * data evolution, the only kind that has it. */
  file->column_sequences = NULL;
  file->column_sequence_count = 0;
}

void pm_serial_put_index_entry(pm_buffer *out, const pm_index_entry *entry) {
  pm_serial_put_int(out, entry->deletes);
  pm_serial_put_int(out, entry->bucket);
  pm_serial_put_int(out, entry->size);
  pm_serial_put_int(out, entry->rows);
  pm_serial_put_bytes(out, entry->partition);
  pm_serial_put_text(out, entry->type);
  pm_serial_put_text(out, entry->name);
  pm_serial_put_text(out, entry->external_path);
  pm_serial_put_int(out, entry->ranges != NULL);
  pm_serial_put_int(out, (int64_t)entry->range_count);
  for (size_t i = 0; entry->ranges != NULL && i < entry->range_count; i++) {
    pm_serial_put_text(out, entry->ranges[i].data_file);
    pm_serial_put_int(out, entry->ranges[i].offset);
    pm_serial_put_int(out, entry->ranges[i].length);
    pm_serial_put_int(out, entry->ranges[i].cardinality);
  }
}

void pm_serial_index_entry(pm_index_entry *out, pm_serial *s) {
  *out = (pm_index_entry){.deletes = pm_serial_flag(s)};
  out->bucket = pm_serial_int32(s);
  out->size = pm_serial_int(s);
  out->rows = pm_serial_int(s);
  out->partition = pm_serial_bytes(s);
  out->type = pm_serial_name(s);
  out->name = pm_serial_name(s);
  out->external_path = pm_serial_text(s);
  pm_deletion_range *ranges = get_list(s, &out->range_count, sizeof *ranges);
  for (size_t i = 0; i < out->range_count; i++) {
    ranges[i].data_file = pm_serial_name(s);
    ranges[i].offset = pm_serial_int(s);
    ranges[i].length = pm_serial_int(s);
    ranges[i].cardinality = pm_serial_int(s);
  }
  out->ranges = ranges;
}

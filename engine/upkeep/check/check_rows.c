/* Checks the rows of one data file against its manifest entry: statistics, bucket and key order. */
#include <inttypes.h>

#include "engine/format/registry.h"
#include "engine/meta/binary_row.h"
#include "engine/meta/bucket.h"
#include "engine/read/file/file_stream.h"
#include "engine/read/merge/visit.h"
#include "engine/scan/statistics.h"
#include "engine/upkeep/check/check.h"

typedef struct inspection {
  pm_check *check;
  const pm_schema *schema;
  const pm_entry *entry;
  pm_arena arena;
  pm_read read;
  bool *reported; /* For each column, whether its statistics were reported as wrong. */
  pm_buffer scratch;
  int64_t rows;

  const paimon_type *bucket_key; /* NULL if we cannot recompute a row's bucket from its values. */
  pm_bucket_function function;
  int64_t misplaced;
  const pm_hash_table *indexed; /* The key hashes in the dynamic bucket's index, or NULL. */
  int64_t unindexed;

  bool sorted;
  bool bounded; /* Whether `min_key` and `max_key` are known. */
  pm_value *key;
  pm_value *previous_key;
  paimon_vector *previous; /* The previous batch, which `previous_key` points into. */
  pm_value *min_key;
  pm_value *max_key;
  int64_t repeats;
  int64_t disordered;
  int64_t out_of_bounds;
} inspection;

/* Whether these columns are read with exactly the values that were written. They are not if their
 * type has changed, or if the file format trims or cuts their text. */
static bool reads_as_written(const inspection *n, const pm_schema *old, const pm_columns *columns) {
  const pm_format *format = pm_format_of_file(n->entry->file.name);
  for (size_t i = 0; i < columns->count; i++) {
    const pm_field *field = &n->schema->row->fields[columns->items[i]];
    const paimon_type *type = field->type;
    const size_t was = pm_type_find_id(old->row, field->id, columns->items[i]);
    const bool may_be_cut = pm_type_is_string(type) && pm_format_may_change(format, type);
    if (was == PM_ABSENT || pm_type_is_nested(type) || may_be_cut ||
        !pm_type_equal(old->row->fields[was].type, type)) {
      return false;
    }
  }
  return columns->count > 0;
}

static paimon_status prepare(inspection *n, paimon_error *err) {
  const pm_store *store = n->check->store;
  const pm_schema *schema = n->schema;
  const pm_entry *entry = n->entry;
  const size_t width = schema->row->field_count;
  const pm_schema *old;
  PM_TRY(pm_store_schema(&old, store, entry->file.schema_id, err));
  PM_TRY(pm_read_init(&n->read, &n->arena, store, NULL, err));
  for (size_t c = 0; c < width; c++) {
    pm_read_add(&n->read, c);
  }
  n->read.output_count = n->read.slot_count;
  PM_ALLOCATED(n->reported = PM_NEW(&n->arena, bool, width));
  PM_ALLOCATED(n->key = PM_NEW(&n->arena, pm_value, 4 * width));
  n->previous_key = n->key + width;
  n->min_key = n->key + 2 * width;
  n->max_key = n->key + 3 * width;
  if (store->settings.buckets != PM_BUCKET_DYNAMIC && entry->bucket >= 0 &&
      entry->total_buckets > 0 && reads_as_written(n, old, &schema->bucket_key)) {
    PM_ALLOCATED(n->bucket_key = pm_columns_type(&n->arena, schema->row, &schema->bucket_key));
    PM_TRY(pm_bucket_function_of(&n->function, &store->options, n->bucket_key, err));
  }
  if (n->check->indexes != NULL && entry->bucket >= 0 && reads_as_written(n, old, &schema->key)) {
    PM_TRY(pm_check_hashes(&n->indexed, n->check, entry, err));
  }
  n->sorted = !store->settings.unsorted_files && entry->bucket != PM_BUCKET_POSTPONE &&
              reads_as_written(n, old, &schema->key);
  n->bounded = n->sorted &&
               pm_row_decode(n->min_key, entry->file.min_key, schema->key_row, err) == PAIMON_OK &&
               pm_row_decode(n->max_key, entry->file.max_key, schema->key_row, err) == PAIMON_OK;
  if (n->sorted && !n->bounded) {
    pm_check_fault(n->check, "wrong_statistics", entry->file.name,
                   "its range of keys is malformed");
  }
  return PAIMON_OK;
}

/* Reports the column if a scan for this value, which the file holds, would skip the file. */
static paimon_status check_not_pruned(inspection *n, size_t column, pm_value value,
                                      paimon_error *err) {
  pm_arena arena = {0};
  const pm_predicate *point;
  bool found = true;
  paimon_status status = pm_check_point(&point, &arena, n->schema, column, value, err);
  if (status == PAIMON_OK) {
    status = pm_file_may_match(&found, n->check->store, n->entry, point, err);
  }
  pm_arena_release(&arena);
  if (!found && !n->reported[column]) {
    n->reported[column] = true;
    pm_check_fault(n->check, "wrong_statistics", n->entry->file.name,
                   "the statistics of column '%s' rule out %s that it holds",
                   n->schema->row->fields[column].name, value.null ? "a NULL" : "a value");
  }
  return status;
}

static paimon_status inspect_column(inspection *n, size_t column, const paimon_vector *values,
                                    paimon_error *err) {
  const paimon_layout layout = n->schema->row->fields[column].type->layout;
  pm_value min = PM_NULL_VALUE;
  pm_value max = PM_NULL_VALUE;
  bool has_null = false;
  for (size_t row = 0; row < values->length; row++) {
    const pm_value value = pm_vector_get(values, row);
    has_null |= value.null;
    if (!value.null && !(pm_layout_is_real(layout) && isnan(value.real))) {
      min = min.null || pm_value_compare(layout, &value, &min) < 0 ? value : min;
      max = pm_value_compare(layout, &value, &max) > 0 ? value : max;
    }
  }
  if (!min.null) {
    PM_TRY(check_not_pruned(n, column, min, err));
    PM_TRY(check_not_pruned(n, column, max, err));
  }
  return has_null ? check_not_pruned(n, column, PM_NULL_VALUE, err) : PAIMON_OK;
}

static void gather(pm_value *out, const paimon_vector *batch, const pm_columns *columns,
                   size_t row) {
  for (size_t i = 0; i < columns->count; i++) {
    out[i] = pm_vector_get(batch->children[columns->items[i]], row);
  }
}

static void inspect_key(inspection *n, const paimon_vector *batch, size_t row) {
  const paimon_type *type = n->schema->key_row;
  gather(n->key, batch, &n->schema->key, row);
  const int order = n->rows == 0 && row == 0 ? 1 : pm_values_compare(type, n->key, n->previous_key);
  n->repeats += order == 0;
  n->disordered += order < 0;
  n->out_of_bounds += n->bounded && (pm_values_compare(type, n->key, n->min_key) < 0 ||
                                     pm_values_compare(type, n->key, n->max_key) > 0);
  memcpy(n->previous_key, n->key, n->schema->key.count * sizeof *n->key);
}

static paimon_status inspect_batch(const paimon_vector *batch, void *context, paimon_error *err) {
  inspection *n = context;
  PM_TRY(pm_upkeep_step(&n->check->how, NULL, 0, 0, err));
  /* Skip the statistics of files in the postpone bucket (`bucket=-2`): scans never use them. */
  const bool pruned = n->entry->bucket != PM_BUCKET_POSTPONE;
  for (size_t c = 0; pruned && c < n->schema->row->field_count; c++) {
    if (!pm_type_is_nested(n->schema->row->fields[c].type) && !n->reported[c]) {
      PM_TRY(inspect_column(n, c, batch->children[c], err));
    }
  }
  for (size_t row = 0; n->bucket_key != NULL && row < batch->length; row++) {
    gather(n->key, batch, &n->schema->bucket_key, row);
    const int64_t hash = pm_bucket_hash(n->function, n->bucket_key, n->key, &n->scratch);
    n->misplaced += pm_bucket_of(n->function, hash, n->entry->total_buckets) != n->entry->bucket;
  }
  for (size_t row = 0; n->indexed != NULL && row < batch->length; row++) {
    gather(n->key, batch, &n->schema->key, row);
    const int64_t hash = pm_bucket_hash(PM_BUCKET_DEFAULT, n->schema->key_row, n->key, &n->scratch);
    n->unindexed += pm_hash_table_slot(n->indexed, (uint32_t)hash)->number == 0;
  }
  for (size_t row = 0; n->sorted && row < batch->length; row++) {
    inspect_key(n, batch, row);
  }
  n->rows += (int64_t)batch->length;
  pm_release(n->previous);
  n->previous = pm_retain(batch);
  return pm_buffer_check(&n->scratch, err);
}

static void report(const inspection *n) {
  const struct {
    int64_t rows;
    const char *problem;
    const char *detail;
  } counts[] = {{n->misplaced, "wrong_bucket", "belong in another bucket"},
                {n->unindexed, "wrong_bucket", "are missing from their bucket's hash index"},
                {n->repeats, "duplicate_keys", "repeat the key before them"},
                {n->disordered, "unsorted_keys", "have a lower key than the row before them"},
                {n->out_of_bounds, "wrong_statistics", "lie outside the file's range of keys"}};
  for (size_t i = 0; i < PM_COUNT(counts); i++) {
    if (counts[i].rows > 0) {
      pm_check_fault(n->check, counts[i].problem, n->entry->file.name, "%" PRId64 " rows %s",
                     counts[i].rows, counts[i].detail);
    }
  }
}

paimon_status pm_check_rows(pm_check *check, const pm_live_file *file, paimon_error *err) {
  inspection n = {.check = check, .schema = check->store->schema, .entry = file->entry};
  pm_stream *stream;
  paimon_status status;
  PM_STEP(prepare(&n, err));
  PM_STEP(pm_run_stream_new(&stream, &n.read, (pm_run){file, 1}, err));
  PM_STEP(pm_stream_visit(stream, inspect_batch, &n, err));
  report(&n);

done:
  pm_release(n.previous);
  pm_buffer_release(&n.scratch);
  pm_arena_release(&n.arena);
  return status;
}

/* Compacts a table with `bucket = -2`. Its writers put all records of a partition in one
 * "postponed" bucket. This moves them to level 0 of the real buckets, as if they had just been
 * written there. */
#include "engine/merge/key_sort.h"
#include "engine/meta/bucket.h"
#include "engine/read/file/file_stream.h"
#include "engine/read/merge/visit.h"
#include "engine/upkeep/compact/job.h"

enum { BATCH_ROWS = 4096 };

typedef struct mover {
  pm_compaction *job;
  pm_data_target target;
  pm_read read;
  pm_merging merging;
  pm_bucket_function function;
  const paimon_type *bucket_key;
  pm_value *values; /* Room for a bucket key. */
  int64_t next_sequence;
  /* The records read but not yet written, with the columns of `merging.input`; or NULL. */
  paimon_vector *records;
  paimon_vector *buckets; /* INT32: the bucket of each record. */
  paimon_reservation memory;
  size_t *positions; /* 0, 1, 2, ...: the columns to sort by, which are the bucket and the key. */
  pm_buffer scratch;
} mover;

/* A stream of the listed `rows` of `records`. It never splits a key between two batches. */
typedef struct sorted_stream {
  pm_stream stream;
  const paimon_vector *records;
  const uint32_t *rows;
  const bool *starts_key;
  size_t count;
} sorted_stream;

static paimon_status sorted_next(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  sorted_stream *s = (sorted_stream *)stream;
  size_t count = PM_MIN(s->count, BATCH_ROWS);
  while (count < s->count && !s->starts_key[count]) {
    count++;
  }
  *out = NULL;
  s->rows += count;
  s->starts_key += count;
  s->count -= count;
  return count == 0 ? PAIMON_OK : pm_vector_take(out, s->records, s->rows - count, count, err);
}

/* Writes one bucket's sorted records: merged by key to data files, or unmerged to the changelog. */
static paimon_status write_rows(mover *m, sorted_stream sorted, bool changelog, paimon_error *err) {
  pm_stream *input = &sorted.stream;
  pm_stream *merged = NULL;
  pm_data_writer *writer;
  paimon_status status;
  m->target.changelog = changelog;
  PM_TRY(pm_data_writer_new(&writer, &m->job->changes, &m->target, err));
  if (!changelog) {
    PM_STEP(pm_merge_sorted(&merged, &m->merging, input, err));
  }
  PM_STEP(
      pm_compaction_copy(m->job, m->job->helpers, writer, changelog ? input : merged, false, err));
  PM_STEP(pm_data_writer_finish(writer, err));

done:
  pm_stream_free(merged);
  pm_data_writer_free(writer);
  return status;
}

/* Sorts the records by bucket and key. Those of one key stay in the order in which they came. */
static paimon_status sort_records(uint32_t *rows, bool *starts_key, const mover *m,
                                  paimon_error *err) {
  const pm_columns *key = &m->job->store->schema->key;
  paimon_vector *columns;
  PM_TRY(pm_batch_new(&columns, key->count + 1, m->records->length, err));
  columns->children[0] = pm_retain(m->buckets);
  for (size_t i = 0; i < key->count; i++) {
    columns->children[i + 1] = pm_retain(m->records->children[key->items[i]]);
  }
  const paimon_status status =
      pm_key_sort(rows, starts_key, columns, (pm_columns){m->positions, key->count + 1},
                  &(pm_sequence_rule){0}, err);
  pm_release(columns);
  return status;
}

static paimon_status flush(mover *m, paimon_error *err) {
  const bool logs = pm_opt_is(&m->job->store->options, PM_OPT_CHANGELOG_PRODUCER, "input");
  if (m->records == NULL) {
    return PAIMON_OK;
  }
  const size_t count = m->records->length;
  const int32_t *buckets = m->buckets->values;
  m->scratch.size = 0;
  uint32_t *rows = pm_buffer_extend(&m->scratch, count * (sizeof *rows + sizeof(bool)));
  PM_ALLOCATED(rows);
  bool *starts_key = (bool *)(rows + count);
  PM_TRY(sort_records(rows, starts_key, m, err));
  const pm_stream functions = {sorted_next, pm_stream_free_nothing};
  for (size_t start = 0, end = 0; start < count; start = end) {
    m->target.bucket = buckets[rows[start]];
    while (end < count && buckets[rows[end]] == m->target.bucket) {
      end++;
    }
    const sorted_stream sorted = {functions, m->records, rows + start, starts_key + start,
                                  end - start};
    PM_TRY(write_rows(m, sorted, false, err));
    if (logs) {
      PM_TRY(write_rows(m, sorted, true, err));
    }
  }
  pm_vector_truncate(m->buckets, 0);
  pm_release(m->records);
  m->records = NULL;
  return PAIMON_OK;
}

static paimon_status add_batch(const paimon_vector *batch, void *context, paimon_error *err) {
  mover *m = context;
  const pm_store *store = m->job->store;
  const pm_columns *key = &store->schema->bucket_key;
  PM_TRY(pm_compaction_step(m->job, batch->length, err));
  PM_TRY(pm_collect_batch(batch, &m->records, err));
  const size_t first = m->records->length - batch->length;
  int64_t *sequences = m->records->children[m->merging.sequence]->values;
  for (size_t row = 0; row < batch->length; row++) {
    for (size_t i = 0; i < key->count; i++) {
      m->values[i] = pm_vector_get(batch->children[key->items[i]], row);
    }
    const int64_t hash = pm_bucket_hash(m->function, m->bucket_key, m->values, &m->scratch);
    const int32_t bucket = pm_bucket_of(m->function, hash, m->target.total_buckets);
    PM_TRY(pm_vector_append(m->buckets, (pm_value){.integer = bucket}, err));
    sequences[first + row] = m->next_sequence++;
  }
  PM_TRY(pm_buffer_check(&m->scratch, err));
  /* Flush at half the memory, as a growing vector may double, or before offsets pass 31 bits. */
  const size_t most = (size_t)PM_MIN(store->context->memory / 2, 1 << 29);
  const size_t size = pm_vector_size(m->records) + m->records->length * 2 * sizeof(uint32_t);
  const size_t sorting = m->records->length * PM_SORT_ROW_BYTES;
  if (size > most ||
      paimon_reservation_resize(&m->memory, most / 4, size + sorting) < size + sorting) {
    return flush(m, err);
  }
  return PAIMON_OK;
}

static paimon_status move_records(mover *m, pm_run postponed, paimon_error *err) {
  pm_stream *stream;
  paimon_status status;
  m->memory = paimon_reservation_of(m->job->store->context->budget);
  PM_STEP(pm_vector_new(&m->buckets, PAIMON_LAYOUT_INT32, 0, 0, err));
  PM_STEP(pm_run_stream_new(&stream, &m->merging.input, postponed, err));
  PM_STEP(pm_stream_visit(stream, add_batch, m, err));
  PM_STEP(flush(m, err));

done:
  pm_release(m->records);
  pm_release(m->buckets);
  paimon_reservation_release(&m->memory);
  pm_buffer_release(&m->scratch);
  return status;
}

/* Chooses the number of buckets for a partition that has none yet: the configured number, or else
 * enough for the postponed rows or bytes. */
static paimon_status first_bucket_count(int32_t *out, const pm_options *options, pm_run postponed,
                                        paimon_error *err) {
  const bool by_rows = pm_opt_given(options, PM_OPT_POSTPONE_TARGET_ROW_NUM_PER_BUCKET) != NULL;
  const pm_option_id id = pm_opt_given(options, PM_OPT_POSTPONE_DEFAULT_BUCKET_NUM) != NULL
                              ? PM_OPT_POSTPONE_DEFAULT_BUCKET_NUM
                          : by_rows ? PM_OPT_POSTPONE_TARGET_ROW_NUM_PER_BUCKET
                                    : PM_OPT_POSTPONE_TARGET_SIZE_PER_BUCKET;
  int64_t count;
  PM_TRY(pm_opt_number(&count, options, id, err));
  if (id != PM_OPT_POSTPONE_DEFAULT_BUCKET_NUM && count > 0) {
    const int64_t in_each = count;
    pm_int128 total = 0;
    for (size_t i = 0; i < postponed.count; i++) {
      const pm_data_file *file = &postponed.files[i].entry->file;
      total += by_rows ? file->rows : file->size;
    }
    count = (int64_t)PM_MIN((total - 1) / in_each + 1, (pm_int128)INT64_MAX);
  }
  if (count < 1 || count > INT32_MAX) {
    return pm_invalid(err, "option '%s' is out of range", pm_opt_key(id));
  }
  *out = (int32_t)count;
  return PAIMON_OK;
}

/* Takes the number of buckets and the next sequence number from a file in a real bucket. */
static paimon_status note_existing_file(mover *m, const pm_entry *entry, paimon_error *err) {
  if (entry->total_buckets <= 0 || entry->file.max_sequence > INT64_MAX / 2 ||
      (m->target.total_buckets > 0 && m->target.total_buckets != entry->total_buckets)) {
    return pm_corrupt(err, "'%s' has a bad number of buckets or sequence number", entry->file.name);
  }
  m->target.total_buckets = entry->total_buckets;
  m->next_sequence = PM_MAX(m->next_sequence, entry->file.max_sequence + 1);
  return PAIMON_OK;
}

static int oldest_first(const void *left, const void *right) {
  const pm_live_file *a = left;
  const pm_live_file *b = right;
  const int order = PM_ORDER(a->entry->file.creation_time, b->entry->file.creation_time);
  return order != 0 ? order : PM_ORDER(a->ordinal, b->ordinal);
}

paimon_status pm_compact_postponed(pm_compaction *job, pm_arena *arena, pm_run files,
                                   paimon_error *err) {
  const pm_store *store = job->store;
  const pm_schema *schema = store->schema;
  if (store->settings.snapshot_ordering) {
    return pm_unsupported(
        err, "compacting postponed buckets is not supported with sequence.snapshot-ordering");
  }
  mover m = {.job = job, .target = pm_compaction_target(job, files.files->entry, 0)};
  m.target.total_buckets = 0;
  pm_live_file *sorted = PM_NEW(arena, pm_live_file, files.count);
  PM_ALLOCATED(sorted);
  pm_run postponed = {sorted, 0};
  for (size_t i = 0; i < files.count; i++) {
    if (files.files[i].entry->bucket == PM_BUCKET_POSTPONE) {
      sorted[postponed.count++] = files.files[i];
    } else {
      PM_TRY(note_existing_file(&m, files.files[i].entry, err));
    }
  }
  qsort(sorted, postponed.count, sizeof *sorted, oldest_first);
  if (m.target.total_buckets == 0) {
    PM_TRY(first_bucket_count(&m.target.total_buckets, &store->options, postponed, err));
  }
  PM_ALLOCATED(m.bucket_key = pm_columns_type(arena, schema->row, &schema->bucket_key));
  PM_ALLOCATED(m.values = PM_NEW(arena, pm_value, schema->bucket_key.count));
  PM_ALLOCATED(m.positions = PM_NEW(arena, size_t, schema->key.count + 1));
  for (size_t i = 0; i <= schema->key.count; i++) {
    m.positions[i] = i;
  }
  PM_TRY(pm_bucket_function_of(&m.function, &store->options, m.bucket_key, err));
  PM_TRY(pm_read_records(&m.read, arena, store, err));
  m.read.exact_kinds = true;
  PM_TRY(pm_merging_init(&m.merging, arena, &m.read, err));
  /* All records are in level 0, so the merge needs no level column. Without that column, the
   * batches can also be written to a changelog as they are. */
  m.merging.level = PM_ABSENT;
  m.merging.input = m.read;
  PM_TRY(move_records(&m, postponed, err));
  job->unfinished = true;
  return pm_compaction_remove(job, postponed, err);
}

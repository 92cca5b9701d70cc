/* Moves the records that wait in a partition's postponed bucket to level 0 of its real buckets, as
 * if they had just been written there. */
#include "engine/meta/bucket.h"
#include "engine/read/file/file_stream.h"
#include "engine/upkeep/compact/job.h"

enum { BATCH_ROWS = 4096 };

typedef struct routed {
  int32_t bucket;
  uint32_t row;
} routed;

typedef struct mover {
  pm_compaction *job;
  pm_data_target target;
  pm_read read;
  pm_merging merging;
  pm_bucket_function function;
  const paimon_type *bucket_key;
  pm_value *values; /* Room for a bucket key. */
  int64_t next_sequence;
  paimon_vector *records; /* Those read and not yet written, in the slots of `merging.input`. */
  pm_buffer routes;       /* Of routed: one for each record. */
  pm_buffer scratch;
} mover;

/* Some of the mover's records, in batches that each end with a whole key. */
typedef struct sorted_stream {
  pm_stream stream;
  const mover *m;
  const uint32_t *rows;
  size_t count;
} sorted_stream;

static int compare_keys(const mover *m, uint32_t a, uint32_t b) {
  const pm_columns *key = &m->job->store->schema->key;
  int order = 0;
  for (size_t i = 0; order == 0 && i < key->count; i++) {
    const paimon_vector *column = m->records->children[key->items[i]];
    order = pm_vector_compare(column, a, column, b);
  }
  return order;
}

static int by_bucket_and_key(const void *left, const void *right, void *context) {
  const routed *a = left;
  const routed *b = right;
  int order = PM_ORDER(a->bucket, b->bucket);
  order = order != 0 ? order : compare_keys(context, a->row, b->row);
  return order != 0 ? order : PM_ORDER(a->row, b->row);
}

static paimon_status sorted_next(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  sorted_stream *s = (sorted_stream *)stream;
  size_t count = PM_MIN(s->count, BATCH_ROWS);
  while (count < s->count && compare_keys(s->m, s->rows[count - 1], s->rows[count]) == 0) {
    count++;
  }
  *out = NULL;
  s->rows += count;
  s->count -= count;
  return count == 0 ? PAIMON_OK : pm_vector_take(out, s->m->records, s->rows - count, count, err);
}

static void sorted_free(pm_stream *stream) {
  (void)stream; /* It lives on the stack. */
}

/* Writes one bucket's sorted records: merged as data, or as they are as changelog. */
static paimon_status write_rows(mover *m, const uint32_t *rows, size_t count, bool changelog,
                                paimon_error *err) {
  sorted_stream sorted = {{sorted_next, sorted_free}, m, rows, count};
  pm_stream *input = &sorted.stream;
  pm_stream *merged = NULL;
  pm_data_writer *writer;
  paimon_status status;
  m->target.changelog = changelog;
  PM_TRY(pm_data_writer_new(&writer, &m->job->changes, &m->target, err));
  if (!changelog) {
    PM_STEP(pm_merge_streams(&merged, &m->merging, &input, 1, err));
  }
  PM_STEP(pm_compaction_copy(m->job, writer, changelog ? input : merged, false, err));
  PM_STEP(pm_data_writer_finish(writer, err));

done:
  pm_stream_free(merged);
  pm_data_writer_free(writer);
  return status;
}

static paimon_status flush(mover *m, paimon_error *err) {
  const bool logs = pm_opt_is(&m->job->store->options, PM_OPT_CHANGELOG_PRODUCER, "input");
  routed *routes = PM_ITEMS(m->routes, routed);
  const size_t count = PM_ITEM_COUNT(m->routes, routed);
  if (count == 0) {
    return PAIMON_OK;
  }
  qsort_r(routes, count, sizeof *routes, by_bucket_and_key, m);
  m->scratch.size = 0;
  uint32_t *rows = pm_buffer_extend(&m->scratch, count * sizeof *rows);
  PM_ALLOCATED(rows);
  for (size_t start = 0, end = 0; start < count; start = end) {
    m->target.bucket = routes[start].bucket;
    for (; end < count && routes[end].bucket == m->target.bucket; end++) {
      rows[end] = routes[end].row;
    }
    PM_TRY(write_rows(m, rows + start, end - start, false, err));
    if (logs) {
      PM_TRY(write_rows(m, rows + start, end - start, true, err));
    }
  }
  m->routes.size = 0;
  pm_release(m->records);
  m->records = NULL;
  return PAIMON_OK;
}

static paimon_status add_batch(mover *m, const paimon_vector *batch, paimon_error *err) {
  const pm_store *store = m->job->store;
  const pm_columns *key = &store->schema->bucket_key;
  if (m->records == NULL) {
    PM_TRY(pm_vector_like(&m->records, batch, batch->length, err));
  }
  const size_t first = m->records->length;
  PM_TRY(pm_vector_append_range(m->records, batch, 0, batch->length, err));
  int64_t *sequences = m->records->children[m->merging.sequence]->values;
  for (size_t row = 0; row < batch->length; row++) {
    for (size_t i = 0; i < key->count; i++) {
      m->values[i] = pm_vector_get(batch->children[key->items[i]], row);
    }
    const int64_t hash = pm_bucket_hash(m->function, m->bucket_key, m->values, &m->scratch);
    const routed route = {pm_bucket_of(m->function, hash, m->target.total_buckets),
                          (uint32_t)(first + row)};
    pm_buffer_append(&m->routes, &route, sizeof route);
    sequences[first + row] = m->next_sequence++;
  }
  PM_TRY(pm_buffer_check(&m->scratch, err));
  PM_TRY(pm_buffer_check(&m->routes, err));
  /* Growing vectors take up to twice their size, and offsets have 31 bits. */
  const int64_t budget = PM_MIN(store->context->memory / 2, 1 << 29);
  return (int64_t)(pm_vector_size(m->records) + m->routes.size) > budget ? flush(m, err)
                                                                         : PAIMON_OK;
}

static paimon_status move_records(mover *m, pm_run waiting, paimon_error *err) {
  pm_feed feed = {0};
  paimon_status status;
  PM_STEP(pm_run_stream_new(&feed.stream, &m->merging.input, waiting, err));
  while (feed.stream != NULL) {
    PM_STEP(pm_feed_advance(&feed, err));
    PM_STEP(pm_compaction_step(m->job, pm_feed_left(&feed), err));
    if (pm_feed_left(&feed) > 0) {
      PM_STEP(add_batch(m, feed.batch, err));
    }
  }
  PM_STEP(flush(m, err));

done:
  pm_feed_release(&feed);
  pm_release(m->records);
  pm_buffer_release(&m->routes);
  pm_buffer_release(&m->scratch);
  return status;
}

/* The number of buckets for a partition that has none yet: the one that is set, or else enough for
 * the rows or the bytes that wait. */
static paimon_status first_bucket_count(int32_t *out, const pm_options *options, pm_run waiting,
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
    for (size_t i = 0; i < waiting.count; i++) {
      const pm_data_file *file = &waiting.files[i].entry->file;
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
static paimon_status follow(mover *m, const pm_entry *entry, paimon_error *err) {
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
  pm_run waiting = {sorted, 0};
  for (size_t i = 0; i < files.count; i++) {
    if (files.files[i].entry->bucket == PM_BUCKET_POSTPONE) {
      sorted[waiting.count++] = files.files[i];
    } else {
      PM_TRY(follow(&m, files.files[i].entry, err));
    }
  }
  qsort(sorted, waiting.count, sizeof *sorted, oldest_first);
  if (m.target.total_buckets == 0) {
    PM_TRY(first_bucket_count(&m.target.total_buckets, &store->options, waiting, err));
  }
  PM_ALLOCATED(m.bucket_key = pm_columns_type(arena, schema->row, &schema->bucket_key));
  PM_ALLOCATED(m.values = PM_NEW(arena, pm_value, schema->bucket_key.count));
  PM_TRY(pm_bucket_function_of(&m.function, &store->options, m.bucket_key, err));
  PM_TRY(pm_read_records(&m.read, arena, store, err));
  m.read.exact_kinds = true;
  PM_TRY(pm_merging_init(&m.merging, arena, &m.read, err));
  /* Every record is of level 0, and a changelog takes the input's batches as they are. */
  m.merging.level = PM_ABSENT;
  m.merging.input = m.read;
  PM_TRY(move_records(&m, waiting, err));
  job->unfinished = true;
  return pm_compaction_remove(job, waiting, err);
}

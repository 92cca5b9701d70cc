/* Writes buffers to data files, and keeps the buffers within the write's memory. The first few
 * buckets keep their last file open between flushes, so that files can be larger than the
 * buffer. */
#include "engine/merge/key_sort.h"
#include "engine/write/write.h"

enum {
  OPEN_BUCKETS = 4,
  /* Rows that need no sorting are flushed at this size, while they are still in the CPU's
   * caches. */
  STREAM_BYTES = 16 << 20,
};

typedef struct flush_job {
  pm_job job;
  const pm_write_rules *rules;
  pm_segment *segment;
  pm_data_target target;
  pm_buffered rows; /* The job holds a reference to their buffer. There may be no rows. */
  bool closes;
} flush_job;

static void segment_clear(void *self) {
  pm_segment *segment = self;
  for (size_t i = 0; i < PM_ITEM_COUNT(segment->listed, pm_listed); i++) {
    pm_release(PM_ITEMS(segment->listed, pm_listed)[i].file.deletions);
  }
  pm_buffer_release(&segment->listed);
  pm_data_writer_free(segment->data);
  pm_data_writer_free(segment->changelog);
  pm_changes_release(&segment->changes);
  pm_release(segment->run);
}

paimon_status pm_segment_new(pm_segment **out, int64_t start, int64_t end, paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, segment_clear));
  (*out)->start = start;
  (*out)->end = end;
  return PAIMON_OK;
}

void pm_segments_drop(pm_buffer *segments, int64_t end, const pm_store *store) {
  for (; segments->size > 0; segments->size -= sizeof(void *)) {
    pm_segment *last = PM_POINTERS(*segments, pm_segment)[PM_POINTER_COUNT(*segments) - 1];
    if (last->end <= end) {
      break;
    }
    if (store != NULL) {
      pm_changes_discard(&last->changes, store);
    }
    pm_release(last);
  }
}

pm_data_target pm_bucket_target(const paimon_write *write, const pm_bucket *bucket) {
  const int32_t buckets = write->store->settings.buckets;
  return (pm_data_target){.store = write->store,
                          .partition = bucket->partition->name,
                          .bucket = buckets == PM_BUCKET_POSTPONE ? buckets : bucket->number,
                          .total_buckets = buckets,
                          .keeps_row_ids = bucket->keeps_row_ids};
}

static paimon_status write_batch(const paimon_vector *batch, void *writer, paimon_error *err) {
  if (!pm_data_writer_continues(writer, batch)) {
    PM_TRY(pm_data_writer_finish(writer, err));
  }
  return pm_data_writer_write(writer, batch, err);
}

static paimon_status close_writer(pm_data_writer **writer, paimon_error *err) {
  const paimon_status status = *writer == NULL ? PAIMON_OK : pm_data_writer_finish(*writer, err);
  pm_data_writer_free(*writer);
  *writer = NULL;
  return status;
}

static paimon_status write_rows(const flush_job *job, paimon_error *err) {
  pm_segment *segment = job->segment;
  if (segment->data == NULL) {
    pm_data_target target = job->target;
    PM_TRY(pm_data_writer_new(&segment->data, &segment->changes, &target, err));
    target.changelog = job->rules->input_changelog;
    if (target.changelog) {
      PM_TRY(pm_data_writer_new(&segment->changelog, &segment->changes, &target, err));
    }
  }
  const pm_receiver changelog = {segment->changelog != NULL ? write_batch : NULL,
                                 segment->changelog};
  if (job->rows.count > 0) {
    PM_TRY(pm_buffered_emit(job->rules, job->rows, (pm_receiver){write_batch, segment->data},
                            changelog, err));
  }
  if (job->closes) {
    PM_TRY(close_writer(&segment->data, err));
    PM_TRY(close_writer(&segment->changelog, err));
  }
  return PAIMON_OK;
}

static paimon_status run_job(pm_job *job, paimon_error *err) {
  const flush_job *flush = (flush_job *)job;
  return pm_within(write_rows(flush, err), err, "cannot write to '%s'", flush->target.store->path);
}

static void free_job(pm_job *job) {
  pm_release(((flush_job *)job)->rows.buffer);
  free(job);
}

static pm_segment *open_segment(const pm_bucket *bucket) {
  const size_t count = PM_POINTER_COUNT(bucket->segments);
  pm_segment *last = count == 0 ? NULL : PM_POINTERS(bucket->segments, pm_segment)[count - 1];
  return last != NULL && last->open ? last : NULL;
}

/* Starts a job that writes rows to the bucket's open segment, or to a new one. With `closes`, the
 * job also finishes the file. */
static paimon_status flush_rows(paimon_write *write, pm_bucket *bucket, int64_t start, int64_t end,
                                bool closes, paimon_error *err) {
  pm_segment *segment = open_segment(bucket);
  if (start == end && (segment == NULL || !closes)) {
    return PAIMON_OK;
  }
  if (segment == NULL) {
    PM_TRY(pm_buffer_reserve(&bucket->segments, sizeof(void *))
               ? pm_segment_new(&segment, start, end, err)
               : pm_no_memory(err));
    pm_buffer_append(&bucket->segments, &segment, sizeof(void *));
  }
  flush_job *job = malloc(sizeof *job);
  PM_ALLOCATED(job);
  *job = (flush_job){{run_job, free_job, .series = &segment->series},
                     &write->rules,
                     segment,
                     pm_bucket_target(write, bucket),
                     .closes = closes};
  if (start < end) {
    job->rows = pm_bucket_rows(bucket, start, end);
    job->job.bytes = bucket->bytes / bucket->buffer->length * job->rows.count;
    pm_retain(job->rows.buffer);
  }
  job->target.first_sequence = bucket->first_sequence + start;
  job->target.block_bytes = closes ? 0 : (int64_t)write->memory / (2 * (int64_t)OPEN_BUCKETS);
  job->target.pool = write->jobs.threads > 0 ? write->jobs.pool : NULL;
  segment->end = end;
  segment->open = !closes;
  pm_job_queue_add(&write->jobs, &job->job);
  return PAIMON_OK;
}

paimon_status pm_bucket_close(paimon_write *write, pm_bucket *bucket, paimon_error *err) {
  return flush_rows(write, bucket, bucket->flushed, bucket->flushed, true, err);
}

static paimon_status flush(paimon_write *write, pm_bucket *bucket, bool closes, paimon_error *err) {
  pm_pending *p = &write->pending;
  PM_TRY(pm_partition_set_stale(p, bucket->partition, err)); /* So that views let go of its runs. */
  int64_t start = bucket->flushed;
  for (size_t m = 0; m < PM_ITEM_COUNT(p->marks, pm_mark); m++) {
    const int64_t cut = pm_bucket_rows_at(p, bucket, m);
    if (cut >= start) {
      PM_TRY(flush_rows(write, bucket, start, cut, true, err));
      start = cut;
    }
  }
  PM_TRY(flush_rows(write, bucket, start, bucket->rows, closes, err));
  pm_segments_drop(&bucket->runs, 0, NULL);
  pm_map_release(&bucket->removed);
  pm_release(bucket->buffer);
  bucket->buffer = NULL;
  bucket->flushed = bucket->rows;
  bucket->retracts = false;
  pm_bucket_measure(write, bucket);
  return PAIMON_OK;
}

paimon_status pm_bucket_flush(paimon_write *write, pm_bucket *bucket, paimon_error *err) {
  return flush(write, bucket, true, err);
}

/* A buffer's memory. Spare capacity does not count, because its pages are never touched. */
static size_t bytes_in_use(const paimon_vector *vector) {
  size_t bytes = vector->length * pm_layout_width(vector->layout) + vector->bytes.size;
  for (size_t i = 0; i < vector->child_count; i++) {
    const paimon_vector *child = vector->children[i];
    bytes += child->child_count > 0
                 ? bytes_in_use(child)
                 : child->length * pm_layout_width(child->layout) + child->bytes.size;
  }
  return bytes;
}

void pm_bucket_measure(paimon_write *write, pm_bucket *bucket) {
  enum { COLUMN_BYTES = 256 };
  const paimon_vector *buffer = bucket->buffer;
  write->pending.bytes -= bucket->bytes;
  bucket->bytes = 0;
  if (buffer != NULL) {
    bucket->bytes = bytes_in_use(buffer) + buffer->child_count * COLUMN_BYTES +
                    (write->rules.engine != NULL ? buffer->length * PM_SORT_ROW_BYTES : 0);
  }
  write->pending.bytes += bucket->bytes;
}

/* Flushes large buffers of a table without a primary key early. It skips a buffer that spans a mark
 * (savepoint), because each mark ends a file, and small statements would make many small files. */
static paimon_status stream_unsorted(paimon_write *write, size_t in_flight, paimon_error *err) {
  const pm_pending *p = &write->pending;
  const size_t marks = PM_ITEM_COUNT(p->marks, pm_mark);
  for (size_t i = 0; i < PM_MIN(PM_POINTER_COUNT(p->buckets), (size_t)OPEN_BUCKETS); i++) {
    pm_bucket *bucket = PM_POINTERS(p->buckets, pm_bucket)[i];
    if (bucket->bytes >= STREAM_BYTES &&
        (marks == 0 || pm_bucket_rows_at(p, bucket, marks - 1) <= bucket->flushed)) {
      PM_TRY(flush(write, bucket, false, err));
      PM_TRY(pm_job_queue_reduce(&write->jobs, PM_MIN(in_flight, (size_t)3 * STREAM_BYTES), err));
    }
  }
  return PAIMON_OK;
}

/* Grows the write's share of the memory budget to somewhat more than `needed`. Even if the budget
 * is spent, it gets `hash_bytes` plus an eighth of `write->memory`, to avoid tiny files. */
static void reserve_memory(paimon_write *write, size_t needed, size_t hash_bytes) {
  const size_t least = hash_bytes + PM_MAX(write->memory / 8, (size_t)PM_LEAST_WRITE_MEMORY);
  const size_t wanted = PM_MIN(needed + needed / 4 + PM_LEAST_WRITE_MEMORY, write->memory);
  const size_t granted = paimon_reservation_resize(&write->reservation, least, wanted);
  write->memory_allowed = granted < wanted ? granted : write->memory;
}

paimon_status pm_write_limit_memory(paimon_write *write, paimon_error *err) {
  const pm_pending *p = &write->pending;
  /* Key hashes take up to half of the memory. With worker threads, the rest is split evenly between
   * the buffers that are filling and those that are being written to files. */
  const size_t hash_bytes = pm_hash_maps_size(&write->router.hashes) +
                            PM_MIN(p->hash_count, pm_write_most_hashes(write)) * sizeof(uint32_t);
  const size_t needed = hash_bytes + (write->jobs.threads > 0 ? 2 * p->bytes : p->bytes);
  if (needed >= write->reservation.size) {
    reserve_memory(write, needed, hash_bytes);
  }
  const size_t room = write->memory_allowed - hash_bytes;
  const size_t in_flight = write->jobs.threads > 0 ? room / 2 : 0;
  if (p->bytes < room - in_flight) {
    return write->rules.engine == NULL && p->bytes >= STREAM_BYTES
               ? stream_unsorted(write, in_flight, err)
               : PAIMON_OK;
  }
  /* Do not flush buffers smaller than half the average, as they would make tiny files. Flushing the
   * others still frees over half of the memory. */
  const size_t least = p->bytes / (2 * PM_POINTER_COUNT(p->buckets));
  for (size_t i = 0; i < PM_POINTER_COUNT(p->buckets); i++) {
    pm_bucket *bucket = PM_POINTERS(p->buckets, pm_bucket)[i];
    if (bucket->bytes >= least) {
      PM_TRY(flush(write, bucket, i >= OPEN_BUCKETS, err));
    } else if (bucket->bytes == 0) {
      PM_TRY(pm_bucket_close(write, bucket, err)); /* An unfinished file holds memory too. */
    }
  }
  paimon_reservation_resize(&write->reservation, 0, hash_bytes + p->bytes + in_flight);
  /* Wait until the flush jobs hold at most `in_flight` bytes. Allow an eighth more, because buffers
   * overshoot their limit by a few rows, and we would otherwise wait at every flush. */
  return pm_job_queue_reduce(&write->jobs, in_flight + in_flight / 8, err);
}

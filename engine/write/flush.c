/* From buffers to files. */
#include "engine/write/key_sort.h"
#include "engine/write/write.h"

static void piece_clear(void *self) {
  pm_piece *piece = self;
  for (size_t i = 0; i < PM_ITEM_COUNT(piece->listed, pm_listed); i++) {
    pm_release(PM_ITEMS(piece->listed, pm_listed)[i].file.deletions);
  }
  pm_buffer_release(&piece->listed);
  pm_changes_release(&piece->changes);
  pm_release(piece->run);
  pm_release(piece->rows.buffer);
}

paimon_status pm_piece_new(pm_piece **out, const pm_bucket *bucket, int64_t start, int64_t end,
                           paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, piece_clear));
  (*out)->start = start;
  (*out)->end = end;
  (*out)->rows = (pm_buffered){pm_retain(bucket->buffer), (size_t)(start - bucket->flushed),
                               (size_t)(end - start), bucket->first_sequence + start};
  return PAIMON_OK;
}

void pm_pieces_drop(pm_buffer *pieces, int64_t end, const pm_store *store) {
  for (; pieces->size > 0; pieces->size -= sizeof(void *)) {
    pm_piece *last = PM_POINTERS(*pieces, pm_piece)[PM_POINTER_COUNT(*pieces) - 1];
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
  return pm_data_writer_write(writer, batch, err);
}

static paimon_status write_piece(pm_job *job, paimon_error *err) {
  pm_piece *piece = (pm_piece *)((char *)job - offsetof(pm_piece, job));
  pm_data_target target = piece->target;
  pm_data_writer *data = NULL;
  pm_data_writer *changelog = NULL;
  paimon_status status;
  target.first_sequence = piece->rows.first_sequence;
  PM_STEP(pm_data_writer_new(&data, &piece->changes, &target, err));
  /* Postponed rows make their changelog when they reach their buckets. */
  if (piece->rules->input_changelog && target.bucket != PM_BUCKET_POSTPONE) {
    target.changelog = true;
    PM_STEP(pm_data_writer_new(&changelog, &piece->changes, &target, err));
  }
  PM_STEP(pm_buffered_emit(piece->rules, piece->rows, (pm_receiver){write_batch, data},
                           (pm_receiver){changelog != NULL ? write_batch : NULL, changelog}, err));
  PM_STEP(pm_data_writer_finish(data, err));
  if (changelog != NULL) {
    PM_STEP(pm_data_writer_finish(changelog, err));
  }

done:
  pm_data_writer_free(data);
  pm_data_writer_free(changelog);
  pm_release(piece->rows.buffer);
  piece->rows.buffer = NULL;
  return pm_within(status, err, "cannot write to '%s'", target.store->path);
}

static paimon_status flush_rows(paimon_write *write, pm_bucket *bucket, int64_t start, int64_t end,
                                paimon_error *err) {
  pm_piece *piece;
  if (!pm_buffer_reserve(&bucket->pieces, sizeof(void *))) {
    return pm_no_memory(err);
  }
  PM_TRY(pm_piece_new(&piece, bucket, start, end, err));
  pm_buffer_append(&bucket->pieces, &piece, sizeof(void *));
  piece->rules = &write->rules;
  piece->target = pm_bucket_target(write, bucket);
  piece->job.run = write_piece;
  piece->job.bytes = bucket->bytes / bucket->buffer->length * (size_t)(end - start);
  pm_workers_add(&write->workers, &piece->job);
  return PAIMON_OK;
}

paimon_status pm_bucket_flush(paimon_write *write, pm_bucket *bucket, paimon_error *err) {
  const pm_pending *p = &write->pending;
  int64_t start = bucket->flushed;
  for (size_t m = 0; m < PM_ITEM_COUNT(p->marks, pm_mark); m++) {
    const pm_mark *mark = PM_ITEMS(p->marks, pm_mark) + m;
    const int64_t cut = bucket->index < mark->bucket_count ? mark->counts[2 * bucket->index] : 0;
    if (cut > start) {
      PM_TRY(flush_rows(write, bucket, start, cut, err));
      start = cut;
    }
  }
  if (bucket->rows > start) {
    PM_TRY(flush_rows(write, bucket, start, bucket->rows, err));
  }
  pm_pieces_drop(&bucket->runs, 0, NULL);
  pm_map_release(&bucket->removed);
  pm_release(bucket->buffer);
  bucket->buffer = NULL;
  bucket->flushed = bucket->rows;
  bucket->retracts = false;
  pm_bucket_measure(write, bucket);
  return PAIMON_OK;
}

/* Room beyond the rows is never touched, and so takes no memory. */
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

paimon_status pm_write_limit_memory(paimon_write *write, paimon_error *err) {
  const pm_pending *p = &write->pending;
  if (p->bytes < write->flush_bytes) {
    return PAIMON_OK;
  }
  /* Those below this size hold less than half, and would make tiny files. */
  const size_t least = p->bytes / (2 * PM_POINTER_COUNT(p->buckets));
  for (size_t i = 0; i < PM_POINTER_COUNT(p->buckets); i++) {
    pm_bucket *bucket = PM_POINTERS(p->buckets, pm_bucket)[i];
    if (bucket->bytes >= least) {
      PM_TRY(pm_bucket_flush(write, bucket, err));
    }
  }
  /* A buffer passes its limit by a few rows, and that must not make the caller wait for it. */
  const size_t in_flight = write->memory - write->flush_bytes;
  return pm_workers_reduce(&write->workers, in_flight + in_flight / 8, err);
}

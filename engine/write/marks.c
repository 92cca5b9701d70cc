/* Marks, which are the savepoints of a write. write.h explains how they work. */
#include "engine/write/write.h"
#include "paimonlite/sys/rows.h"

paimon_status paimon_write_mark(size_t *out, paimon_write *write, paimon_error *err) {
  pm_pending *p = &write->pending;
  PM_TRY(pm_write_enter(write, err));
  pm_mark mark = {
      PM_POINTER_COUNT(p->buckets), PM_POINTER_COUNT(p->masked), NULL, p->edits, p->effects,
      p->overwrite != NULL};
  if (!pm_buffer_reserve(&p->marks, sizeof mark)) {
    return pm_no_memory(err);
  }
  int64_t *count = mark.counts =
      malloc((2 * mark.bucket_count + mark.masked_count + 1) * sizeof *count);
  PM_ALLOCATED(count);
  for (size_t i = 0; i < mark.bucket_count; i++) {
    const pm_bucket *bucket = PM_POINTERS(p->buckets, pm_bucket)[i];
    *count++ = bucket->rows;
    *count++ = (int64_t)bucket->deleted.size;
  }
  for (size_t i = 0; i < mark.masked_count; i++) {
    *count++ = (int64_t)PM_POINTERS(p->masked, pm_masked)[i]->deleted.size;
  }
  *out = PM_ITEM_COUNT(p->marks, pm_mark);
  PM_ITEMS(p->marks, pm_mark)[*out] = mark;
  p->marks.size += sizeof mark;
  return PAIMON_OK;
}

void paimon_write_release(paimon_write *write, size_t mark) {
  pm_buffer *marks = &write->pending.marks;
  for (; PM_ITEM_COUNT(*marks, pm_mark) > mark; marks->size -= sizeof(pm_mark)) {
    free(PM_ITEMS(*marks, pm_mark)[PM_ITEM_COUNT(*marks, pm_mark) - 1].counts);
  }
}

/* Drops a file's deletion vector, which is rebuilt from the `deleted` list when it is next
 * needed. */
static void forget_vector(pm_listed *listed) {
  pm_release(listed->file.deletions);
  listed->file.deletions = NULL;
  listed->deleted_count = 0;
}

static void forget_vectors(const pm_buffer *segments) {
  for (size_t i = 0; i < PM_POINTER_COUNT(*segments); i++) {
    const pm_buffer *listed = &PM_POINTERS(*segments, pm_segment)[i]->listed;
    for (size_t j = 0; j < PM_ITEM_COUNT(*listed, pm_listed); j++) {
      forget_vector(PM_ITEMS(*listed, pm_listed) + j);
    }
  }
}

/* Cuts the bucket back to these sizes, and returns whether that changed anything. */
static bool roll_bucket_back(paimon_write *write, pm_bucket *bucket, int64_t rows, size_t deleted) {
  const bool changed = rows < bucket->rows || deleted < bucket->deleted.size;
  if (deleted < bucket->deleted.size) {
    bucket->deleted.size = deleted;
    forget_vectors(&bucket->segments);
    forget_vectors(&bucket->runs);
  }
  if (rows < bucket->rows) {
    pm_segments_drop(&bucket->segments, rows, write->store);
    pm_segments_drop(&bucket->runs, rows, NULL);
    bucket->rows = rows;
    bucket->flushed = PM_MIN(bucket->flushed, rows);
    if (bucket->buffer != NULL) {
      pm_vector_truncate(bucket->buffer, (size_t)(rows - bucket->flushed));
    }
    pm_bucket_measure(write, bucket);
  }
  return changed;
}

paimon_status paimon_write_rollback(paimon_write *write, size_t mark, paimon_error *err) {
  pm_pending *p = &write->pending;
  PM_TRY(pm_write_enter(write, err));
  if (mark >= PM_ITEM_COUNT(p->marks, pm_mark)) {
    return pm_invalid(err, "the write has no mark %zu", mark);
  }
  PM_TRY(pm_write_end_on_failure(write, pm_job_queue_finish(&write->jobs, err), err));
  paimon_write_release(write, mark + 1);
  const pm_mark *m = PM_ITEMS(p->marks, pm_mark) + mark;
  const bool ends_overwrite = p->overwrite != NULL && !m->overwrites;
  bool changed = ends_overwrite;
  if (ends_overwrite) {
    pm_release(p->overwrite);
    p->overwrite = NULL;
  }
  for (size_t i = 0; i < PM_POINTER_COUNT(p->buckets); i++) {
    pm_bucket *bucket = PM_POINTERS(p->buckets, pm_bucket)[i];
    const bool known = i < m->bucket_count;
    changed |= roll_bucket_back(write, bucket, known ? m->counts[2 * i] : 0,
                                known ? (size_t)m->counts[2 * i + 1] : 0);
    if (ends_overwrite || bucket->keys_end > bucket->rows) {
      pm_bucket_forget_keys(write, bucket);
    }
  }
  for (size_t i = 0; i < PM_POINTER_COUNT(p->masked); i++) {
    pm_masked *masked = PM_POINTERS(p->masked, pm_masked)[i];
    const size_t size = i < m->masked_count ? (size_t)m->counts[2 * m->bucket_count + i] : 0;
    if (size < masked->deleted.size) {
      masked->deleted.size = size;
      forget_vector(&masked->listed);
      changed = true;
    }
  }
  p->edits = m->edits;
  p->effects = m->effects;
  if (changed) {
    pm_editor_free(p->editor);
    p->editor = NULL;
    write->epoch++;
    pm_write_invalidate_view(write);
  }
  return PAIMON_OK;
}

/* Marks, which are the savepoints of a write. write.h explains how they work. Making one costs
 * nothing for each bucket. Instead, each bucket and masked file has a `history`, to which it adds
 * its sizes at its first change after a mark. */
#include "engine/write/write.h"
#include "paimonlite/sys/rows.h"

/* An item of a history. It has the sizes as they were when the mark `serial` was made. They were
 * the same at every earlier mark that is later than the previous item's. */
typedef struct sizes {
  uint64_t serial;
  int64_t rows;
  size_t deleted; /* The size in bytes of the list `deleted`. */
} sizes;

paimon_status paimon_write_mark(size_t *out, paimon_write *write, paimon_error *err) {
  pm_pending *p = &write->pending;
  PM_TRY(pm_write_enter(write, err));
  const pm_mark mark = {++p->marks_made, p->edits, p->effects, p->overwrite != NULL};
  if (!pm_buffer_reserve(&p->marks, sizeof mark)) {
    return pm_no_memory(err);
  }
  *out = PM_ITEM_COUNT(p->marks, pm_mark);
  pm_buffer_append(&p->marks, &mark, sizeof mark);
  return PAIMON_OK;
}

void paimon_write_release(paimon_write *write, size_t mark) {
  pm_buffer *marks = &write->pending.marks;
  marks->size = PM_MIN(mark, PM_ITEM_COUNT(*marks, pm_mark)) * sizeof(pm_mark);
}

/* The position of the item that has the sizes at `mark`. If nothing has changed since the mark,
 * there is none, and this gives the number of items. */
static size_t position_at(const pm_buffer *history, const pm_mark *mark) {
  size_t low = 0;
  for (size_t high = PM_ITEM_COUNT(*history, sizes); low < high;) {
    const size_t middle = low + (high - low) / 2;
    if (PM_ITEMS(*history, sizes)[middle].serial < mark->serial) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/* Adds `now` to the history, unless that has the sizes at the latest mark already. */
static paimon_status remember(pm_buffer *history, const pm_pending *p, sizes now,
                              paimon_error *err) {
  const pm_mark *marks = PM_ITEMS(p->marks, pm_mark);
  const size_t count = PM_ITEM_COUNT(*history, sizes);
  size_t mark = PM_ITEM_COUNT(p->marks, pm_mark);
  if (mark == 0 || position_at(history, &marks[mark - 1]) < count) {
    return PAIMON_OK;
  }
  now.serial = marks[mark - 1].serial;
  /* Drop the items at the end that only served marks which have been released. */
  while (mark > 0 && position_at(history, &marks[mark - 1]) == count) {
    mark--;
  }
  history->size = mark == 0 ? 0 : (position_at(history, &marks[mark - 1]) + 1) * sizeof now;
  return pm_buffer_push(history, &now, sizeof now, err);
}

/* Returns the sizes at a mark, and forgets all that came after it. */
static sizes rewind_to(pm_buffer *history, const pm_mark *mark, sizes now) {
  const size_t at = position_at(history, mark);
  if (at == PM_ITEM_COUNT(*history, sizes)) {
    return now;
  }
  history->size = (at + 1) * sizeof now;
  return PM_ITEMS(*history, sizes)[at];
}

static sizes sizes_of_bucket(const pm_bucket *bucket) {
  return (sizes){.rows = bucket->rows, .deleted = bucket->deleted.size};
}

static sizes sizes_of_masked(const pm_masked *masked) {
  return (sizes){.deleted = masked->deleted.size};
}

paimon_status pm_bucket_will_change(paimon_write *write, pm_bucket *bucket, paimon_error *err) {
  pm_write_invalidate_view(write);
  PM_TRY(pm_partition_set_stale(&write->pending, bucket->partition, err));
  return remember(&bucket->history, &write->pending, sizes_of_bucket(bucket), err);
}

paimon_status pm_masked_will_change(paimon_write *write, pm_masked *masked, paimon_error *err) {
  pm_write_invalidate_view(write);
  PM_TRY(pm_partition_set_stale(&write->pending, masked->partition, err));
  return remember(&masked->history, &write->pending, sizes_of_masked(masked), err);
}

int64_t pm_bucket_rows_at(const pm_pending *p, const pm_bucket *bucket, size_t mark) {
  const pm_buffer *history = &bucket->history;
  const size_t at = position_at(history, PM_ITEMS(p->marks, pm_mark) + mark);
  return at < PM_ITEM_COUNT(*history, sizes) ? PM_ITEMS(*history, sizes)[at].rows : bucket->rows;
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
  /* With room for every partition, pm_partition_set_stale cannot fail halfway through. */
  if (!pm_buffer_reserve(&p->stale, p->partitions.size)) {
    return pm_write_end_on_failure(write, pm_no_memory(err), err);
  }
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
    const sizes then = rewind_to(&bucket->history, m, sizes_of_bucket(bucket));
    if (roll_bucket_back(write, bucket, then.rows, then.deleted)) {
      PM_TRY(pm_partition_set_stale(p, bucket->partition, err));
      changed = true;
    }
    if (ends_overwrite || bucket->keys_end > bucket->rows) {
      pm_bucket_forget_keys(write, bucket);
    }
  }
  for (size_t i = 0; i < PM_POINTER_COUNT(p->masked); i++) {
    pm_masked *masked = PM_POINTERS(p->masked, pm_masked)[i];
    const size_t size = rewind_to(&masked->history, m, sizes_of_masked(masked)).deleted;
    if (size < masked->deleted.size) {
      masked->deleted.size = size;
      forget_vector(&masked->listed);
      PM_TRY(pm_partition_set_stale(p, masked->partition, err));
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

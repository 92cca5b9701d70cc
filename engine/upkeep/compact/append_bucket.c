/* Compacts a bucket of a table without a primary key. It joins consecutive small files, which keeps
 * the order of the rows, and leaves out deleted rows. */
#include "engine/read/file/file_stream.h"
#include "engine/upkeep/compact/job.h"

/* A file this small is cheap enough to rewrite even if very little is added to it. */
enum { TINY_FILE = 32 << 10 };

static bool is_candidate(const pm_compaction *job, const pm_live_file *live) {
  const pm_data_file *file = &live->entry->file;
  if (file->level != 0) {
    return false; /* Paimon's clustering has sorted its rows, and joining files would undo that. */
  }
  if (file->size < job->policy.small_file_size ||
      (job->extent == PM_EXTENT_FULL && job->policy.rewrites_all)) {
    return true;
  }
  return live->deletion_range != NULL &&
         (job->extent == PM_EXTENT_FULL || (double)live->deletion_range->cardinality >
                                               (double)file->rows * job->policy.delete_ratio);
}

/* Returns where the consecutive candidates that end at `end` start. Unless the compaction is full,
 * a file is included only if the newer ones together have at least half as many rows, so that no
 * row is rewritten often. */
static size_t stretch_start(const pm_compaction *job, const pm_live_file *files, size_t end) {
  double rows = 0;
  size_t start = end;
  for (; start > 0 && is_candidate(job, &files[start - 1]); start--) {
    const pm_data_file *file = &files[start - 1].entry->file;
    if (job->extent != PM_EXTENT_FULL && start < end && file->size > TINY_FILE &&
        (double)file->rows > 2 * rows) {
      break;
    }
    rows += (double)file->rows;
  }
  return start;
}

static bool is_due(const pm_compaction *job, pm_run stretch) {
  if (job->extent == PM_EXTENT_FULL && stretch.count == 1) {
    return stretch.files->deletion_file != NULL || job->policy.rewrites_all;
  }
  return stretch.count > 1 &&
         (job->extent == PM_EXTENT_FULL || (int64_t)stretch.count >= job->policy.min_file_count);
}

static paimon_status join(pm_compaction *job, pm_arena *arena, pm_run files, paimon_error *err) {
  pm_data_target target = pm_compaction_target(job, files.files->entry, 0);
  target.first_sequence = files.files->entry->file.min_sequence;
  target.keeps_row_ids = job->store->settings.row_tracking;
  target.pool = pm_compaction_helpers(job, files);
  pm_read read;
  pm_data_writer *writer = NULL;
  pm_stream *stream = NULL;
  paimon_status status;
  PM_STEP(pm_read_records(&read, arena, job->store, err));
  PM_STEP(target.pool != NULL ? pm_decode_stage_new(&stream, target.pool, &read, files, err)
                              : pm_run_stream_new(&stream, &read, files, err));
  PM_STEP(pm_data_writer_new(&writer, &job->changes, &target, err));
  PM_STEP(pm_compaction_copy(job, target.pool, writer, stream, true, err));
  PM_STEP(pm_data_writer_finish(writer, err));
  PM_STEP(pm_compaction_remove(job, files, err));

done:
  pm_data_writer_free(writer);
  pm_stream_free(stream);
  return status;
}

paimon_status pm_compact_append_bucket(pm_compaction *job, pm_arena *arena, pm_run files,
                                       paimon_error *err) {
  pm_run *due = PM_NEW(arena, pm_run, files.count);
  PM_ALLOCATED(due);
  if (job->store->settings.buckets > 0) { /* Fixed buckets keep rows in the order written. */
    PM_TRY(pm_run_sort(&files, arena, pm_live_file_by_sequence, err));
  }
  size_t count = 0;
  for (size_t end = files.count; end > 0;) {
    const size_t start = stretch_start(job, files.files, end);
    const pm_run stretch = {files.files + start, end - start};
    if (is_due(job, stretch)) {
      due[count++] = stretch;
      end = start;
    } else {
      end--;
    }
  }
  while (count > 0) {
    PM_TRY(join(job, arena, due[--count], err));
  }
  return PAIMON_OK;
}

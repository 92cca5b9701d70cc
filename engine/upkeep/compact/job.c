#include "engine/upkeep/compact/job.h"

paimon_status pm_compaction_step(pm_compaction *job, size_t rows, paimon_error *err) {
  const size_t counted = PM_MIN(rows, job->uncounted);
  job->uncounted -= counted;
  const size_t done = atomic_fetch_add(job->done, counted) + counted;
  PM_TRY(pm_upkeep_step(&job->how, "compacting", done, job->total, err));
  return pm_io_check(err);
}

pm_pool *pm_compaction_helpers(const pm_compaction *job, pm_run files) {
  enum { WORTH_SHARING = 1 << 15 };
  return pm_run_rows(files) >= WORTH_SHARING ? job->helpers : NULL;
}

pm_data_target pm_compaction_target(const pm_compaction *job, const pm_entry *model,
                                    int32_t level) {
  return (pm_data_target){.store = job->store,
                          .partition = model->partition,
                          .bucket = model->bucket,
                          .total_buckets = model->total_buckets,
                          .level = level,
                          .source = PM_SOURCE_COMPACT};
}

paimon_status pm_compaction_copy(pm_compaction *job, pm_pool *helpers, pm_data_writer *writer,
                                 pm_stream *stream, bool counts, paimon_error *err) {
  pm_encode_stage encoder = {.pool = helpers, .is_remote = job->store->branch.fs->remote};
  paimon_vector *batch = NULL;
  paimon_status status;
  PM_STEP(stream->next(&batch, stream, err));
  while (batch != NULL) {
    PM_STEP(pm_compaction_step(job, counts ? batch->length : 0, err));
    PM_STEP(pm_encode_stage_write(&encoder, writer, batch, err));
    pm_release(batch);
    batch = NULL;
    PM_STEP(stream->next(&batch, stream, err));
  }
  status = pm_encode_stage_finish(&encoder, err);

done:
  pm_release(batch);
  pm_encode_stage_release(&encoder);
  return status;
}

paimon_status pm_compaction_remove(pm_compaction *job, pm_run files, paimon_error *err) {
  for (size_t i = 0; i < files.count; i++) {
    PM_TRY(pm_changes_remove(&job->changes, &files.files[i], err));
  }
  return PAIMON_OK;
}

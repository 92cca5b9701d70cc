#include "engine/upkeep/compact/job.h"

paimon_status pm_compaction_step(pm_compaction *job, size_t rows, paimon_error *err) {
  job->done += PM_MIN(rows, job->part_end - job->done);
  return pm_upkeep_step(&job->how, "compacting", job->done, job->total, err);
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

paimon_status pm_compaction_copy(pm_compaction *job, pm_data_writer *writer, pm_stream *stream,
                                 bool counts, paimon_error *err) {
  for (;;) {
    paimon_vector *batch;
    PM_TRY(stream->next(&batch, stream, err));
    if (batch == NULL) {
      return PAIMON_OK;
    }
    paimon_status status = pm_compaction_step(job, counts ? batch->length : 0, err);
    if (status == PAIMON_OK) {
      status = pm_data_writer_write(writer, batch, err);
    }
    pm_release(batch);
    PM_TRY(status);
  }
}

paimon_status pm_compaction_remove(pm_compaction *job, pm_run files, paimon_error *err) {
  for (size_t i = 0; i < files.count; i++) {
    PM_TRY(pm_changes_remove(&job->changes, &files.files[i], err));
  }
  return PAIMON_OK;
}

#include "engine/write/files/encoded_file.h"

#include "engine/meta/paths/allowed_paths.h"

static paimon_status sink_write(pm_sink *sink, pm_slice bytes, paimon_error *err) {
  pm_encoded_file *file = (pm_encoded_file *)sink;
  file->size += (int64_t)bytes.size;
  return file->output == NULL ? PAIMON_OK : file->output->write(file->output, bytes, err);
}

paimon_status pm_encoded_file_open(pm_encoded_file *file, pm_changes *changes,
                                   const pm_store *store, const char *path,
                                   const pm_format_writer *format, pm_target target,
                                   paimon_error *err) {
  *file = (pm_encoded_file){.sink = {sink_write}, .target = target, .format = format};
  file->target.sink = &file->sink;
  paimon_status status;
  if (path != NULL) {
    PM_TRY(pm_allowed_check(&store->branch, store->branch.fs, path, err));
    PM_TRY(store->branch.fs->create(&file->output, store->branch.fs, path, err));
    /* Tracked files are deleted if the commit fails, so track only one that we did create. */
    PM_STEP(pm_changes_track(changes, path, err));
  }
  status = format->open(&file->writer, &file->target, err);

done:
  if (status != PAIMON_OK) {
    pm_encoded_file_close(file);
  }
  return status;
}

paimon_status pm_encoded_file_finish(pm_encoded_file *file, paimon_error *err) {
  PM_TRY(file->format->finish(file->writer, err));
  return file->output->finish(file->output, err);
}

void pm_encoded_file_close(pm_encoded_file *file) {
  if (file->writer != NULL) {
    file->format->free(file->writer);
    file->writer = NULL;
  }
  if (file->output != NULL) {
    file->output->free(file->output);
    file->output = NULL;
  }
}

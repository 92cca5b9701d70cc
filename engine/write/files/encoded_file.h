/* One file that is being written in one of the formats. */
#pragma once

#include "engine/format/writer.h"
#include "engine/write/commit/changes.h"

/* Zero-initialised is closed. It must stay in place while it is open. */
typedef struct pm_encoded_file {
  pm_sink sink;
  pm_target target;
  const pm_format_writer *format;
  pm_file_writer *writer; /* NULL unless it is open. */
  pm_output *output;
  int64_t size; /* The bytes written so far. */
} pm_encoded_file;

/* Starts the file at `path`, which `owner` then owns. With a NULL `path` the bytes go nowhere.
 * The target's sink is ignored. The caller closes the file even after a failure. */
paimon_status pm_encoded_file_open(pm_encoded_file *file, pm_changes *owner, const pm_store *store,
                                   const char *path, const pm_format_writer *format,
                                   pm_target target, paimon_error *err);
/* Completes and syncs it. */
paimon_status pm_encoded_file_finish(pm_encoded_file *file, paimon_error *err);
/* Removes the file unless it was finished. `size` stays. */
void pm_encoded_file_close(pm_encoded_file *file);

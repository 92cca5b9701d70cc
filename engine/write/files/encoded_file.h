/* Connects a format's writer to a new file in the table's storage. */
#pragma once

#include "engine/format/writer.h"
#include "engine/write/commit/changes.h"

/* A zero-initialised file is closed. The struct must not move while the file is open. */
typedef struct pm_encoded_file {
  pm_sink sink;
  pm_target target;
  const pm_format_writer *format;
  pm_file_writer *writer; /* NULL unless it is open. */
  pm_output *output;
  int64_t size; /* The bytes written so far. */
} pm_encoded_file;

/* Creates the file at `path`, and has `changes` track it. With a NULL `path` the bytes are
 * discarded. The sink of `target` is ignored. A failure leaves the file closed. */
paimon_status pm_encoded_file_open(pm_encoded_file *file, pm_changes *changes,
                                   const pm_store *store, const char *path,
                                   const pm_format_writer *format, pm_target target,
                                   paimon_error *err);
/* Writes the end of the file and syncs it. */
paimon_status pm_encoded_file_finish(pm_encoded_file *file, paimon_error *err);
/* Frees the writer, and deletes the file unless it was finished. `size` stays valid. */
void pm_encoded_file_close(pm_encoded_file *file);

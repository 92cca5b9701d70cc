/* A file being written: joins an encoder, such as Parquet's, to a new file in a table's storage. */
#pragma once

#include "engine/format/writer.h"
#include "engine/write/commit/changes.h"

/* A zeroed struct counts as closed. It must not move while open, as the encoder points into it. */
typedef struct pm_encoded_file {
  pm_sink sink;
  pm_target target;
  const pm_format_writer *format;
  pm_file_writer *writer; /* The encoder; NULL unless the file is open. */
  pm_output *output;
  int64_t size; /* The bytes written so far. */
} pm_encoded_file;

/* Creates the file at `path`, and records it in `changes` so that it is deleted if the commit is
 * abandoned. A NULL `path` discards the bytes, which serves to test the encoder's settings. Those
 * are in `target`, whose `sink` need not be set. A failure leaves the file closed. */
paimon_status pm_encoded_file_open(pm_encoded_file *file, pm_changes *changes,
                                   const pm_store *store, const char *path,
                                   const pm_format_writer *format, pm_target target,
                                   paimon_error *err);
/* Writes the format's footer, if it has one, and makes the file durable. */
paimon_status pm_encoded_file_finish(pm_encoded_file *file, paimon_error *err);
/* Frees the writer, and deletes the file unless it was finished. `size` stays valid. */
void pm_encoded_file_close(pm_encoded_file *file);

/* Reads data files on the calling thread, and passes each batch that has rows to a callback. */
#pragma once

#include "engine/read/read.h"

/* Reads `stream` to its end, and frees it even on failure. */
paimon_status pm_stream_visit(pm_stream *stream, pm_batch_visitor visit, void *context,
                              paimon_error *err);
/* Reads `files`. `bucket` has all the files of their bucket, and `files` are those that a filter on
 * the key has not ruled out. In a primary-key table, the records of each key are merged. */
paimon_status pm_chosen_files_visit(const pm_read *read, pm_run files, pm_run bucket,
                                    pm_batch_visitor visit, void *context, paimon_error *err);
/* The same if no filter has ruled out any file. */
static inline paimon_status pm_files_visit(const pm_read *read, pm_run files,
                                           pm_batch_visitor visit, void *context,
                                           paimon_error *err) {
  return pm_chosen_files_visit(read, files, files, visit, context, err);
}

/* A visitor that appends each batch to `*context`, a `paimon_vector *` that starts as NULL. The
 * caller releases that vector, even on failure. */
paimon_status pm_collect_batch(const paimon_vector *batch, void *context, paimon_error *err);

/* The paimon_reader of the public API. reader_open.c sets it up, and reader.c gives its batches. */
#pragma once

#include "engine/base/held.h"
#include "engine/read/merge/stamp_stream.h"
#include "engine/read/pipeline.h"
#include "engine/read/projection.h"
#include "engine/read/section_reader.h"

/* How to read the splits of one store. A reader has several of these if some splits come from a
 * fallback branch (engine/scan/fallback.h), or from the uncommitted rows of a write. */
typedef struct branch_read {
  struct branch_read *next;
  pm_read read;
  pm_section_reader sections;
} branch_read;

struct paimon_reader {
  /* Gives the final rows, before they are cut or joined to the wanted batch size. */
  pm_stream shaped;
  pm_arena arena;
  pm_held held;
  const paimon_table *table;
  pm_counters *counters;
  const pm_projection *projection;
  pm_prefetcher *prefetcher; /* NULL unless the table is remote. */

  /* The projected columns, followed by those that only the filter of `late` needs. `positions` says
   * where each one is in the pipeline's batches. */
  size_t *columns;
  size_t *positions;
  size_t column_count;
  /* The last step: filters batches of `columns`. It has a filter only if the caller's tests a
   * column that is computed after reading, such as _row_kind, or is always false. */
  pm_read late;

  branch_read *branches;
  const paimon_split **splits;
  size_t split_count;
  size_t split; /* With `section`, the next section to read. */
  size_t section;
  pm_section_reader *current;
  pm_stamp stamp; /* How the current split's records are shown in $changes. */
  /* In a drain: how many threads share the work, and about how many rows the sections from the next
   * one on have. Otherwise both are 0. */
  size_t sharing_threads;
  int64_t rows_to_come;

  pm_pipeline *pipeline; /* NULL for a metadata table, or once the limit is reached. */
  int64_t rows_left;     /* The rows that the limit still allows. */
  const paimon_batch_sizer *sizer;
  size_t usual_batch_rows; /* From read.batch-size; 0 if that is not given. */
  pm_feed output;          /* Reads `shaped`. */
  paimon_error failure;
};

/* The `next` function of a reader's `shaped`. It never gives an empty batch. */
paimon_status pm_reader_next_shaped(paimon_vector **out, pm_stream *stream, paimon_error *err);

/* Has the reader cut its files so that `threads` threads finish at about the same time. */
void pm_reader_share_evenly(paimon_reader *reader, size_t threads);

/* Hands all the rows of a reader that has given none yet to `sink`, each batch on the thread that
 * decoded it. Batches keep the size in which they are decoded. The reader can then only be freed.
 */
paimon_status pm_reader_drain(paimon_reader *reader, const pm_batch_sink *sink, paimon_error *err);

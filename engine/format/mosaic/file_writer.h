/* Writes a Mosaic file, for tables and for the public API alike. */
#pragma once

#include "engine/format/mosaic/bucket_writer.h"
#include "engine/format/mosaic/parallel.h"
#include "engine/format/mosaic/statistics.h"
#include "engine/format/sink_buffer.h"
#include "paimonlite/paimon_mosaic.h"

/* Starts zeroed. It can be released at any time, and after a failure nothing else is allowed. */
typedef struct pm_mosaic_file_writer {
  pm_sink_buffer output;
  pm_mosaic_schema schema;
  pm_mosaic_collector collector;
  pm_mosaic_bucket_writer *buckets;
  const paimon_vector **columns; /* The current batch's columns, in the file's order. */
  pm_mosaic_packer packers[PM_MOSAIC_MAX_THREADS];
  size_t threads;
  uint64_t group_limit;

  size_t rows; /* The number of rows in the current row group. */
  size_t buffered;
  double ratio; /* The last row group's stored size divided by its buffered size. */
  pm_buffer index;
  size_t group_count;
} pm_mosaic_file_writer;

/* Sets up a zeroed writer, and writes nothing yet. `sink` and `row` must outlive it. `arrow` is as
 * for pm_mosaic_schema_make. */
paimon_status pm_mosaic_file_start(pm_mosaic_file_writer *writer, pm_sink *sink,
                                   const paimon_type *row, const struct ArrowSchema *arrow,
                                   const paimon_mosaic_options *options, paimon_error *err);
/* Copies the rows of `batch`. A row group ends after the batch that fills it. */
paimon_status pm_mosaic_file_append(pm_mosaic_file_writer *writer, const paimon_vector *batch,
                                    paimon_error *err);
uint64_t pm_mosaic_file_size(const pm_mosaic_file_writer *writer);
paimon_status pm_mosaic_file_finish(pm_mosaic_file_writer *writer, paimon_error *err);
void pm_mosaic_file_release(pm_mosaic_file_writer *writer);

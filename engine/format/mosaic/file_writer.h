/* Writes a Mosaic file, for tables and for the public API alike. */
#pragma once

#include "engine/format/mosaic/bucket_writer.h"
#include "engine/format/mosaic/parallel.h"
#include "engine/format/mosaic/statistics.h"
#include "engine/format/sink_buffer.h"
#include "paimonlite/paimon_mosaic.h"

/* Zero-initialised can be released. After a failure it is fit for nothing else. */
typedef struct pm_mosaic_file_writer {
  pm_sink_buffer output;
  pm_mosaic_schema schema;
  pm_mosaic_collector collector;
  pm_mosaic_bucket_writer *buckets;
  const paimon_vector **columns; /* Of the batch in hand, in the file's order. */
  pm_mosaic_packer packers[PM_MOSAIC_MAX_THREADS];
  size_t threads;
  uint64_t group_limit;

  size_t rows; /* Of the open row group. */
  size_t buffered;
  double ratio; /* Of stored to buffered bytes, in the last row group. */
  pm_buffer index;
  size_t group_count;
} pm_mosaic_file_writer;

/* `sink` and `row` outlive the writer; for `arrow` see pm_mosaic_schema_make. Writes nothing. */
paimon_status pm_mosaic_file_start(pm_mosaic_file_writer *writer, pm_sink *sink,
                                   const paimon_type *row, const struct ArrowSchema *arrow,
                                   const paimon_mosaic_options *options, paimon_error *err);
/* Keeps nothing of `batch`. A row group ends after the batch that fills it. */
paimon_status pm_mosaic_file_append(pm_mosaic_file_writer *writer, const paimon_vector *batch,
                                    paimon_error *err);
uint64_t pm_mosaic_file_size(const pm_mosaic_file_writer *writer);
paimon_status pm_mosaic_file_finish(pm_mosaic_file_writer *writer, paimon_error *err);
void pm_mosaic_file_release(pm_mosaic_file_writer *writer);

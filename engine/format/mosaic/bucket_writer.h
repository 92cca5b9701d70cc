/* Builds one bucket of each row group; bucket.h describes the result. */
#pragma once

#include "engine/format/mosaic/page_writer.h"

typedef struct pm_mosaic_bucket_writer {
  const pm_mosaic_schema *schema;
  size_t first_column;
  size_t column_count;
  pm_mosaic_page_writer *pages;
  size_t page_count;
  pm_buffer stored;     /* Once it is finished. */
  size_t unpacked_size; /* Then 0 if it is paged. */
} pm_mosaic_bucket_writer;

/* How to finish buckets, and memory for one thread to do it in. */
typedef struct pm_mosaic_packer {
  pm_codec codec;
  int level;
  size_t page_threshold;
  pm_mosaic_encoder encoder;
  pm_codec_state state;
  pm_buffer block;
  pm_buffer cuts; /* Of size_t: where in the block one kind of content gives way to another. */
} pm_mosaic_packer;

void pm_mosaic_packer_release(pm_mosaic_packer *packer);

/* Readies a zeroed writer, in the arena of `schema`. */
paimon_status pm_mosaic_bucket_start_writing(pm_mosaic_bucket_writer *bucket,
                                             pm_mosaic_schema *schema, size_t number,
                                             paimon_error *err);
/* Adds its own columns from `columns`, which are in the file's order. */
paimon_status pm_mosaic_bucket_append(pm_mosaic_bucket_writer *bucket,
                                      const paimon_vector *const *columns, paimon_error *err);
/* The bytes of its rows so far, before encoding. */
size_t pm_mosaic_bucket_size(const pm_mosaic_bucket_writer *bucket);
/* Sets `stored` and `unpacked_size`, and empties the pages. */
paimon_status pm_mosaic_bucket_finish(pm_mosaic_bucket_writer *bucket, pm_mosaic_packer *packer,
                                      paimon_error *err);
/* Frees its memory and leaves it empty. */
void pm_mosaic_bucket_reset(pm_mosaic_bucket_writer *bucket);

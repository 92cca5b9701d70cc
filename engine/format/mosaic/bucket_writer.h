/* Builds a Mosaic bucket, which is a set of columns stored together. bucket.h gives the layout. */
#pragma once

#include "engine/format/mosaic/page_writer.h"

typedef struct pm_mosaic_bucket_writer {
  const pm_mosaic_schema *schema;
  size_t first_column;
  size_t column_count;
  pm_mosaic_page_writer *pages;
  size_t page_count;
  pm_buffer stored;     /* The bytes to write, set when the bucket is finished. */
  size_t unpacked_size; /* Their decompressed size, or 0 if the bucket is paged. */
} pm_mosaic_bucket_writer;

/* The settings for encoding and compressing buckets, and one thread's memory for doing so. */
typedef struct pm_mosaic_packer {
  pm_codec codec;
  int level;
  size_t page_threshold;
  pm_mosaic_encoder encoder;
  pm_codec_state state;
  pm_buffer block;
  pm_buffer cuts; /* size_t: the offsets in `block` at which zstd starts new entropy tables. */
} pm_mosaic_packer;

void pm_mosaic_packer_release(pm_mosaic_packer *packer);

/* Sets up a zeroed writer. It allocates from the arena of `schema`. */
paimon_status pm_mosaic_bucket_start_writing(pm_mosaic_bucket_writer *bucket,
                                             pm_mosaic_schema *schema, size_t number,
                                             paimon_error *err);
/* Appends rows. `columns` has a vector for every column of the file; the bucket takes its own. */
paimon_status pm_mosaic_bucket_append(pm_mosaic_bucket_writer *bucket,
                                      const paimon_vector *const *columns, paimon_error *err);
/* The size of the bucket's rows so far, before encoding. */
size_t pm_mosaic_bucket_size(const pm_mosaic_bucket_writer *bucket);
/* Encodes and compresses the pages into `stored`, sets `unpacked_size`, and empties the pages. */
paimon_status pm_mosaic_bucket_finish(pm_mosaic_bucket_writer *bucket, pm_mosaic_packer *packer,
                                      paimon_error *err);
void pm_mosaic_bucket_reset(pm_mosaic_bucket_writer *bucket);

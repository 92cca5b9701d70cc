/* Reads one bucket of one row group. A Mosaic bucket is a set of columns that are stored together
 * (unrelated to a table's buckets). Each column's values are a page. There are two layouts.
 *
 * A monolithic bucket is one compressed block. It has flags, and then the constants, dictionaries,
 * NULL bitmaps and values of all pages, in that order. It is decompressed only up to the last
 * wanted page. A paged bucket is a directory and a block for each page. Only the wanted blocks are
 * read. */
#pragma once

#include "engine/format/mosaic/footer.h"

/* A row group's values of one column, or of the elements, keys or values nested in a column. The
 * memory that its slices point to is followed by PM_PADDING readable bytes. */
typedef struct pm_mosaic_page {
  const paimon_type *type; /* INT for an ARRAY or MAP, whose page holds its lengths. */
  size_t rows;
  pm_mosaic_encoding encoding;
  bool wanted;
  bool has_nulls;
  const uint8_t *nulls; /* A set bit marks a NULL. */
  size_t entry_count;   /* A constant is a dictionary of one entry. */
  pm_slice entries;
  /* The values, or dictionary indexes, of the rows that are not NULL. For variable-length values
   * the end is unknown at first, so the slice may also cover later pages. */
  pm_slice values;
  bool exact;      /* Whether `values` is known to end where this page's values end. */
  pm_slice stored; /* The page's compressed block, if the bucket is paged. */
  uint8_t *block;  /* That block after decompression. */
} pm_mosaic_page;

typedef struct pm_mosaic_bucket {
  const pm_mosaic_footer *footer;
  const pm_mosaic_extent *extent; /* NULL if the bucket holds only NULLs. */
  size_t first_column;
  size_t column_count;
  pm_mosaic_page *pages;
  size_t page_count;
  pm_buffer stored;
  uint8_t *unpacked; /* A monolithic bucket's block, if it had to be decompressed. */
  bool fetched;
  bool parsed;
  size_t located; /* The number of leading pages whose `values` are known exactly. */
  pm_slice rest;  /* The bytes from the start of page `located` on. */
} pm_mosaic_bucket;

/* Finds where a bucket is stored. Returns NULL if the bucket holds only NULLs. */
const pm_mosaic_extent *pm_mosaic_extent_of(const pm_mosaic_group *group, size_t bucket);

/* Makes a bucket, which the caller frees. Set `wanted` on its pages before fetching it. */
paimon_status pm_mosaic_bucket_new(pm_mosaic_bucket **out, const pm_mosaic_footer *footer,
                                   size_t group, size_t bucket, paimon_error *err);
/* Reads the wanted pages from the file, once. No other function here touches the file. */
paimon_status pm_mosaic_bucket_fetch(pm_mosaic_bucket *bucket, pm_file *file, pm_counters *counters,
                                     paimon_error *err);
/* Prepares a wanted page of a fetched bucket for decoding. After a failure, free the bucket. */
paimon_status pm_mosaic_page_open(pm_mosaic_bucket *bucket, size_t page, pm_codec_state *state,
                                  paimon_error *err);
/* Accepts NULL. */
void pm_mosaic_bucket_free(pm_mosaic_bucket *bucket);

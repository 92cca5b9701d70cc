/* One bucket of one row group, as far as some of its columns need it.
 *
 * A monolithic bucket is one block: flags, then every page's constant, dictionary, NULL bitmap and
 * values, in four runs. It is decompressed only up to the last wanted page. A paged bucket is a
 * directory and a block for each page, of which only the wanted ones are read. */
#pragma once

#include "engine/format/mosaic/footer.h"

/* The values of a column, or of a type within it. What its slices point to is followed by
 * PM_PADDING readable bytes. */
typedef struct pm_mosaic_page {
  const paimon_type *type; /* INT for the lengths of an ARRAY or MAP. */
  size_t rows;
  pm_mosaic_encoding encoding;
  bool wanted;
  bool has_nulls;
  const uint8_t *nulls; /* A set bit marks a NULL. */
  size_t entry_count;   /* A constant is a dictionary of one entry. */
  pm_slice entries;
  /* What there is of the rows that are not NULL. Indexes and values of a fixed width have exactly
   * their size; other values may be followed by those of later pages. */
  pm_slice values;
  bool exact;      /* Whether the end of `values` is known. */
  pm_slice stored; /* In a paged bucket: its block. */
  uint8_t *block;  /* And that, once decompressed. */
} pm_mosaic_page;

typedef struct pm_mosaic_bucket {
  const pm_mosaic_footer *footer;
  const pm_mosaic_extent *extent; /* NULL if it holds only NULLs. */
  size_t first_column;
  size_t column_count;
  pm_mosaic_page *pages;
  size_t page_count;
  pm_buffer stored;
  uint8_t *unpacked; /* Of a monolithic bucket, unless it is stored as it is. */
  bool fetched;
  bool parsed;
  size_t
      located; /* How many pages, from the first, have been passed to find where the next starts. */
  pm_slice rest; /* The bytes from that start on. */
} pm_mosaic_bucket;

/* NULL if the bucket holds only NULLs. */
const pm_mosaic_extent *pm_mosaic_extent_of(const pm_mosaic_group *group, size_t bucket);

/* The caller frees `*out`, and before fetching marks the wanted pages. */
paimon_status pm_mosaic_bucket_new(pm_mosaic_bucket **out, const pm_mosaic_footer *footer,
                                   size_t group, size_t bucket, paimon_error *err);
/* Reads the stored bytes of the wanted pages, unless that has been done. Nothing else here touches
 * the file. */
paimon_status pm_mosaic_bucket_fetch(pm_mosaic_bucket *bucket, pm_file *file, pm_counters *counters,
                                     paimon_error *err);
/* Makes a wanted page of a fetched bucket ready to decode. After a failure the bucket is only fit
 * to be freed. */
paimon_status pm_mosaic_page_open(pm_mosaic_bucket *bucket, size_t page, pm_codec_state *state,
                                  paimon_error *err);
/* Accepts NULL. */
void pm_mosaic_bucket_free(pm_mosaic_bucket *bucket);

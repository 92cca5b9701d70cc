/* Reads one stored column of one row group, a page at a time. */
#pragma once

#include "engine/format/parquet/directory.h"
#include "engine/format/parquet/values.h"

/* The caller zeroes it and sets `conversion`. */
typedef struct pq_column {
  pq_conversion conversion;
  pq_directory *directory;
  paimon_vector *dictionary;
} pq_column;

/* These load the column's `directory` and `dictionary` on first use, from the cache if possible. */
paimon_status pm_pq_column_need_directory(pq_column *column, pq_reading *reading,
                                          paimon_error *err);
paimon_status pm_pq_column_need_dictionary(pq_column *column, pq_reading *reading,
                                           paimon_error *err);
void pm_pq_column_release(pq_column *column);

/* A page's repetition or definition levels, still encoded. */
typedef struct pq_levels {
  pm_slice bytes;
  uint8_t max;
  bool high_bit_first; /* Set for the deprecated BIT_PACKED encoding. */
} pq_levels;

/* Whether all `count` levels are `max`, as far as that can be seen without decoding them. */
bool pm_pq_levels_all_max(const pq_levels *levels, size_t count);
paimon_status pm_pq_levels_decode(uint8_t *to, const pq_levels *levels, size_t count,
                                  paimon_error *err);

/* A decompressed data page, divided into its levels and its values. */
typedef struct pq_data_page {
  pq_raw_page *raw; /* The caller releases it, also after a failure. */
  size_t level_count;
  pq_levels repeats;
  pq_levels definitions;
  pq_values values; /* Ready after pm_pq_column_set_count. */
} pq_data_page;

/* Reads data page number `page`; the directory must be loaded. `share` is the leading fraction of
 * the page that the caller needs, or 1 for all. */
paimon_status pm_pq_column_open_page(pq_data_page *out, pq_column *column, pq_reading *reading,
                                     size_t page, double share, paimon_error *err);
/* Whether all of the page has been decompressed. If not, its values are PLAIN. */
static inline bool pq_page_is_whole(const pq_raw_page *page) {
  return page->bytes.size == (size_t)page->header.plain_size;
}

/* Decompresses more of a page that was opened in part, until its values have `size` bytes or all.
 */
paimon_status pm_pq_data_page_extend(pq_data_page *page, size_t size, paimon_error *err);
/* Sets the page's number of non-NULL values, and loads the dictionary if the page needs it. */
paimon_status pm_pq_column_set_count(pq_data_page *page, pq_column *column, pq_reading *reading,
                                     size_t count, paimon_error *err);

/* The key under which the cache keeps a decoded page. */
static inline pm_cache_key pq_page_key(const pq_column *column, const pq_reading *reading,
                                       size_t page, bool with_levels) {
  return pm_cache_key_of(reading->source->file, PM_CACHED_PAGE,
                         (uint64_t)reading->group << 32 | page,
                         pq_conversion_key(&column->conversion) | with_levels);
}

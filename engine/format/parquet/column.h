/* One stored column of one row group, read a page at a time. */
#pragma once

#include "engine/format/parquet/directory.h"
#include "engine/format/parquet/values.h"

/* Starts zeroed, but for `conversion`. */
typedef struct pq_column {
  pq_conversion conversion;
  pq_directory *directory;
  paimon_vector *dictionary;
} pq_column;

/* These load their member, from the cache if it is there, unless it is loaded already. */
paimon_status pm_pq_column_need_directory(pq_column *column, pq_reading *reading,
                                          paimon_error *err);
paimon_status pm_pq_column_need_dictionary(pq_column *column, pq_reading *reading,
                                           paimon_error *err);
void pm_pq_column_release(pq_column *column);

/* Encoded levels. */
typedef struct pq_levels {
  pm_slice bytes;
  uint8_t max;
  bool high_bit_first; /* The deprecated BIT_PACKED encoding. */
} pq_levels;

/* Whether it is plain to see that all `count` levels are the highest. */
bool pm_pq_levels_all_max(const pq_levels *levels, size_t count);
paimon_status pm_pq_levels_decode(uint8_t *to, const pq_levels *levels, size_t count,
                                  paimon_error *err);

/* A data page, decompressed and taken apart. */
typedef struct pq_data_page {
  pq_raw_page *raw; /* The caller releases it, also after a failure. */
  size_t level_count;
  pq_levels repeats;
  pq_levels definitions;
  pq_values values; /* Ready after pm_pq_column_set_count. */
} pq_data_page;

/* Needs the directory. `share` is as for pm_pq_page_read. */
paimon_status pm_pq_column_open_page(pq_data_page *out, pq_column *column, pq_reading *reading,
                                     size_t page, double share, paimon_error *err);
/* Says how many values the definition levels call for. */
paimon_status pm_pq_column_set_count(pq_data_page *page, pq_column *column, pq_reading *reading,
                                     size_t count, paimon_error *err);

/* Names a decoded page in the cache. */
static inline pm_cache_key pq_page_key(const pq_column *column, const pq_reading *reading,
                                       size_t page, bool with_levels) {
  return pm_cache_key_of(reading->source->file, PM_CACHED_PAGE,
                         (uint64_t)reading->group << 32 | page,
                         pq_conversion_key(&column->conversion) | with_levels);
}

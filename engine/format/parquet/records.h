/* Reads the levels and values of chosen rows from one leaf of a nested column. */
#pragma once

#include "engine/format/parquet/column.h"

/* The caller zeroes it and sets `column.conversion`. */
typedef struct pq_records {
  pq_column column;
  bool levels_only; /* Whether to skip the values, when only NULLs and list lengths are needed. */

  /* The result of the last read: a byte per level, and the values that are not NULL. */
  pm_buffer repeats;
  pm_buffer definitions;
  paimon_vector *values;

  /* The position: the next level and value of the current page, and the row that starts there. */
  struct pq_level_page *page;
  size_t next_page;
  size_t level;
  size_t value;
  int64_t row;
} pq_records;

paimon_status pm_pq_records_read(pq_records *records, pq_reading *reading, const pm_window *window,
                                 paimon_error *err);
void pm_pq_records_release(pq_records *records);

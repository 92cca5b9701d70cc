/* Reads a top-level scalar column of a Parquet file. */
#pragma once

#include "engine/format/parquet/column.h"

/* The caller zeroes it and sets `column.conversion`. */
typedef struct pq_flat {
  pq_column column;
  /* The current page, and its rows within the group. */
  size_t page;
  int64_t start;
  int64_t end;
  bool picked_once;          /* Whether flat.c's pick_and_close has already tried this page. */
  paimon_vector *decoded;    /* All of the page's rows, once they have been decoded. */
  struct pq_open_page *open; /* The decompressed page, until `decoded` is set. */
} pq_flat;

paimon_status pm_pq_flat_read(paimon_vector **out, pq_flat *flat, pq_reading *reading,
                              const pm_window *window, paimon_error *err);
/* Implements pm_format.row_cost. */
size_t pm_pq_flat_cost(pq_flat *flat, pq_reading *reading, int64_t row);
void pm_pq_flat_release(pq_flat *flat);

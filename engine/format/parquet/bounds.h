/* Reads the statistics of a top-level scalar column, for a whole chunk and for its pages, and
 * converts the bounds to the wanted type. */
#pragma once

#include "engine/format/parquet/column.h"

/* Gives a chunk's bounds, which borrow from the footer. If the statistics contradict themselves, it
 * gives unknown bounds and returns false. */
bool pm_pq_chunk_bounds(pm_bounds *out, const pq_footer *footer, const pq_chunk *chunk,
                        const pq_conversion *conversion);

/* A parsed column index, shared through the cache. */
typedef struct pq_page_bounds {
  pm_object object;
  pq_directory *directory;
  pm_bounds *pages; /* One for each page of the directory. */
  bool ascending;   /* Whether all bounds are known, and minimums and maximums both ascend. */
  pm_buffer bytes;
} pq_page_bounds;

/* The chunk must have both a column index and an offset index. */
paimon_status pm_pq_page_bounds_load(pq_page_bounds **out, pq_reading *reading,
                                     const pq_conversion *conversion, paimon_error *err);

/* What statistics say of a flat column, in the wanted type: of a whole chunk, and of its pages. */
#pragma once

#include "engine/format/parquet/column.h"

/* Borrows from the footer. If the statistics contradict themselves, it gives unknown bounds and
 * returns false. */
bool pm_pq_chunk_bounds(pm_bounds *out, const pq_footer *footer, const pq_chunk *chunk,
                        const pq_conversion *conversion);

/* A column index: shared and cached. */
typedef struct pq_page_bounds {
  pm_object object;
  pq_directory *directory;
  pm_bounds *pages; /* One for each page of the directory. */
  bool ascending;   /* Every bound is known, and neither kind ever falls. */
  pm_buffer bytes;
} pq_page_bounds;

/* The chunk must have both of its indexes. */
paimon_status pm_pq_page_bounds_load(pq_page_bounds **out, pq_reading *reading,
                                     const pq_conversion *conversion, paimon_error *err);

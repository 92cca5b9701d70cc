/* Collects the statistics of a column chunk, for the footer and for the column index. */
#pragma once

#include "engine/format/parquet/schema.h"
#include "engine/format/parquet/thrift_output.h"

/* Starts zeroed. If memory runs out, the `put` functions below mark their output as failed. */
typedef struct pq_statistics {
  int64_t null_count;
  bool has_bounds;
  bool unordered; /* Set if there is a NaN, or if the type has no agreed order. */
  bool rises;     /* Whether a bound ever rises, or falls, from one page to the next. */
  bool falls;
  pm_buffer bounds[2];      /* The least and the greatest plain value. */
  pm_buffer last_bounds[2]; /* The index's bounds for the last page that had values. */
  size_t page_count;
  /* The encoded items of the column index's lists. */
  pm_buffer null_pages;
  pm_buffer page_bounds[2];
  pm_buffer null_counts;
} pq_statistics;

/* Adds a page that has `count` plain values, in a padded buffer, and `nulls` NULLs. */
void pm_pq_statistics_add_page(pq_statistics *statistics, const pq_node *leaf, const uint8_t *plain,
                               size_t count, size_t nulls);
/* Writes the fields of a Statistics struct, and ends it. */
void pm_pq_statistics_put(pm_thrift_output *to, const pq_statistics *statistics,
                          const pq_node *leaf);
/* Appends a ColumnIndex, unless the values have no order. */
void pm_pq_statistics_put_index(pm_buffer *out, const pq_statistics *statistics);
void pm_pq_statistics_release(pq_statistics *statistics);

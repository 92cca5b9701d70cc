/* The statistics of a chunk being written: for the footer, and for its column index. */
#pragma once

#include "engine/format/parquet/schema.h"
#include "engine/format/parquet/thrift_output.h"

/* Zero-initialised is empty. Failures are sticky, and passed on to the output. */
typedef struct pq_statistics {
  int64_t null_count;
  bool has_bounds;
  bool unordered; /* There is a NaN, or the type has no agreed order. */
  bool rises;     /* Whether some page's bound is above that of the page before, or below. */
  bool falls;
  pm_buffer bounds[2];      /* The least and the greatest plain value. */
  pm_buffer last_bounds[2]; /* Of the last page with values, as the index has them. */
  size_t page_count;
  /* Items of the index's lists. */
  pm_buffer null_pages;
  pm_buffer page_bounds[2];
  pm_buffer null_counts;
} pq_statistics;

/* Takes in a page of `count` plain values, in a padded buffer, and `nulls` other entries. */
void pm_pq_statistics_add_page(pq_statistics *statistics, const pq_node *leaf, const uint8_t *plain,
                               size_t count, size_t nulls);
/* Writes the fields of a Statistics struct, and ends it. */
void pm_pq_statistics_put(pm_thrift_output *to, const pq_statistics *statistics,
                          const pq_node *leaf);
/* Appends a ColumnIndex, unless the values have no order. */
void pm_pq_statistics_put_index(pm_buffer *out, const pq_statistics *statistics);
void pm_pq_statistics_release(pq_statistics *statistics);

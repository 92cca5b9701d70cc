/* Finds the pages of a column chunk, from its offset index or else from the pages' headers. */
#pragma once

#include "engine/format/parquet/page.h"

typedef struct pq_location {
  pq_extent extent;
  int64_t first_row; /* Counted from the start of the row group. */
} pq_location;

/* The list of where a chunk's pages lie, shared through the cache. */
typedef struct pq_directory {
  pm_object object;
  pq_extent dictionary;
  size_t page_count;
  pm_buffer locations; /* A pq_location for each data page, then one with only the end row. */
  /* False for a repeated column with no offset index: `first_row` then counts values, and a row
   * may go on in the next page. */
  bool knows_rows;
} pq_directory;

paimon_status pm_pq_directory_load(pq_directory **out, pq_reading *reading, const pq_node *leaf,
                                   paimon_error *err);
/* Returns the directory if the cache has it, and otherwise NULL. */
pq_directory *pm_pq_directory_cached(const pq_reading *reading, const pq_node *leaf);

static inline const pq_location *pq_location_at(const pq_directory *directory, size_t page) {
  return &PM_ITEMS(directory->locations, pq_location)[page];
}

/* The number of the page that holds `row`, which is counted from the start of the group. */
size_t pm_pq_directory_find(const pq_directory *directory, int64_t row);

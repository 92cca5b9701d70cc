/* Builds a data file's indexes (Bloom filters and bitmaps, which let scans skip rows) while it is
 * written, as the options file-index.* ask. engine/scan/file_index.h reads them. */
#pragma once

#include "engine/base/budget.h"
#include "engine/base/options/option_table.h"
#include "engine/data/vector/vector.h"

/* An index that has a file of its own is named after the data file, with this at the end. */
#define PM_FILE_INDEX_SUFFIX ".index"

/* A zero-initialised indexer has no indexes. */
typedef struct pm_file_indexer {
  pm_buffer indexes;         /* Of pm_index_input. */
  paimon_reservation memory; /* For the values collected from the current file. */
} pm_file_indexer;

/* Reads the options, and fails if one is malformed. `arena` must outlive `out`. */
paimon_status pm_file_indexer_init(pm_file_indexer *out, pm_arena *arena, const paimon_type *row,
                                   const pm_options *options, paimon_budget *budget,
                                   paimon_error *err);
/* Adds the rows of `batch`, which starts with the table's columns. While the collected values
 * exceed the whole memory budget, the largest index is left out of this file. Ending the file
 * instead would make small files that every later compaction tries to combine. */
paimon_status pm_file_indexer_add(pm_file_indexer *indexer, const paimon_vector *batch,
                                  paimon_error *err);
/* Fills the empty `out` with the index of the rows so far, or leaves it empty if there is none.
 * Afterwards the indexer takes no more rows until it is cleared. */
paimon_status pm_file_indexer_write(pm_buffer *out, pm_file_indexer *indexer, paimon_error *err);
/* Forgets the rows, for the next file. */
void pm_file_indexer_clear(pm_file_indexer *indexer);
void pm_file_indexer_release(pm_file_indexer *indexer);

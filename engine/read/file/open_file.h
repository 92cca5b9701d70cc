/* A data file made ready for a read: opened, and pruned to the rows that may match. */
#pragma once

#include "engine/meta/manifest/deletions.h"
#include "engine/read/file/file_columns.h"

/* Reading across a gap of fewer rows costs less than a batch of its own; the filter drops them. */
enum { PM_SMALL_GAP = 512 };

/* Shared (engine/base/object.h) by the streams that each read some of its rows. */
typedef struct pm_open_file {
  pm_object object;
  pm_arena arena;
  const pm_live_file *origin; /* As it was given. `columns` may have a copy that ends with this. */
  pm_file_columns columns;
  /* Its file and footer are NULL if no row is left, or if the rows need nothing that it stores. */
  pm_source source;
  pm_deletions *deletions; /* May be NULL. */
  pm_deletions *only;      /* If not NULL, the rows that it does not delete are left out too. */
  pm_ranges rows;
  size_t batch_rows;
  pm_prefetch metadata; /* The footer and the indexes of a remote file. */
} pm_open_file;

/* `read` and `file` must outlive the result. Errors name the file. */
paimon_status pm_open_file_new(pm_open_file **out, const pm_read *read, const pm_live_file *file,
                               paimon_error *err);

/* Clears `alive[i]` where row `start + i` is left out, for i below `count`. `scratch` is as long.
 * Returns whether any row may be left. */
bool pm_open_file_mask(const pm_open_file *open, uint8_t *alive, uint8_t *scratch, int64_t start,
                       size_t count);

/* The file's deletion vector, or NULL. */
paimon_status pm_file_deletions(pm_deletions **out, const pm_store *store, const pm_live_file *file,
                                paimon_error *err);

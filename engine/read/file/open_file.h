/* Opens a data file for a read, and prunes it to the rows that may match the filter. */
#pragma once

#include "engine/meta/manifest/deletions.h"
#include "engine/read/file/file_columns.h"

/* Unwanted rows in a gap shorter than this are decoded too: that is cheaper than a new batch. */
enum { PM_SMALL_GAP = 512 };

/* It is reference-counted, since several streams may each read some of the file's rows. */
typedef struct pm_open_file {
  pm_object object;
  pm_arena arena;
  /* The caller's file. Unlike `columns.file`, which may be a copy, it outlives this struct. */
  const pm_live_file *origin;
  pm_file_columns columns;
  /* Its file and footer are NULL if no row is left, or if no stored column is needed. */
  pm_source source;
  pm_deletions *deletions; /* May be NULL. */
  pm_deletions *only;      /* From `only_file` (scan/live.h). If set, only its rows are read. */
  pm_ranges rows;
  size_t batch_rows;
  pm_prefetch metadata; /* Prefetches the footer and the indexes of a remote file. */
} pm_open_file;

/* `read` and `file` must outlive the result. Errors name the file. */
paimon_status pm_open_file_new(pm_open_file **out, const pm_read *read, const pm_live_file *file,
                               paimon_error *err);

/* For each i below `count`, clears `alive[i]` if `deletions` or `only` leaves out row `start + i`.
 * `scratch` has `count` bytes too. Returns false if no row is left. */
bool pm_open_file_mask(const pm_open_file *open, uint8_t *alive, uint8_t *scratch, int64_t start,
                       size_t count);

/* Loads the file's deletion vector. `*out` is NULL if it has none. */
paimon_status pm_file_deletions(pm_deletions **out, const pm_store *store, const pm_live_file *file,
                                paimon_error *err);

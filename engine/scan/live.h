/* Lists the live files of a snapshot: those that its manifests add and do not delete. */
#pragma once

#include "engine/meta/manifest/manifest.h"

typedef struct pm_live_file {
  const pm_entry *entry;
  /* The index of its entry among the entries of all the snapshot's manifests, including manifests
   * that a filter has skipped. So it is the same in every read of the snapshot. */
  int64_t ordinal;
  /* Its deletion vector, once pm_live_find_deletions has run; both NULL if it has none. */
  const pm_index_entry *deletion_file;
  const pm_deletion_range *deletion_range;
  /* These two are set only for uncommitted changes (overlay.h): a deletion vector that replaces the
   * stored one, and rows in memory that are read in place of a file. */
  const struct pm_deletions *deletions;
  const pm_footer *buffered;
  /* If not NULL, a second deletion vector of the file. Only the rows that it deletes are read. */
  const pm_index_entry *only_file;
  const pm_deletion_range *only_range;
} pm_live_file;

/* A locator names one row of a snapshot: it has the ordinal of the row's file in its high bits, and
 * the row's position in that file in its low bits. */
static inline int64_t pm_locator(const pm_live_file *file, int64_t position) {
  return (file->ordinal << PM_POSITION_BITS) + position;
}

static inline int64_t pm_locator_ordinal(int64_t locator) {
  return locator >> PM_POSITION_BITS;
}

static inline int64_t pm_locator_position(int64_t locator) {
  return locator & (((int64_t)1 << PM_POSITION_BITS) - 1);
}

/* A list of files, which keeps their manifests alive. A zeroed one is empty. */
typedef struct pm_live {
  pm_buffer files; /* Of pm_live_file, in the order of their manifests. */
  int64_t next_ordinal;
  pm_held manifests;
} pm_live;

/* Lets a caller leave out manifests and their entries. The `entry` callback must treat the entries
 * that add and delete a file alike, so it may look at partition, bucket and level only. */
typedef struct pm_live_filter {
  paimon_status (*manifest)(bool *wanted, const pm_manifest_meta *meta, void *context,
                            paimon_error *err);
  paimon_status (*entry)(bool *wanted, const pm_entry *entry, void *context, paimon_error *err);
  void *context;
  /* May be NULL. Rejects entries by their partition alone, so that they need not be decoded;
   * `entry` must reject them too. It may be called on any thread, but on only one at a time. */
  paimon_status (*partition)(bool *wanted, pm_slice partition, void *context, paimon_error *err);
} pm_live_filter;

/* Adds the files that these manifest lists add and do not delete. `filter` may be NULL. */
paimon_status pm_live_add_lists(pm_live *live, const pm_store *store, const pm_manifest_name *lists,
                                size_t count, const pm_live_filter *filter, paimon_error *err);
/* Adds the files of `snapshot`; if that is NULL, the store's bare files or none. */
paimon_status pm_live_add_snapshot(pm_live *live, const pm_store *store,
                                   const pm_snapshot *snapshot, const pm_live_filter *filter,
                                   paimon_error *err);
/* The same, with their deletion vectors. */
paimon_status pm_live_add_state(pm_live *live, const pm_store *store, const pm_snapshot *snapshot,
                                const pm_live_filter *filter, paimon_error *err);
/* `live` has the files of two snapshots, and the first `*boundary` are the earlier one's. This
 * removes the files that both have, and updates `*boundary`. With `by_row`, such a file is kept if
 * the other snapshot may delete more of its rows, and only those rows are then read from it. */
paimon_status pm_live_drop_common(pm_live *live, size_t *boundary, bool by_row, paimon_error *err);
/* Sets the deletion vectors that the files from index `first` on have in `snapshot`. */
paimon_status pm_live_find_deletions(pm_live *live, size_t first, const pm_store *store,
                                     const pm_snapshot *snapshot, paimon_error *err);

static inline size_t pm_live_count(const pm_live *live) {
  return PM_ITEM_COUNT(live->files, pm_live_file);
}

void pm_live_release(pm_live *live);

/* The file with this ordinal in a buffer of pm_live_file that is sorted by ordinal, or NULL. */
const pm_live_file *pm_live_file_find(const pm_buffer *files, int64_t ordinal);
/* For qsort. */
int pm_live_file_by_ordinal(const void *a, const void *b);

/* Lists the live files of a snapshot: its data files, found from its manifests. Each entry of a
 * manifest adds or deletes one file, and a file is live if it is added and not deleted. */
#pragma once

#include "engine/meta/manifest/manifest.h"

typedef struct pm_live_file {
  const pm_entry *entry;
  /* The position of `entry` among the entries of all the snapshot's manifests. Manifests that a
   * filter skips are counted too, so a file has the same ordinal in every read of the snapshot. */
  int64_t ordinal;
  /* Where its deletion vector is stored, or NULL if it has none. Set by pm_live_find_deletions. */
  const pm_index_entry *deletion_file;
  const pm_deletion_range *deletion_range;
  /* These two are set only for uncommitted changes (overlay.h): a deletion vector that replaces the
   * stored one, and rows in memory that are read in place of a file. */
  const struct pm_deletions *deletions;
  const pm_footer *buffered;
  /* For reading the rows that were deleted or restored between two snapshots: the file's deletion
   * vector in the other snapshot. If it is not NULL, only the rows that it marks are read. */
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

/* Lets a caller leave out manifests and their entries. `entry` must give the same answer for the
 * entries that add and delete one file, so it may look only at partition, bucket and level. */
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
/* Adds the live files of `snapshot`. If that is NULL, the table is empty and nothing is added,
 * unless the store is just a set of data files (engine/meta/bare/), which are then all added. */
paimon_status pm_live_add_snapshot(pm_live *live, const pm_store *store,
                                   const pm_snapshot *snapshot, const pm_live_filter *filter,
                                   paimon_error *err);
/* Calls pm_live_add_snapshot, and then pm_live_find_deletions for the added files. */
paimon_status pm_live_add_state(pm_live *live, const pm_store *store, const pm_snapshot *snapshot,
                                const pm_live_filter *filter, paimon_error *err);
/* Reduces `live` to the difference between two snapshots. On entry and on return, its first
 * `*boundary` files are the earlier snapshot's and the rest are the later one's. Files that both
 * have are removed. But with `by_row`, a file whose deletion vector differs between the two is kept
 * with `only_file` set, so that a read gives the rows that only one snapshot deletes. */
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
int pm_live_file_by_ordinal(const void *a, const void *b);

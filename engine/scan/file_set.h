/* Describes the files for one step in a read of a table's changes: all files of a snapshot, those
 * that it added, its changelog (the files that list its changes), or a difference of snapshots. */
#pragma once

#include "engine/scan/live.h"

typedef enum pm_file_set_kind {
  PM_SET_STATE,     /* The files of `snapshot`, from `lowest_level` up. */
  PM_SET_POSTPONED, /* Its files that have no bucket yet (the option bucket=-2). */
  PM_SET_DELTA,     /* The files that it added. */
  PM_SET_CHANGELOG,
  PM_SET_GONE, /* What `before` has and `snapshot` lacks. */
  PM_SET_NEW,  /* What `snapshot` has and `before` lacks. */
} pm_file_set_kind;

typedef struct pm_file_set {
  pm_file_set_kind kind;
  const pm_snapshot *snapshot;
  /* For GONE and NEW: the earlier one; NULL for an empty table. */
  const pm_snapshot *before;
  int32_t lowest_level;
  /* Whether the files are merged into a table's rows. Otherwise they are read record by record, and
   * GONE and NEW also have the rows that a deletion vector deletes in only one snapshot. */
  bool merged;
} pm_file_set;

/* Whether the entry's bucket and level allow its file to be in the set. */
bool pm_file_set_admits(const pm_file_set *set, const pm_entry *entry);

/* Adds the set's files to `live`, which has none. Their ordinals count from 0. */
paimon_status pm_file_set_list(pm_live *live, const pm_file_set *set, const pm_store *store,
                               const pm_live_filter *filter, paimon_error *err);

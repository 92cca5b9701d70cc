/* The files that make up one part of a table's changes. */
#pragma once

#include "engine/scan/live.h"

typedef enum pm_part_kind {
  PM_PART_STATE,     /* The files of `snapshot`, from `lowest_level` up. */
  PM_PART_POSTPONED, /* Its files that have no bucket yet. */
  PM_PART_DELTA,     /* The files that it added. */
  PM_PART_CHANGELOG,
  PM_PART_GONE, /* What `before` has and `snapshot` lacks. */
  PM_PART_NEW,  /* The reverse. */
} pm_part_kind;

typedef struct pm_part {
  pm_part_kind kind;
  const pm_snapshot *snapshot;
  const pm_snapshot *before; /* NULL for an empty table. */
  int32_t lowest_level;
  /* Whether the files are read as a table's rows. Otherwise they are read record by record, and
   * GONE and NEW include the rows on which the deletion vectors of a common file differ. */
  bool merged;
} pm_part;

/* Whether the part can have the entry's file, by its bucket and level. */
bool pm_part_admits(const pm_part *part, const pm_entry *entry);

/* Adds the part's files to `live`, which has none. Their ordinals count from 0. */
paimon_status pm_part_files(pm_live *live, const pm_part *part, const pm_store *store,
                            const pm_live_filter *filter, paimon_error *err);

/* Merges files of a primary-key bucket into one level. It also writes the changelog that the table
 * asks for, and lists the older rows that deletion vectors must now hide. */
#pragma once

#include "engine/read/lookup/probe.h"
#include "engine/upkeep/compact/job.h"

/* What all rewrites in a bucket share. It points into itself, so it must not be moved. */
typedef struct pm_rewriting {
  pm_compaction *job;
  /* The output level. Level 0 gets a single file, since more would count as more sorted runs. */
  int32_t level;
  bool drops_retractions;
  /* A changelog or deletion vectors need each changed key's previous record. Records in levels
   * below this number count as new, and the previous record is the one in the lowest other level.
   * It is 1 if the table `needs_lookup`, the top level for `changelog-producer=full-compaction`,
   * and 0 if no previous records are needed. */
  int32_t new_below;
  bool logs; /* Whether to write a changelog. */

  /* The rest is private. */
  pm_read read;
  pm_merging merging;
  size_t level_slot; /* Positions in `merging.input`. */
  size_t locator_slot;
  const bool *compared;     /* The columns that must differ for an update to be logged; or NULL. */
  bool omits_update_before; /* These two say which row kinds the changelog leaves out. */
  bool omits_delete;
} pm_rewriting;

/* Completes `rewriting`, whose public fields are set. */
paimon_status pm_rewriting_init(pm_rewriting *rewriting, pm_arena *arena, paimon_error *err);

typedef struct pm_rewrite {
  pm_run files;
  pm_probe older;   /* A search for the new records' keys in the files above the output level. */
  bool writes_data; /* If not, the files are kept and the caller only changes their level. */
} pm_rewrite;

/* Adds the new files to the job's changes; the caller removes the old ones. Appends to `replaced`
 * the locators, as int64_t, of the rows in `older` that new records replace. */
paimon_status pm_rewrite_keys(pm_buffer *replaced, const pm_rewriting *rewriting,
                              const pm_rewrite *rewrite, paimon_error *err);

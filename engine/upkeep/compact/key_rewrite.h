/* Merges files of a primary-key bucket into one level, with the changelog and the deletion vectors
 * that this owes. */
#pragma once

#include "engine/read/lookup/probe.h"
#include "engine/upkeep/compact/job.h"

/* What all rewrites in a bucket share. It must stay in place. */
typedef struct pm_rewriting {
  pm_compaction *job;
  int32_t level; /* In level 0, where each file is a run, the result is one file. */
  bool drops_retractions;
  /* Records below this level are news, to be compared with their key's record in the lowest other
   * level: 1 for a lookup, the top level for a full compaction's changelog, and otherwise 0. */
  int32_t news_below;
  bool logs;

  /* The rest is private. */
  pm_read read;
  pm_merging merging;
  size_t level_slot; /* Positions in `merging.input`. */
  size_t locator_slot;
  const bool *compared;     /* The columns that must differ for an update to be logged; or NULL. */
  bool omits_update_before; /* From the changelog, as the options ask. */
  bool omits_delete;
} pm_rewriting;

/* Completes `rewriting`, whose public fields are set. */
paimon_status pm_rewriting_init(pm_rewriting *rewriting, pm_arena *arena, paimon_error *err);

typedef struct pm_rewrite {
  pm_run files;
  pm_probe older;   /* For the keys of the new records, in the files above the output level. */
  bool writes_data; /* If not, the caller moves the files as they are. */
} pm_rewrite;

/* Adds the new files to the job's changes, and appends to `replaced` the int64_t locators of the
 * rows of `older` that need a place in a deletion vector. Removes nothing. */
paimon_status pm_rewrite_keys(pm_buffer *replaced, const pm_rewriting *rewriting,
                              const pm_rewrite *rewrite, paimon_error *err);

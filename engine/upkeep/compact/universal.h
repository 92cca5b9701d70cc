/* Chooses which sorted runs of a bucket to merge, and into which level, by Paimon's rules of
 * "universal compaction": once there are too many runs, merge the newest ones of similar size. */
#pragma once

#include "engine/upkeep/compact/job.h"

/* A file of level 0, or all files of another level. */
typedef struct pm_sorted_run {
  pm_run files;
  int32_t level;
  double size;
} pm_sorted_run;

/* A bucket's runs, at least one, from the newest to the oldest. All their files are in one array,
 * in that order. */
typedef struct pm_levels {
  const pm_sorted_run *runs;
  size_t count;
  int32_t top; /* The level that a full compaction fills. */
} pm_levels;

paimon_status pm_levels_of(pm_levels *out, pm_arena *arena, const pm_store *store, pm_run files,
                           paimon_error *err);

/* A choice: merge the newest `count` runs, which include all of level 0, into one run in
 * `level`. */
typedef struct pm_pick {
  size_t count; /* 0 if nothing is due. */
  int32_t level;
} pm_pick;

pm_pick pm_universal_pick(const pm_levels *levels, const pm_compact_policy *policy);
/* Picks the fewest runs whose merge empties level 0, which must have files. */
pm_pick pm_level_zero_pick(const pm_levels *levels);
/* The bytes in the newest `count` runs. */
double pm_size_of_newest(const pm_levels *levels, size_t count);
/* Picks runs when level 0 has too many files for one merge, and the newest are left out of
 * `levels`. It takes the rest of level 0, and avoids the top level if it can. That level drops
 * deletes, which with `sequence.field` may still have to hide records in the files left out. */
pm_pick pm_partial_pick(const pm_levels *levels, pm_compact_policy policy);

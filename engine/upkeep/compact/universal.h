/* Universal compaction: which sorted runs of a bucket to merge, and into which level. */
#pragma once

#include "engine/upkeep/compact/job.h"

/* A file of level 0, or all files of another level. */
typedef struct pm_sorted_run {
  pm_run files;
  int32_t level;
  double size;
} pm_sorted_run;

/* A bucket's runs, at least one, from the newest to the oldest. Their files adjoin in memory. */
typedef struct pm_levels {
  const pm_sorted_run *runs;
  size_t count;
  int32_t top; /* The level that a full compaction fills. */
} pm_levels;

paimon_status pm_levels_of(pm_levels *out, pm_arena *arena, const pm_store *store, pm_run files,
                           paimon_error *err);

/* The newest `count` runs, which include all of level 0, are to become one in `level`. */
typedef struct pm_pick {
  size_t count; /* 0 if nothing is due. */
  int32_t level;
} pm_pick;

pm_pick pm_universal_pick(const pm_levels *levels, const pm_compact_policy *policy);
/* The fewest runs that must be merged to lift all of level 0, which has files. */
pm_pick pm_level_zero_pick(const pm_levels *levels);
/* The bytes in the newest `count` runs. */
double pm_size_of_newest(const pm_levels *levels, size_t count);
/* For when newer files of level 0 are left out of `levels`. It lifts level 0, and if it can not to
 * the top: that would drop deletions, which by `sequence.field` may yet win over those files. */
pm_pick pm_partial_pick(const pm_levels *levels, pm_compact_policy policy);

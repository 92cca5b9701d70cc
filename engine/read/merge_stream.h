/* Merge on read: one row for each key of overlapping sorted runs. */
#ifndef PAIMON_READ_MERGE_STREAM_H
#define PAIMON_READ_MERGE_STREAM_H

#include "engine/read/engines/engine.h"
#include "engine/read/read.h"

/* How to merge for one read. It lives in an arena, and threads may share it. */
typedef struct pm_merging {
  const pm_read *read;
  /* What each run yields: the slots of `read` in the same positions, then those that merging needs.
   * Its filter is about the key alone. */
  pm_read input;
  const pm_engine *engine;
  size_t *sequence_fields; /* Positions in `input`. */
  size_t sequence_field_count;
  bool descending;
} pm_merging;

paimon_status pm_merging_init(pm_merging *out, pm_arena *arena, const pm_read *read,
                              paimon_error *err);

/* Merges `count` streams of `merging->input`, which it takes over even on failure. Rows come in key
 * order. */
paimon_status pm_merge_streams(pm_stream **out, const pm_merging *merging, pm_stream **inputs,
                               size_t count, paimon_error *err);
/* The same, for runs of files. */
paimon_status pm_merge_runs(pm_stream **out, const pm_merging *merging, const pm_run *runs,
                            size_t count, paimon_error *err);

#endif

/* Merge on read: one row for each key of overlapping sorted runs. */
#pragma once

#include "engine/merge/engine.h"
#include "engine/merge/record_age.h"
#include "engine/read/merge/key_merge.h"

/* How to merge for one read. It lives in an arena, and threads may share it. */
typedef struct pm_merging {
  const pm_read *read;
  /* What each run yields: the slots of `read` in the same positions, then those that merging needs.
   * Its filter is about the key alone. */
  pm_read input;
  const pm_engine *engine;
  pm_sequence_rule rule; /* Its fields are positions in `input`. */
  size_t kind;           /* The position in `input` of PM_SLOT_KIND. */
  size_t sequence;       /* The position in `input` of PM_SLOT_SEQUENCE. */
  /* The position of PM_SLOT_LEVEL if a record above level 0 already sums up those of its key in
   * higher levels, as lookup compaction makes it; otherwise PM_ABSENT. */
  size_t level;
  bool lone_retractions; /* As in pm_records. Compaction may set it. */
} pm_merging;

paimon_status pm_merging_init(pm_merging *out, pm_arena *arena, const pm_read *read,
                              paimon_error *err);

/* Merges each group of a chunk of `keys`, which has at least one, into a row of the slots of
 * `merging->read`. A group that leaves no record has PM_NO_RECORD in `kinds`. It uses up the
 * chunk's places. The caller releases both results, even on failure. */
paimon_status pm_merge_chunk(paimon_vector **out, paimon_vector **kinds, const pm_merging *merging,
                             pm_key_merge *keys, pm_chunk chunk, paimon_error *err);

/* Merges `count` streams of `merging->input`, which it takes over even on failure. Rows come in key
 * order. */
paimon_status pm_merge_streams(pm_stream **out, const pm_merging *merging, pm_stream **inputs,
                               size_t count, paimon_error *err);
/* The same, for runs of files. */
paimon_status pm_merge_runs(pm_stream **out, const pm_merging *merging, const pm_run *runs,
                            size_t count, paimon_error *err);
/* What a stream of pm_merge_runs merges; a count of 0 for any other stream. */
pm_key_merge *pm_merge_stream_runs(const pm_stream *stream, const pm_run **runs, size_t *count);

/* Merge on read: combines the records of each key in overlapping sorted runs into one row, by the
 * table's merge engine. */
#pragma once

#include "engine/merge/engine.h"
#include "engine/merge/record_age.h"
#include "engine/read/merge/key_merge.h"

/* How to merge for one read. It lives in an arena, and threads may share it. */
typedef struct pm_merging {
  const pm_read *read;
  /* How each run is read: the slots of `read` in the same positions, then those that merging needs.
   * Its filter has only the conditions on the key. */
  pm_read input;
  /* The same with `counts_sequence`, for a run whose stored sequence numbers are not needed. */
  pm_read counting_input;
  const pm_engine *engine;
  pm_sequence_rule rule; /* Its fields are positions in `input`. */
  size_t kind;           /* The position in `input` of PM_SLOT_KIND. */
  size_t sequence;       /* The position in `input` of PM_SLOT_SEQUENCE. */
  /* The position in `input` of PM_SLOT_LEVEL, or PM_ABSENT. Some compactions merge a key's old
   * records into a new one but leave them in place. A read tells them by level, and skips them. */
  size_t level;
  bool lone_retractions; /* For compaction: merge a key's only record too, if it retracts. */
} pm_merging;

paimon_status pm_merging_init(pm_merging *out, pm_arena *arena, const pm_read *read,
                              paimon_error *err);
/* Chooses `input` or `counting_input` for the run at index `run`. */
const pm_read *pm_merging_input(const pm_merging *m, const pm_run *runs, size_t count, size_t run);

/* Merges each group of `chunk`, the current and non-empty chunk of `keys`, into a row with the
 * slots of `merging->read`. A group that leaves no record gets PM_NO_RECORD in `kinds`. The chunk's
 * places are overwritten. The caller releases both results, even on failure. */
paimon_status pm_merge_chunk(paimon_vector **out, paimon_vector **kinds, const pm_merging *merging,
                             pm_key_merge *keys, pm_chunk chunk, paimon_error *err);

/* Like pm_read_finish, but also drops the rows whose kind is PM_NO_RECORD. It drops retractions
 * too, unless `keeps_retractions` is set. */
paimon_status pm_finish_by_kind(paimon_vector **out, const pm_read *read,
                                const paimon_vector *batch, const paimon_vector *kinds,
                                bool keeps_retractions, paimon_error *err);

/* Merges the records of each key in `input`, a stream of `merging->input` that is sorted by key.
 * It takes that stream over, even on failure. */
paimon_status pm_merge_sorted(pm_stream **out, const pm_merging *merging, pm_stream *input,
                              paimon_error *err);
/* Merges runs of files. Rows come in key order, or in the reverse if the read is `backward`. */
paimon_status pm_merge_runs(pm_stream **out, const pm_merging *merging, const pm_run *runs,
                            size_t count, paimon_error *err);
/* If `stream` is from pm_merge_runs, returns its merge and gives its runs. Otherwise NULL. */
pm_key_merge *pm_merge_stream_runs(const pm_stream *stream, const pm_run **runs, size_t *count);

/* The state of one round of compaction, of which each bucket works on a copy. */
#pragma once

#include "engine/read/merge/merge_stream.h"
#include "engine/upkeep/call.h"
#include "engine/upkeep/compact/stages.h"
#include "engine/write/commit/partition_set.h"
#include "engine/write/files/data_writer.h"

/* The options that say when and what to compact. Sizes are in bytes. -1 turns a threshold off. */
typedef struct pm_compact_policy {
  int64_t run_trigger;
  int64_t amplification_percent;
  int64_t size_ratio_percent; /* Includes `compaction.offpeak-ratio` in off-peak hours. */
  int64_t full_below_size;
  int64_t full_above_increment;
  /* A full compaction is due if the top level's files were all created before this time, which is
   * in local wall-clock milliseconds. */
  int64_t full_if_made_before;
  int64_t target_file_size;
  int64_t small_file_size;
  int64_t min_file_count;
  double delete_ratio;
  bool lifts_level_zero;
  bool rewrites_all;
} pm_compact_policy;

paimon_status pm_compact_policy_read(pm_compact_policy *out, const pm_store *store,
                                     paimon_error *err);

/* How much of a bucket a round compacts. */
typedef enum pm_extent {
  PM_EXTENT_DUE,        /* What the table's options ask for. */
  PM_EXTENT_FULL,       /* Everything. */
  PM_EXTENT_LEVEL_ZERO, /* Only what is needed to move all files out of level 0. */
  PM_EXTENT_QUICK,      /* PM_EXTENT_DUE if that is little more work, else PM_EXTENT_LEVEL_ZERO. */
} pm_extent;

typedef struct pm_compaction {
  const pm_store *store;
  pm_compact_policy policy;
  paimon_upkeep how;
  pm_extent extent;
  /* Whether this is the preparing pass of a round that must empty level 0 in one commit. That pass
   * only merges files within level 0, in buckets that have more of them than one merge can take. */
  bool prepares_lift;
  pm_changes changes;
  bool unfinished; /* Another round must follow once these changes are committed. */
  bool left_due;   /* PM_EXTENT_QUICK has left out work that is due. */

  pm_pool *helpers; /* The threads that no bucket keeps busy, or NULL. */

  /* Progress, counted in rows of the files to compact. Looking up keys also reads rows of other
   * files, so a bucket adds at most its own rows to `*done`. It has `uncounted` of them left. */
  atomic_size_t *done;
  size_t uncounted;
  size_t total;
} pm_compaction;

/* Counts `rows` more as read, and fails if the caller wants the work stopped. */
paimon_status pm_compaction_step(pm_compaction *job, size_t rows, paimon_error *err);

/* Compacts `files`, which are sorted by partition and bucket. Several buckets may be compacted at
 * once, but the changes are in the same order. Without `moves_postponed`, it skips that bucket. */
paimon_status pm_compact_buckets(pm_compaction *job, pm_run files, bool moves_postponed,
                                 paimon_error *err);
/* The first files of `files` that are in one bucket, or with `whole_partition` in one partition. */
pm_run pm_leading_files(pm_run files, bool whole_partition);

/* Each of these compacts `files` as far as `job->extent` asks, and adds the result to the job's
 * changes. `files` is not empty, and is all of one bucket. For pm_compact_postponed it is all of a
 * partition that has files in the postpone bucket. */
paimon_status pm_compact_keyed_bucket(pm_compaction *job, pm_arena *arena, pm_run files,
                                      paimon_error *err);
paimon_status pm_compact_append_bucket(pm_compaction *job, pm_arena *arena, pm_run files,
                                       paimon_error *err);
paimon_status pm_compact_postponed(pm_compaction *job, pm_arena *arena, pm_run files,
                                   paimon_error *err);

/* Describes to a data writer the compacted files for `level` of the bucket that `model` is in. */
pm_data_target pm_compaction_target(const pm_compaction *job, const pm_entry *model, int32_t level);
/* The pool for the stages (stages.h) of rewriting `files`; NULL if they are too few rows. */
pm_pool *pm_compaction_helpers(const pm_compaction *job, pm_run files);
/* Writes all batches of `stream`. If `counts` is set, their rows count as progress. `helpers`
 * may be NULL. */
paimon_status pm_compaction_copy(pm_compaction *job, pm_pool *helpers, pm_data_writer *writer,
                                 pm_stream *stream, bool counts, paimon_error *err);
paimon_status pm_compaction_remove(pm_compaction *job, pm_run files, paimon_error *err);

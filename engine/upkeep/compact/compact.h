/* Compacts a table in rounds. Each round reads the latest snapshot and makes a commit of its own.
 *
 * In this folder, to lift a file is to move its records from level 0 to a higher level, either by
 * rewriting it or by changing only its level in the manifest. */
#pragma once

#include "engine/upkeep/compact/job.h"
#include "engine/write/commit/commit.h"

/* Whether some readers do not see the table's rows until they have left level 0. A round then lifts
 * all of level 0 or none of it, so that no reader sees only part of a commit. */
static inline bool pm_lifts_all_at_once(const pm_store *store) {
  return pm_store_has_key(store) && (store->settings.deletion_vectors || store->settings.first_row);
}

typedef enum pm_compact_scope {
  PM_CHOSEN_BUCKETS,
  PM_ALL_BUCKETS,
  PM_BUCKETS_WITH_LEVEL_ZERO,
} pm_compact_scope;

typedef struct pm_compact_request {
  const pm_store *store;
  paimon_upkeep how;
  pm_extent extent;
  pm_compact_scope scope;
  bool moves_postponed; /* Whether to move rows from the postpone bucket into real ones. */
  /* The commit that caused this compaction, whose user and identifier it reuses; or NULL. */
  const pm_commit_request *after;
  /* For PM_CHOSEN_BUCKETS: their partitions, and a set of their names (pm_bucket_name). */
  pm_partitions partitions;
  pm_map buckets;

  int64_t published; /* The id of the last snapshot that the compaction committed, or 0. */
  bool left_due;     /* Whether PM_EXTENT_QUICK has left out work that is due. */
} pm_compact_request;

/* Runs as many rounds as are needed. A round that conflicts with another commit is started
 * again. */
paimon_status pm_compact(pm_compact_request *request, paimon_error *err);

/* A round whose files are all written, and whose snapshot is not yet published. */
typedef struct pm_round pm_round;

/* Prepares a round on top of `base`, a snapshot that is staged but not yet published, or on the
 * latest snapshot if `base` is NULL. `*out` is NULL after a failure. */
paimon_status pm_round_stage(pm_round **out, pm_compact_request *request, const pm_snapshot *base,
                             paimon_error *err);
/* Commits the round. `*unfinished` says whether another round must follow. */
paimon_status pm_round_publish(bool *unfinished, pm_round *round, paimon_error *err);
/* Frees a round, and deletes its files unless they may have been published. Accepts NULL. */
void pm_round_free(pm_round *round);

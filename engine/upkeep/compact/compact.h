/* Runs rounds of compaction, each from the latest snapshot to a commit of its own. */
#pragma once

#include "engine/upkeep/compact/job.h"
#include "engine/write/commit/commit.h"

/* Whether the table's rows are, for some reader, hidden until they leave level 0. One round then
 * lifts all of level 0 or none of it, so that no reader sees part of a commit. */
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
  bool moves_postponed;
  /* The commit that it follows, whose user and identifier it takes; or NULL. */
  const pm_commit_request *after;
  pm_partitions partitions; /* For PM_CHOSEN_BUCKETS: the partitions to look at, */
  pm_map buckets;           /* and the buckets in them. */
  pm_buffer scratch;

  int64_t published; /* The last snapshot that it has made, or 0. */
  bool left_due;     /* Whether PM_EXTENT_QUICK has left out work that is due. */
} pm_compact_request;

paimon_status pm_compact_choose_bucket(pm_compact_request *request, const pm_entry *entry,
                                       paimon_error *err);
void pm_compact_request_release(pm_compact_request *request);

/* Runs as many rounds as it takes, and starts a round again if it loses a race. */
paimon_status pm_compact(pm_compact_request *request, paimon_error *err);

/* One round, with all but its snapshot written. */
typedef struct pm_round pm_round;

/* Prepares a round on top of `base`, a snapshot that is only staged; or on the latest if that is
 * NULL. `*out` is NULL after a failure. */
paimon_status pm_round_stage(pm_round **out, pm_compact_request *request, const pm_snapshot *base,
                             paimon_error *err);
/* `*unfinished` says whether another round must follow. */
paimon_status pm_round_publish(bool *unfinished, pm_round *round, paimon_error *err);
/* Removes its files, unless they may have been published. Accepts NULL. */
void pm_round_free(pm_round *round);

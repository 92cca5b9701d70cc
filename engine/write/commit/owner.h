/* Finds a table's "owners": other programs' streaming jobs that write to it. owner_rules.h says
 * what we may do while one runs.
 *
 * A Flink job keeps each bucket's files, sequence numbers, key index and deletion vectors in
 * memory, and does not notice what others commit. It can undo their changes, lose its own to them,
 * or fail. Each snapshot names its job (the "commit user") and has a commit identifier. A job is an
 * owner if the identifier of its last commit is not PAIMON_BATCH_IDENTIFIER.
 *
 * Finding the owners means reading the snapshots from the newest to the oldest. To keep that short,
 * each of our snapshots lists the owners in a property, and the search ends there. */
#pragma once

#include "engine/meta/store.h"

/* The "writerVersion" of our snapshots is this prefix, followed by the release. */
#define PM_WRITER_PREFIX "sqlite-paimon-"
/* The property of our snapshots that lists the owners. It is absent if there are none. */
#define PM_OWNERS_PROPERTY "sqlite-paimon.owners"

/* Whether any release of this library wrote the snapshot. */
bool pm_snapshot_is_ours(const pm_snapshot *snapshot);

typedef struct pm_owner {
  const pm_snapshot *last; /* Its last commit. */
  int64_t interval_millis; /* The usual time between its commits, or -1 until it is measured. */
  int64_t measured_from;   /* The id of the oldest snapshot used to measure the interval, or 0. */
  int64_t last_millis;     /* The time of its last commit, clamped so that sums cannot overflow. */
  int64_t active_until; /* The time until which it counts as active if it commits nothing more. */
} pm_owner;

/* A zero-initialised value knows of no snapshot yet. */
typedef struct pm_owners {
  pm_buffer items; /* Of pm_owner, ordered from the latest commit to the earliest. */
  int64_t as_of;   /* The id of the newest snapshot that has been examined. */
} pm_owners;

/* Brings `owners` up to date with the snapshot `latest`, which is NULL in an empty table. The
 * search stops at the first snapshot that is older than `since_millis`. */
paimon_status pm_owners_update(pm_owners *owners, const pm_branch *branch,
                               const pm_snapshot *latest, int64_t since_millis, paimon_error *err);
void pm_owners_release(pm_owners *owners);

static inline size_t pm_owner_count(const pm_owners *owners) {
  return PM_ITEM_COUNT(owners->items, pm_owner);
}

/* An owner counts as stopped once it has committed nothing for this long, or for ten times its
 * usual interval between commits if that is longer. Until then it is "active". */
enum { PM_OWNER_IDLE_MILLIS = 10 * 60 * 1000 };

/* Appends the value of PM_OWNERS_PROPERTY. */
void pm_owners_print(pm_buffer *out, const pm_owners *owners);

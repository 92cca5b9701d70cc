/* Finds the streaming jobs that own a table, and refuses what would interfere with them.
 *
 * A Flink job keeps each bucket's files, sequence numbers, key index and deletion vectors in
 * memory, and does not notice what others commit. It can undo their changes, lose its own to them,
 * or fail. An owner is a commit user of another program whose last commit has a streaming
 * identifier, that is, any but PAIMON_BATCH_IDENTIFIER.
 *
 * Finding the owners takes a walk through the snapshots. So each snapshot of ours lists the owners
 * in a property, and the walk ends at the first such snapshot. */
#pragma once

#include "engine/meta/store.h"

/* Our snapshots have this, and then the release, as their "writerVersion". */
#define PM_WRITER_PREFIX "sqlite-paimon-"
/* The property of our snapshots that lists the owners. It is absent if there are none. */
#define PM_OWNERS_PROPERTY "sqlite-paimon.owners"

/* Whether this or an earlier release wrote the snapshot. */
bool pm_snapshot_is_ours(const pm_snapshot *snapshot);

typedef struct pm_owner {
  const pm_snapshot *last; /* Its last commit. */
  int64_t interval_millis; /* The usual time between its commits, or -1 until that is needed. */
  int64_t measured_from;   /* The oldest snapshot that was read to learn that, or 0. */
} pm_owner;

/* A zero-initialised value knows of no snapshot yet. */
typedef struct pm_owners {
  pm_buffer items; /* Of pm_owner, the one that committed last coming first. */
  int64_t as_of;   /* The newest snapshot that has been looked at. */
} pm_owners;

/* Brings `owners` up to the snapshot `latest`, which is NULL in an empty table. */
paimon_status pm_owners_update(pm_owners *owners, const pm_store *store, const pm_snapshot *latest,
                               paimon_error *err);
void pm_owners_release(pm_owners *owners);

static inline size_t pm_owner_count(const pm_owners *owners) {
  return PM_ITEM_COUNT(owners->items, pm_owner);
}

/* The time until which the owner counts as active if it commits nothing more. */
paimon_status pm_owner_active_until(int64_t *out, pm_owner *owner, const pm_store *store,
                                    paimon_error *err);

/* Learns each owner's interval, so that a snapshot of ours can keep it for when the history is
 * gone. */
paimon_status pm_owners_measure(pm_owners *owners, const pm_store *store, paimon_error *err);
/* Appends the value of PM_OWNERS_PROPERTY, which needs no escaping in JSON. */
void pm_owners_print(pm_buffer *out, const pm_owners *owners);

typedef enum pm_action {
  PM_ACTION_INSERT,
  PM_ACTION_EDIT, /* An update or a delete. */
  PM_ACTION_OVERWRITE,
  PM_ACTION_COMPACT,
  PM_ACTION_ROLLBACK,
  PM_ACTION_DELETE_BRANCH,
} pm_action;

/* Fails if the action is unsafe beside an owner that is active, unless `force-write` is set. */
paimon_status pm_owners_permit(pm_owners *owners, const pm_store *store, pm_action action,
                               paimon_error *err);
/* The same for the owners that the table has now. */
paimon_status pm_store_permits(const pm_store *store, pm_action action, paimon_error *err);
/* The same for any branch of the store's table. */
paimon_status pm_branch_permits(const pm_store *store, const pm_branch *branch, pm_action action,
                                paimon_error *err);
/* The same as of the store's snapshot, and for the last minutes of a long history alone. It lets a
 * write fail before its work is done; the commit makes the whole check. */
paimon_status pm_store_permits_for_now(const pm_store *store, pm_action action, paimon_error *err);

/* The oldest snapshot that an owner needs in order to resume from a checkpoint or savepoint, or
 * INT64_MAX. With `only_active`, the owners that have stopped committing do not count. */
paimon_status pm_owners_oldest_needed(int64_t *out, const pm_store *store,
                                      const pm_snapshot *latest, bool only_active,
                                      paimon_error *err);
/* Lowers `*millis` to the earliest time at which an active owner of the branch may have written a
 * file that it has yet to commit. */
paimon_status pm_owners_spare_pending_files(int64_t *millis, const pm_store *store,
                                            const pm_branch *branch, paimon_error *err);

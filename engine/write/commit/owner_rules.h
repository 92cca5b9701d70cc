/* Keeps us from harming a table's owners, which are other programs' streaming jobs (owner.h). Says
 * which actions are safe while one is active, and which snapshots and files must be kept for it. */
#pragma once

#include "engine/write/commit/owner.h"

typedef enum pm_action {
  PM_ACTION_INSERT,
  PM_ACTION_EDIT, /* An update or a delete. */
  PM_ACTION_OVERWRITE,
  PM_ACTION_COMPACT,
  PM_ACTION_ROLLBACK,
  PM_ACTION_DELETE_BRANCH,
} pm_action;

/* Fails if the action is unsafe for an active one of `owners`, unless `force-write` is set. */
paimon_status pm_owners_permit(const pm_owners *owners, const pm_store *store, pm_action action,
                               paimon_error *err);
/* Like pm_owners_permit, for the owners that a branch of the store's table has now. */
paimon_status pm_branch_permits(const pm_store *store, const pm_branch *branch, pm_action action,
                                paimon_error *err);
static inline paimon_status pm_store_permits(const pm_store *store, pm_action action,
                                             paimon_error *err) {
  return pm_branch_permits(store, &store->branch, action, err);
}
/* A cheap early check, so that a write can fail before it does its work. It starts at the store's
 * snapshot and looks only at the last ten minutes. The commit makes the full check. */
paimon_status pm_store_permits_for_now(const pm_store *store, pm_action action, paimon_error *err);

/* Waits if an active owner needs a gap in our commits to get its own in: see pacing.c. `owners`
 * must be up to date with `latest`. */
paimon_status pm_pause_for_owners(const pm_owners *owners, const pm_store *store,
                                  const pm_snapshot *latest, paimon_error *err);

/* Gives the id of the oldest snapshot that an owner needs to resume from a checkpoint or savepoint,
 * or INT64_MAX. With `only_active`, owners that have stopped committing do not count. */
paimon_status pm_owners_oldest_needed(int64_t *out, const pm_store *store,
                                      const pm_snapshot *latest, bool only_active,
                                      paimon_error *err);
/* Lowers `*millis` to the earliest time at which an active owner of the branch may have written a
 * file that it has not committed yet. */
paimon_status pm_owners_spare_pending_files(int64_t *millis, const pm_branch *branch,
                                            paimon_error *err);

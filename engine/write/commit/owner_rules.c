#include "engine/write/commit/owner_rules.h"

#include <inttypes.h>

/* ---- What an owner needs ---- */

paimon_status pm_owners_oldest_needed(int64_t *out, const pm_store *store,
                                      const pm_snapshot *latest, bool only_active,
                                      paimon_error *err) {
  pm_owners owners = {0};
  *out = INT64_MAX;
  const paimon_status status = pm_owners_update(&owners, &store->branch, latest, 0, err);
  for (size_t i = 0; status == PAIMON_OK && i < pm_owner_count(&owners); i++) {
    const pm_owner *owner = PM_ITEMS(owners.items, pm_owner) + i;
    const bool active = pm_now_millis() < owner->active_until;
    /* A job that resumes looks for its last commit, to learn which of its rows are committed. */
    if (active || !only_active) {
      *out = PM_MIN(*out, owner->last->id);
    }
    /* Keep the snapshots from which we measure a slow job's time between commits. Without them its
     * long silences would make it seem to have stopped. */
    if (active && owner->measured_from > 0 &&
        owner->active_until - owner->last_millis > PM_OWNER_IDLE_MILLIS) {
      *out = PM_MIN(*out, owner->measured_from);
    }
  }
  pm_owners_release(&owners);
  return status;
}

paimon_status pm_owners_spare_pending_files(int64_t *millis, const pm_branch *branch,
                                            paimon_error *err) {
  pm_owners owners = {0};
  pm_snapshot *latest;
  PM_TRY(pm_branch_latest_snapshot(&latest, branch, err));
  const paimon_status status = pm_owners_update(&owners, branch, latest, 0, err);
  for (size_t i = 0; status == PAIMON_OK && i < pm_owner_count(&owners); i++) {
    const pm_owner *owner = PM_ITEMS(owners.items, pm_owner) + i;
    /* A job writes new files while it commits earlier ones, so uncommitted files can predate its
     * last commit. Allow for as long before that commit as the job may stay idle after it. */
    if (pm_now_millis() < owner->active_until) {
      *millis = PM_MIN(*millis, owner->last_millis - (owner->active_until - owner->last_millis));
    }
  }
  pm_owners_release(&owners);
  pm_release(latest);
  return status;
}

/* ---- What is safe while an owner is active ---- */

/* Whether a streaming job on this table has no state that our writes could make stale. With
 * `sequence.snapshot-ordering` the later commit wins whatever its sequence numbers. With
 * `write-only` a job never compacts, and so keeps no list of files. We read that option from the
 * stored schema, as the job does, and not from our own overrides. */
static bool jobs_are_stateless(const pm_store *store) {
  const pm_settings *settings = &store->settings;
  return settings->snapshot_ordering && settings->buckets > 0 && !settings->needs_lookup &&
         pm_opt_is(&store->latest->options, PM_OPT_WRITE_ONLY, "true");
}

static bool needs_no_check(const pm_store *store, pm_action action) {
  const bool is_safe = pm_store_has_key(store)
                           ? action <= PM_ACTION_EDIT && jobs_are_stateless(store)
                           : action == PM_ACTION_INSERT;
  return is_safe || pm_opt_is(&store->options, PM_OPT_FORCE_WRITE, "true");
}

/* We may compact beside an owner that only appends, if jobs_are_stateless. One whose last commit is
 * not an APPEND is a dedicated compaction job, which would conflict with us. */
static bool is_safe_beside(const pm_owner *owner, const pm_store *store, pm_action action) {
  return action == PM_ACTION_COMPACT && pm_store_has_key(store) && jobs_are_stateless(store) &&
         strcmp(owner->last->commit_kind, "APPEND") == 0;
}

static paimon_status refuse(const pm_owner *owner, pm_action action, paimon_error *err) {
  static const char *const names[] = {[PM_ACTION_INSERT] = "a write",
                                      [PM_ACTION_EDIT] = "a write",
                                      [PM_ACTION_OVERWRITE] = "an overwrite",
                                      [PM_ACTION_COMPACT] = "a compaction",
                                      [PM_ACTION_ROLLBACK] = "a rollback",
                                      [PM_ACTION_DELETE_BRANCH] = "the deletion of its branch"};
  static const char format[] = "%Y-%m-%d %H:%M:%S UTC";
  char last[40] = "";
  char until[40] = "";
  pm_format_utc(last, sizeof last, format, owner->last_millis);
  pm_format_utc(until, sizeof until, format, owner->active_until + 999);
  return pm_invalid(err,
                    "a streaming job is writing to the table, and could undo %s or be harmed by "
                    "it: its commit user '%.200s' committed snapshot %" PRId64
                    " at %s. Stop the job, and then wait until %s or open the table with "
                    "'force-write'=true",
                    names[action], owner->last->commit_user, owner->last->id, last, until);
}

paimon_status pm_owners_permit(const pm_owners *owners, const pm_store *store, pm_action action,
                               paimon_error *err) {
  for (size_t i = 0; i < pm_owner_count(owners) && !needs_no_check(store, action); i++) {
    const pm_owner *owner = PM_ITEMS(owners->items, pm_owner) + i;
    if (pm_now_millis() < owner->active_until && !is_safe_beside(owner, store, action)) {
      return refuse(owner, action, err);
    }
  }
  return PAIMON_OK;
}

static paimon_status permits(const pm_store *store, const pm_branch *branch,
                             const pm_snapshot *latest, pm_action action, int64_t since_millis,
                             paimon_error *err) {
  if (needs_no_check(store, action)) {
    return PAIMON_OK;
  }
  pm_owners owners = {0};
  paimon_status status = pm_owners_update(&owners, branch, latest, since_millis, err);
  if (status == PAIMON_OK) {
    status = pm_owners_permit(&owners, store, action, err);
  }
  pm_owners_release(&owners);
  return status;
}

paimon_status pm_branch_permits(const pm_store *store, const pm_branch *branch, pm_action action,
                                paimon_error *err) {
  pm_snapshot *latest;
  paimon_status status = pm_branch_latest_snapshot(&latest, branch, err);
  /* A rollback must work when the latest snapshot is damaged, so start at the last intact one. */
  if (status == PAIMON_CORRUPT && action == PM_ACTION_ROLLBACK) {
    status = pm_branch_last_intact(&latest, branch, err);
  }
  PM_TRY(status);
  status = permits(store, branch, latest, action, 0, err);
  pm_release(latest);
  return status;
}

paimon_status pm_store_permits_for_now(const pm_store *store, pm_action action, paimon_error *err) {
  const int64_t since_millis = pm_now_millis() - PM_OWNER_IDLE_MILLIS;
  return pm_within(permits(store, &store->branch, store->snapshot, action, since_millis, err), err,
                   "cannot write to '%s'", store->path);
}

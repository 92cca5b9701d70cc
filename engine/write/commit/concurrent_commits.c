/* Checks a commit against the snapshots that were committed while it was being prepared, for the
 * conditions `depends`, `once`, `copied` and `reads` of pm_commit_request. */
#include <inttypes.h>

#include "engine/meta/history/commit_users.h"
#include "engine/write/commit/attempt.h"

paimon_status pm_delta_visit(const pm_store *store, const pm_snapshot *snapshot,
                             pm_entry_visitor visit, void *context, paimon_error *err) {
  pm_manifest *list;
  PM_TRY(pm_manifest_load(&list, store, PM_MANIFEST_LIST, snapshot->delta, err));
  paimon_status status = PAIMON_OK;
  for (size_t m = 0; status == PAIMON_OK && m < list->count; m++) {
    pm_manifest *manifest;
    status = pm_manifest_load(&manifest, store, PM_MANIFEST_ENTRIES,
                              PM_ITEMS(list->lines, pm_manifest_meta)[m].file, err);
    for (size_t i = 0; status == PAIMON_OK && i < manifest->count; i++) {
      status = visit(PM_ITEMS(manifest->lines, pm_entry) + i, context, err);
    }
    pm_release(manifest);
  }
  pm_release(list);
  return status;
}

bool pm_snapshot_changes_no_rows(const pm_snapshot *snapshot) {
  return strcmp(snapshot->commit_kind, "COMPACT") == 0 ||
         strcmp(snapshot->commit_kind, "ANALYZE") == 0;
}

bool pm_snapshots_share_indexes(const pm_snapshot *a, const pm_snapshot *b) {
  return a->index.name == NULL || b->index.name == NULL ? a->index.name == b->index.name
                                                        : strcmp(a->index.name, b->index.name) == 0;
}

typedef struct other_commit {
  pm_attempt *attempt;
  const pm_snapshot *snapshot;
  bool may_change_buckets; /* Whether it is a conflict for it to have written to our buckets. */
} other_commit;

static paimon_status check_entry(const pm_entry *entry, void *context, paimon_error *err) {
  const other_commit *other = context;
  pm_attempt *a = other->attempt;
  PM_TRY(pm_attempt_check_not_added(a, entry, err));
  if (!other->may_change_buckets) {
    return PAIMON_OK;
  }
  pm_changed_bucket *b;
  PM_TRY(pm_attempt_find_bucket(&b, a, entry->partition, entry->bucket, err));
  /* A write to another bucket of our partition may also touch our keys, unless both commits use the
   * same fixed number of buckets. */
  const bool same_buckets =
      entry->total_buckets == a->store->settings.buckets && entry->total_buckets > 0;
  if (b != NULL ||
      (!same_buckets && pm_map_get(&a->partitions.numbers, entry->partition) != PM_ABSENT)) {
    return pm_conflict(err, "snapshot %" PRId64 " changed a bucket that this commit has read",
                       other->snapshot->id);
  }
  return PAIMON_OK;
}

static paimon_status check_later_commit(pm_attempt *a, const pm_snapshot *snapshot, bool depends,
                                        paimon_error *err) {
  const pm_commit_request *request = a->request;
  if (request->once && strcmp(snapshot->commit_user, request->user) == 0 &&
      snapshot->commit_identifier >= request->identifier) {
    return pm_conflict(err, "user '%s' has committed identifier %" PRId64 " in snapshot %" PRId64,
                       request->user, snapshot->commit_identifier, snapshot->id);
  }
  other_commit other = {a, snapshot, depends && !pm_snapshot_changes_no_rows(snapshot)};
  return other.may_change_buckets || request->copied
             ? pm_delta_visit(a->store, snapshot, check_entry, &other, err)
             : PAIMON_OK;
}

/* Checks `request->once` against the snapshots before `earliest`. They have expired, so it uses the
 * summary that our expiry saves: each user's highest identifier (pm_commit_users). */
static paimon_status check_expired_commits(const pm_attempt *a, int64_t earliest,
                                           paimon_error *err) {
  const pm_commit_request *request = a->request;
  pm_commit_users record;
  paimon_status status = pm_commit_users_load(&record, &a->store->branch, earliest, err);
  const pm_commit_user *known = pm_commit_users_find(&record, request->user);
  if (status == PAIMON_OK && known != NULL && known->identifier >= request->identifier) {
    status = pm_conflict(err, "user '%s' has committed identifier %" PRId64, request->user,
                         known->identifier);
  }
  pm_commit_users_release(&record);
  return status;
}

static paimon_status check_later_commits(pm_attempt *a, paimon_error *err) {
  const pm_commit_request *request = a->request;
  const bool depends =
      request->depends && request->kind == PM_COMMIT_APPEND && pm_store_has_key(a->store);
  if (depends && a->id <= request->since) {
    return pm_conflict(err, "snapshot %" PRId64 " has been rolled back", request->since);
  }
  const int64_t since = depends ? request->since : INT64_MAX;
  const int64_t once_since = request->once ? request->once_since : INT64_MAX;
  const int64_t copied_since = request->copied ? request->copied_since : INT64_MAX;
  for (int64_t id = a->id - 1; id > PM_MIN(since, PM_MIN(once_since, copied_since)); id--) {
    pm_snapshot *snapshot;
    paimon_status status = pm_branch_snapshot(&snapshot, &a->store->branch, id, err);
    if (status == PAIMON_NOT_FOUND) {
      if (id > since) {
        return pm_conflict(
            err, "snapshot %" PRId64 " expired before this commit could be checked against it", id);
      }
      return id > once_since ? check_expired_commits(a, id + 1, err) : PAIMON_OK;
    }
    if (status == PAIMON_OK) {
      status = check_later_commit(a, snapshot, id > since, err);
    }
    pm_release(snapshot);
    PM_TRY(status);
  }
  return PAIMON_OK;
}

paimon_status pm_attempt_check_concurrent(pm_attempt *attempt, paimon_error *err) {
  PM_TRY(check_later_commits(attempt, err));
  for (size_t i = 0; i < attempt->request->read_count; i++) {
    PM_TRY(pm_reads_check(attempt->request->reads[i], attempt->latest, err));
  }
  return PAIMON_OK;
}
